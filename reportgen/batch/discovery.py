"""Where a batch's models come from: files, patterns, a manifest, an MLflow experiment, or one long or wide file."""

import glob
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.addresses import Location, is_address, location_of, shown
from reportgen.batch.candidates import (
    Candidate,
    absolute,
    predictions_of,
    steps_of,
    values_of,
    with_paths,
    with_runs_folded,
)
from reportgen.batch.folder import is_batch_output
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN
from reportgen.read.dataset import columns_holding_scores
from reportgen.read.locations import Copies, matches, stem, tables_at
from reportgen.read.locations.folders import is_one_table, tables_in
from reportgen.read.locations.local import STANDARD_INPUT, is_pattern
from reportgen.read.locations.mlflow_runs import runs_of
from reportgen.read.sources import BY_FILE, open_input
from reportgen.read.table.blocks import Source
from reportgen.read.table.cells import as_text
from reportgen.read.table.names import name_key
from reportgen.settings import BatchOptions, Options
from reportgen.version_order import version_key
from reportgen.wording import counted, listing, printable, quote


def identity(location: Location) -> Location:
    """Equal for two spellings of one file."""
    return location.resolve() if isinstance(location, Path) else location


def is_inside(location: Location, output: Path) -> bool:
    return isinstance(location, Path) and location.resolve().is_relative_to(output.resolve())


def check_outside(inputs: Iterable[Location | None], output: Path) -> None:
    for location in inputs:
        if location is not None and is_inside(location, output):
            raise ReportError(
                f"{location} is in the output folder, which is never read. Write the batch to another folder."
            )


def without_output(found: Iterable[Location], output: Path, notes: list[str]) -> list[Location]:
    """What a search found, less this batch's folder and other batches' documents. `notes` says what was left out."""
    kept, in_output, of_other_batches = [], [], []
    for location in found:
        is_generated = isinstance(location, Path) and is_batch_output(location)
        if is_inside(location, output):
            in_output += [] if is_generated else [location]
        elif is_generated:
            of_other_batches.append(location)
        else:
            kept.append(location)
    reasons = {"in the output folder, which is never read": in_output, "that another batch wrote": of_other_batches}
    for reason, left_out in reasons.items():
        if left_out:
            notes.append(f"Left out {counted(len(left_out), 'file')} {reason}: {listing(labels_of(left_out), 3)}.")
    return kept


def tables_named(given: str, output: Path, notes: list[str]) -> list[Location]:
    """A file, a folder of parts, or the tables that a folder or a glob holds."""
    if given == STANDARD_INPUT:
        raise ReportError("A batch cannot read standard input. Save it to a file.")
    location = location_of(given)
    if not isinstance(location, Path):
        return list(tables_at(location))
    if is_pattern(location):
        matches = sorted(map(Path, glob.glob(str(location), recursive=True)))  # noqa: PTH207  (it may be absolute)
        if not matches:
            raise ReportError(f"No file matches {given}. Check the pattern.")
    else:
        check_outside([location] if location.exists() else [], output)
        matches = [location]
    tables = [table for match in matches for table in (tables_in(match) if _holds_several(match) else [match])]
    return without_output(tables, output, notes)


def _holds_several(path: Path) -> bool:
    return path.is_dir() and not is_one_table(path)


def unique_endings(paths: Sequence[Sequence[str]]) -> list[str]:
    """As many of each path's last steps as make it unique."""
    depths = [1] * len(paths)
    while True:
        labels = ["/".join(steps[-depth:]) for steps, depth in zip(paths, depths, strict=True)]
        times = Counter(labels)
        deeper = [
            d + (times[label] > 1 and d < len(steps)) for d, label, steps in zip(depths, labels, paths, strict=True)
        ]
        if deeper == depths:
            return labels
        depths = deeper


def labels_of(locations: Sequence[Location]) -> list[str]:
    """Each file's stem, with as much of its path as makes it unique."""
    paths, stems = list(map(steps_of, locations)), list(map(stem, locations))
    twins = Counter((path.parent, name) for path, name in zip(paths, stems, strict=True))
    return unique_endings(
        [
            (*path.parent.parts[1:], name if twins[path.parent, name] == 1 else path.name)
            for path, name in zip(paths, stems, strict=True)
        ]
    )


