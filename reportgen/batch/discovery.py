"""Where a batch's models come from: files, patterns, a manifest, an MLflow experiment, or one long or wide file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.addresses import Location, is_address, shown
from reportgen.batch import files, patterns
from reportgen.batch.candidates import Candidate, with_paths, with_runs_folded
from reportgen.batch.long_file import values_of
from reportgen.batch.manifest import from_manifest
from reportgen.batch.opening import predictions_of
from reportgen.errors import ReportError
from reportgen.inputs.detect.detect import columns_holding_scores
from reportgen.inputs.detect.preparation import BY_FILE
from reportgen.inputs.formats.files import open_input
from reportgen.inputs.locations import runs_of, stem
from reportgen.inputs.table.names import name_key
from reportgen.inputs.table.table import Source
from reportgen.options import NO_COLUMN, BatchOptions
from reportgen.wording import counted, listing, quote


def _is_experiment(given: str) -> bool:
    return is_address(given) and given.lower().startswith("mlflow:")


def _from_experiment(given: str, artifact: str | None, notes: list[str]) -> list[Candidate]:
    if artifact is None:
        raise ReportError(f"{shown(given)} needs --artifact PATH, the prediction file that each run logged.")
    runs = runs_of(given, artifact)
    lacking = [quote(run.name) for run in runs if run.address is None]
    if len(lacking) == len(runs):
        raise ReportError(f"No run of {shown(given)} logged {quote(artifact)}. Check --artifact.")
    if lacking:
        notes.append(f"Left out {counted(len(lacking), 'run')} that did not log {quote(artifact)}: {listing(lacking)}.")
    return [Candidate(run.name, run.address, parameters=dict(run.parameters)) for run in runs if run.address]


def _named_by_path(locations: Sequence[Location], options: BatchOptions) -> list[Candidate]:
    """With --repeat file, the tables in one folder are the runs of a model that has the folder's name."""
    if options.repeat != BY_FILE:
        return list(map(Candidate, files.labels_of(locations), locations))
    paths = list(map(files.steps_of, locations))
    folders = list(dict.fromkeys(path.parent for path in paths))
    labels = dict(zip(folders, files.unique_endings([folder.parts for folder in folders]), strict=True))
    return [
        Candidate(labels[path.parent], place, repeat=path.name) for place, path in zip(locations, paths, strict=True)
    ]


def _listed(paths: Sequence[str], output: Path, options: BatchOptions, notes: list[str]) -> list[Candidate]:
    """A candidate for each table. Files that an option names, such as the truth, are no models."""
    if options.artifact is not None and not any(map(_is_experiment, paths)):
        raise ReportError("--artifact names a file that MLflow's runs logged. Give mlflow:EXPERIMENT, or drop it.")
    stated = from_manifest(options.manifest, options.encoding) if options.manifest else []
    files.check_outside((each.location for each in stated), output)
    matched, unnamed = [], []
    for given in paths:
        if _is_experiment(given):
            stated += _from_experiment(given, options.artifact, notes)
        elif patterns.has_fields(given):
            matched += patterns.from_pattern(given, output, notes)
        else:
            unnamed += files.tables_named(given, output, notes)
    named = (options.truth_file, options.reference, options.manifest)
    others = {place for place in named if place and not patterns.has_fields(place)}
    others |= {place for each in matched for given in named if (place := patterns.filled(given, each))}
    taken = {files.identity(place) for place in (*others, *(each.location for each in stated))}

    def is_new(location: Location) -> bool:
        known = len(taken)
        taken.add(files.identity(location))
        return len(taken) > known

    matched = [each for each in matched if is_new(each.location)]
    found = [*stated, *matched, *_named_by_path(list(filter(is_new, unnamed)), options)]
    return [replace(each, location=files.absolute(each.location)) for each in found]


def _truth(candidate: Candidate, options: BatchOptions, cleanup: ExitStack) -> Source | None:
    location = patterns.filled(options.truth_file, candidate)
    return None if location is None else open_input(location, options, cleanup).source


def _by_rows(candidate: Candidate, options: BatchOptions) -> Iterator[Candidate]:
    """One for each model and data set that the file stacks."""
    given = {"--model-column": options.model_column, "--dataset-column": options.dataset_column}
    named = {option: column for option, column in given.items() if column is not None}
    with ExitStack() as cleanup:
        source = predictions_of(candidate, options, cleanup).source
        if options.model_column is None and source.find(options.dataset_column or "") is None:
            truth = _truth(candidate, options, cleanup)
            source = truth if truth and truth.find(options.dataset_column or "") else source
        found = values_of(source, named)
    for values in found:
        own, picks = dict(zip(named, values, strict=True)), tuple(zip(named.values(), values, strict=True))
        yield replace(
            candidate,
            label=own.get("--model-column", candidate.label),
            dataset=own.get("--dataset-column", candidate.dataset),
            picks=picks,
            parameters=candidate.parameters | {column: value for column, value in picks if column == options.sweep},
        )