MODEL, DATASET, REPEAT = "model", "dataset", "repeat"
_FIELD = re.compile(r"\{([^\W\d][\w.-]*)\}")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
_PIECE = re.compile(rf"{_FIELD.pattern}|\*\*/|.", re.DOTALL)

Values = dict[str, str]  # by the names in braces


def has_fields(given: Location) -> bool:
    """A file with such a name comes first."""
    return _FIELD.search(str(given)) is not None and not os.path.lexists(given)


def filled(given: Location | None, candidate: Candidate) -> Location | None:
    """An option's file for this model, as with --truth-file 'truth/{dataset}.csv'."""
    if given is None or not has_fields(given):
        return given
    values = candidate.parameters | {MODEL: candidate.label} | candidate.fields
    if candidate.dataset is not None:
        values[DATASET] = candidate.dataset
    if unknown := [name for name in _FIELD.findall(str(given)) if name not in values]:
        known = listing(f"{{{name}}}" for name in values)
        raise ReportError(f"{shown(given)} holds {{{unknown[0]}}}, and {quote(candidate.label)} has only {known}.")
    return location_of(_FIELD.sub(lambda found: values[found[1]], str(given)))


def _reading(pattern: str, paths: Sequence[str], field: str) -> list[Values | None]:
    """Each path's values, where `field` is the expression for one."""
    names: list[str] = []

    def translated(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return _WILDCARDS.get(piece[0], re.escape(piece[0]))
        if piece[1] in names:
            return f"(?P=field{names.index(piece[1])})"
        names.append(piece[1])
        return f"(?P<field{len(names) - 1}>{field})"

    expression = re.compile(_PIECE.sub(translated, pattern))
    found = map(expression.fullmatch, paths)
    return [each and dict(zip(names, map(printable, each.groups()), strict=True)) for each in found]


def _combinations(reading: Sequence[Values | None]) -> int:
    found = [values for values in reading if values]
    return math.prod(len({values[name] for values in found}) for name in found[0])


def _spelt(values: Mapping[str, str] | None) -> str:
    return listing(f"{name} {quote(value)}" for name, value in (values or {}).items())


def values_in(pattern: str, paths: Sequence[str], notes: list[str]) -> list[Values | None]:
    """{model}_{dataset} can cut random_forest_iid in two ways. The one that fills the matrix better is taken."""
    first, second = (_reading(pattern, paths, field) for field in ("[^/]+", "[^/]+?"))
    if first == second:
        return first
    taken, other = sorted((first, second), key=_combinations)
    place = next(index for index, values in enumerate(taken) if values != other[index])
    name = printable(paths[place].rpartition("/")[2])
    if _combinations(taken) == _combinations(other):
        raise ReportError(
            f"{pattern} can read {name} as {_spelt(taken[place])}, or as {_spelt(other[place])}. "
            "List the files in a --manifest, or put them in folders."
        )
    notes.append(f"Names such as {name} can be cut in several places. It was read as {_spelt(taken[place])}.")
    return taken


def _paths_matching(pattern: str) -> list[Location]:
    wildcards = re.sub(f"(?:{_FIELD.pattern})+", "*", pattern)
    if is_address(pattern):
        return list(matches(wildcards))
    found = glob.glob(wildcards.replace("[", "[[]"), recursive=True)  # noqa: PTH207  (it may be absolute)
    return [Path(path) for path in sorted(found, key=version_key) if Path(path).name != "_SUCCESS"]


def _matched_candidates(found: Mapping[Location, Values]) -> list[Candidate]:
    """A parameter is part of a model's name where {model} alone does not tell the models apart."""
    parameters = {
        location: {name: value for name, value in values.items() if name not in (MODEL, DATASET, REPEAT)}
        for location, values in found.items()
    }
    settings: dict[str | None, set[tuple[str, ...]]] = {}
    for location, values in found.items():
        settings.setdefault(values.get(MODEL), set()).add(tuple(parameters[location].values()))
    candidates = []
    for location, values in found.items():
        model, own = values.get(MODEL), parameters[location]
        words = [] if model is None else [model]
        if model is None or len(settings[model]) > 1:
            words += [f"{name}={value}" for name, value in own.items()]
        label = "_".join(words) or MODEL
        candidates.append(
            Candidate(label, location, values.get(DATASET), values.get(REPEAT), parameters=own, fields=values)
        )
    return candidates


def from_pattern(given: str, output: Path, notes: list[str]) -> list[Candidate]:
    locations = without_output(_paths_matching(str(location_of(given))), output, notes)
    pattern, *paths = (
        place.as_posix() if isinstance(place, Path) else shown(place).rstrip("/")
        for place in (location_of(given), *locations)
    )
    readings = zip(locations, values_in(pattern, paths, notes), strict=True)
    found = {location: values for location, values in readings if values}
    if not found:
        raise ReportError(f"No file matches {shown(given)}. Check the pattern.")
    return _matched_candidates(found)


_MANIFEST_ROLES = {
    **dict.fromkeys(("path", "file", "filename", "predictions"), "path"),
    **dict.fromkeys(("name", "label", "model", "modelname"), "name"),
    **dict.fromkeys(("trainingtime", "traintime", "fittime", "trainingseconds", "trainseconds"), "training_time"),
    **dict.fromkeys(
        ("predictiontime", "predicttime", "scoretime", "predictionseconds", "predictseconds"), "prediction_time"
    ),
    "dataset": "dataset",
    "repeat": "repeat",
}
_ManifestRow = dict[str, str]  # its cells that are not empty


def _manifest_rows(manifest: Location, encoding: str) -> tuple[dict[str, str], list[_ManifestRow]]:
    """The column of each role, and the rows."""
    # Naming these columns lets the reader find the header beneath a title.
    reading = Options.model_validate({"encoding": encoding, "truth": "path", "predicted": "name"})
    with ExitStack() as cleanup:
        source = open_input(manifest, reading, cleanup).source
        names = [name for name in source.sample.columns if name]
        columns: dict[str, str] = {}
        for key, role in _MANIFEST_ROLES.items():
            for name in names:
                if name_key(name) == key:
                    columns.setdefault(role, name)
        if "path" not in columns:
            raise source.missing("path", "--manifest")
        rows = []
        for block in source.blocks(names):
            texts = [as_text(block.columns[name]).to_pylist() for name in names]
            for index, cells in enumerate(zip(*texts, strict=True)):
                rows.append({n: cell.strip() for n, cell in zip(names, cells, strict=True) if cell and cell.strip()})
                if columns["path"] not in rows[-1]:
                    raise ReportError(f"{block.origin.of(index)} has no path. Give each model's prediction file.")
    return columns, rows


def _listed_location(cell: str, manifest: Location) -> Location:
    if is_address(cell):
        return location_of(cell)
    if isinstance(manifest, Path):
        return manifest.parent / cell
    return f"{manifest.partition('?')[0].rpartition('/')[0]}/{cell}"


def _has_a_model_twice(columns: dict[str, str], rows: Sequence[_ManifestRow]) -> bool:
    names = [row[columns["name"]] for row in rows if columns.get("name") in row]
    return len(set(names)) < len(names)


def from_manifest(manifest: Location, encoding: str) -> list[Candidate]:
    columns, rows = _manifest_rows(manifest, encoding)
    if not _has_a_model_twice(columns, rows):
        # There is no matrix to make and nothing to fold, so these are parameters like any other column.
        columns = {role: name for role, name in columns.items() if role not in ("dataset", "repeat")}
    locations = [_listed_location(row[columns["path"]], manifest) for row in rows]
    candidates = []
    for row, location, label in zip(rows, locations, labels_of(locations), strict=True):
        stated = {role: row[name] for role, name in columns.items() if name in row}
        candidates.append(
            Candidate(
                stated.get("name", label),
                location,
                dataset=stated.get("dataset"),
                repeat=stated.get("repeat"),
                parameters={name: cell for name, cell in row.items() if name not in columns.values()},
                training_time=stated.get("training_time"),
                prediction_time=stated.get("prediction_time"),
            )
        )
    return candidates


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
        return list(map(Candidate, labels_of(locations), locations))
    paths = list(map(steps_of, locations))
    folders = list(dict.fromkeys(path.parent for path in paths))
    labels = dict(zip(folders, unique_endings([folder.parts for folder in folders]), strict=True))
    return [
        Candidate(labels[path.parent], place, repeat=path.name) for place, path in zip(locations, paths, strict=True)
    ]


def _listed(paths: Sequence[str], output: Path, options: BatchOptions, notes: list[str]) -> list[Candidate]:
    """A candidate for each table. Files that an option names, such as the truth, are no models."""
    if options.artifact is not None and not any(map(_is_experiment, paths)):
        raise ReportError("--artifact names a file that MLflow's runs logged. Give mlflow:EXPERIMENT, or drop it.")
    stated = from_manifest(options.manifest, options.encoding) if options.manifest else []
    check_outside((each.location for each in stated), output)
    matched, unnamed = [], []
    for given in paths:
        if _is_experiment(given):
            stated += _from_experiment(given, options.artifact, notes)
        elif has_fields(given):
            matched += from_pattern(given, output, notes)
        else:
            unnamed += tables_named(given, output, notes)
    named = (options.truth_file, options.reference, options.manifest)
    others = {place for place in named if place and not has_fields(place)}
    others |= {place for each in matched for given in named if (place := filled(given, each))}
    taken = {identity(place) for place in (*others, *(each.location for each in stated))}

    def is_new(location: Location) -> bool:
        known = len(taken)
        taken.add(identity(location))
        return len(taken) > known

    matched = [each for each in matched if is_new(each.location)]
    found = [*stated, *matched, *_named_by_path(list(filter(is_new, unnamed)), options)]
    return [replace(each, location=absolute(each.location)) for each in found]


def _truth(candidate: Candidate, options: BatchOptions, copies: Copies, cleanup: ExitStack) -> Source | None:
    location = filled(options.truth_file, candidate)
    return None if location is None else open_input(copies.locate(location, cleanup), options, cleanup).source


def _by_rows(candidate: Candidate, options: BatchOptions, copies: Copies) -> Iterator[Candidate]:
    """One for each model and data set that the file stacks."""
    given = {"--model-column": options.model_column, "--dataset-column": options.dataset_column}
    named = {option: column for option, column in given.items() if column is not None}
    with ExitStack() as cleanup:
        source = predictions_of(candidate, options, copies, cleanup).source
        if options.model_column is None and source.find(options.dataset_column or "") is None:
            truth = _truth(candidate, options, copies, cleanup)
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


def _by_columns(candidate: Candidate, options: BatchOptions, copies: Copies) -> list[Candidate]:
    """One for each column that --each names. If --correct names one of them, all are marks."""
    if options.correct is not None:
        if options.correct not in options.each:
            raise ReportError("With --each, every column is a model's marks. Give --correct one of those columns.")
        return [replace(candidate, label=name, overrides={"correct": name}) for name in dict.fromkeys(options.each)]
    with ExitStack() as cleanup:
        source = predictions_of(candidate, options, copies, cleanup).source
        columns = columns_holding_scores(source, _truth(candidate, options, copies, cleanup), options, options.each)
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


def _within_files(tables: Sequence[Candidate], options: BatchOptions, copies: Copies) -> list[Candidate]:
    found = list(tables)
    if options.each:
        found = [each for table in found for each in _by_columns(table, options, copies)]
    if options.model_column is None and options.dataset_column is None:
        return found
    stacked: list[Candidate] = []
    unreadable = []
    for table in found:
        try:
            stacked += _by_rows(table, options, copies)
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
    paths: Sequence[str],
    output: Path,
    options: BatchOptions,
    notes: list[str] | None = None,
    copies: Copies | None = None,
) -> list[Candidate]:
    """`notes` gains a sentence on whatever was left out, or could have been read in another way."""
    notes = [] if notes is None else notes
    tables = with_runs_folded(_listed(paths, output, options, notes))
    _check_fit(tables, options)
    found = _within_files(tables, options, copies or Copies()) if tables else []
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