def _reading_only(column: str, is_score: bool) -> dict[str, Any]:
    if is_score:
        return {"score": (column,), "predicted": NO_COLUMN}
    return {"predicted": column, "score": (NO_COLUMN,)}


def _by_columns(candidate: Candidate, options: BatchOptions) -> list[Candidate]:
    """One for each column that --each names."""
    with ExitStack() as cleanup:
        source = predictions_of(candidate, options, cleanup).source
        columns = columns_holding_scores(source, _truth(candidate, options, cleanup), options, options.each)
    return [replace(candidate, label=name, overrides=_reading_only(name, score)) for name, score in columns.items()]


def _check_fit(tables: Sequence[Candidate], options: BatchOptions) -> None:
    has_datasets = {table.dataset is not None for table in tables}
    if len(has_datasets) > 1:
        lacking = listing(quote(table.label) for table in tables if table.dataset is None)
        raise ReportError(f"Some files have a data set, and those of {lacking} have none. Give every file one.")
    if options.dataset_column is not None and True in has_datasets:
        raise ReportError("--dataset-column and {dataset}, or the manifest's column, both name data sets. Drop one.")
    if options.repeat not in (None, BY_FILE) and any(table.runs for table in tables):
        raise ReportError("--repeat COL and {repeat}, or the manifest's column, both name the runs. Drop one.")
    one_file_each = len({table.dataset for table in tables}) == len(tables) and not options.manifest
    ways = (options.model_column is not None) + bool(options.each)
    if ways > 1 or (ways and not one_file_each):
        raise ReportError(
            "--model-column and --each each read the models from one file. Give one of them, and one file, "
            "or one for each {dataset}."
        )


def _within_files(tables: Sequence[Candidate], options: BatchOptions) -> list[Candidate]:
    found = list(tables)
    if options.each:
        found = [each for table in found for each in _by_columns(table, options)]
    if options.model_column is None and options.dataset_column is None:
        return found
    stacked: list[Candidate] = []
    unreadable = []
    for table in found:
        try:
            stacked += _by_rows(table, options)
        except ReportError as error:
            unreadable.append((table, error))
    if not stacked and unreadable:
        raise unreadable[0][1]
    # A bad file costs only its own model, on each data set that it might have held.
    datasets = list(dict.fromkeys(each.dataset for each in stacked))
    for table, refusal in unreadable:
        if options.model_column is not None:
            raise refusal
        stacked += [replace(table, dataset=dataset, error=str(refusal)) for dataset in datasets]
    return stacked


def _with_swept(candidate: Candidate, name: str) -> Candidate:
    stated = next((value for key, value in candidate.parameters.items() if name_key(key) == name_key(name)), None)
    pattern = rf"(?<![^\W_]){re.escape(name)}=([^_,/ ]+)"
    found = re.search(pattern, candidate.label) or re.search(pattern, stem(candidate.location))
    value = stated or (found[1] if found else None)
    others = {key: text for key, text in candidate.parameters.items() if name_key(key) != name_key(name)}
    return candidate if value is None else replace(candidate, parameters={name: value, **others})


def discover(
    paths: Sequence[str], output: Path, options: BatchOptions, notes: list[str] | None = None
) -> list[Candidate]:
    """`notes` gains a sentence on whatever was left out, or could have been read in another way."""
    notes = [] if notes is None else notes
    tables = with_runs_folded(_listed(paths, output, options, notes))
    _check_fit(tables, options)
    found = _within_files(tables, options) if tables else []
    if not found:
        remedy = "Give files, folders or globs, or --manifest."
        raise ReportError(" ".join(["There are no prediction files to report on.", *notes, remedy]))
    if options.sweep is not None:
        found = [_with_swept(candidate, options.sweep) for candidate in found]
        if not any(options.sweep in candidate.parameters for candidate in found):
            raise ReportError(
                f"No model has the parameter {quote(options.sweep)} (given to --sweep). Add that column to the "
                f"manifest, or name the files like model_{options.sweep}=3.csv."
            )
    return with_paths(found)
