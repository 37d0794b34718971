"""Where a batch's models come from: files, folders, globs, a manifest, or one long or wide file."""

import glob
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen.batch.long_file import model_names
from reportgen.errors import ReportError
from reportgen.inputs.detect.detect import columns_holding_scores
from reportgen.inputs.formats.files import STANDARD_INPUT, open_input, stem
from reportgen.inputs.formats.folders import is_one_table, tables_in
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.names import name_key
from reportgen.options import NO_COLUMN, BatchOptions, Options
from reportgen.wording import listing, quote

STATE_FOLDER = ".reportgen"
_MANIFEST_COLUMNS = {
    **dict.fromkeys(("path", "file", "filename", "predictions"), "path"),
    **dict.fromkeys(("name", "label", "model", "modelname"), "name"),
    **dict.fromkeys(("trainingtime", "traintime", "fittime", "trainingseconds", "trainseconds"), "training_time"),
    **dict.fromkeys(
        ("predictiontime", "predicttime", "scoretime", "predictionseconds", "predictseconds"), "prediction_time"
    ),
}
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


@dataclass(frozen=True)
class Candidate:
    label: str
    path: Path
    overrides: dict[str, Any] = field(default_factory=dict)  # the options that pick it out of a shared file
    parameters: dict[str, str] = field(default_factory=dict)
    training_time: str | None = None
    prediction_time: str | None = None
    slug: str = ""  # its files' name


def check_outside(inputs: Sequence[Path], output: Path) -> None:
    for path in inputs:
        if path.resolve().is_relative_to(output.resolve()):
            raise ReportError(
                f"{path} is in the output folder, which is never read. Write the batch to another folder."
            )


def _expand(given: str, output: Path) -> Iterator[Path]:
    path = Path(given)
    if given == STANDARD_INPUT:
        raise ReportError("A batch cannot read standard input. Save it to a file.")
    check_outside([path] if path.exists() else [], output)
    matches = [path]
    if not path.exists() and re.search(r"[*?\[]", given):
        matches = sorted(map(Path, glob.glob(given, recursive=True)))  # noqa: PTH207  (patterns may be absolute)
        if not matches:
            raise ReportError(f"No file matches {given}. Check the pattern.")
    for match in matches:
        if match.is_dir() and not is_one_table(match):
            yield from tables_in(match)
        else:
            yield match


def _files(paths: Sequence[str], output: Path, options: BatchOptions) -> list[Path]:
    others = {Path(path).resolve() for path in (options.truth_file, options.manifest) if path}
    found: dict[Path, Path] = {}
    for path in (path for given in paths for path in _expand(given, output)):
        real = path.resolve()
        generated = real.is_relative_to(output.resolve()) or any(
            (up / STATE_FOLDER).is_dir() for up in real.parents[:2]
        )
        if real not in others and not generated:
            found.setdefault(real, path.absolute())
    return list(found.values())


def _labels(paths: Sequence[Path]) -> list[str]:
    """Each file's stem, with as much of its path as makes it unique."""
    stems = [stem(path) for path in paths]
    twins = Counter((path.parent, name) for path, name in zip(paths, stems, strict=True))
    steps = [
        (*path.parent.parts[1:], name if twins[path.parent, name] == 1 else path.name)
        for path, name in zip(paths, stems, strict=True)
    ]
    depths = [1] * len(paths)
    while True:
        labels = ["/".join(parts[-depth:]) for parts, depth in zip(steps, depths, strict=True)]
        times = Counter(labels)
        deeper = [
            d + (times[label] > 1 and d < len(parts)) for d, label, parts in zip(depths, labels, steps, strict=True)
        ]
        if deeper == depths:
            return labels
        depths = deeper


def _from_manifest(manifest: Path, output: Path, options: BatchOptions) -> list[Candidate]:
    # Naming these columns lets the reader find the header beneath a title.
    reading = Options.model_validate({"encoding": options.encoding, "truth": "path", "predicted": "name"})
    with ExitStack() as cleanup:
        source = open_input(manifest, reading, cleanup).source
        names = [name for name in source.sample.columns if name]
        roles: dict[str, str] = {}
        for key, role in _MANIFEST_COLUMNS.items():
            roles |= {name: role for name in names if name_key(name) == key and role not in roles.values()}
        if "path" not in roles.values():
            raise source.missing("path", "--manifest")
        rows = []
        for block in (block for part in source.parts for block in part.blocks(names)):
            for index, cells in enumerate(
                zip(*(as_text(block.columns[name]).to_pylist() for name in names), strict=True)
            ):
                rows.append({n: cell.strip() for n, cell in zip(names, cells, strict=True) if cell and cell.strip()})
                if "path" not in map(roles.get, rows[-1]):
                    raise ReportError(f"{block.origin.of(index)} has no path. Give each model's prediction file.")
    stated = [{roles[name]: cell for name, cell in row.items() if name in roles} for row in rows]
    paths = [(manifest.parent / row["path"]).absolute() for row in stated]
    check_outside(paths, output)
    return [
        Candidate(
            known.get("name", label),
            path,
            parameters={name: cell for name, cell in row.items() if name not in roles},
            training_time=known.get("training_time"),
            prediction_time=known.get("prediction_time"),
        )
        for row, known, path, label in zip(rows, stated, paths, _labels(paths), strict=True)
    ]


def _one_of_stacked(path: Path, column: str, name: str, options: BatchOptions) -> Candidate:
    parameters = {column: name} if options.sweep == column else {}
    return Candidate(name, path, {"where": (*options.where, f"{column}={name}")}, parameters)


def _from_one_file(path: Path, options: BatchOptions) -> list[Candidate]:
    with ExitStack() as cleanup:
        source = open_input(path, options, cleanup).source
        if options.model_column is not None:
            names = model_names(source, options.model_column)
            return [_one_of_stacked(path, options.model_column, name, options) for name in names]
        truth = open_input(options.truth_file, options, cleanup).source if options.truth_file else None
        columns = columns_holding_scores(source, truth, options, options.each)
        return [Candidate(column, path, _reading_only(column, is_score)) for column, is_score in columns.items()]


def _reading_only(column: str, is_score: bool) -> dict[str, Any]:
    if is_score:
        return {"score": (column,), "predicted": NO_COLUMN}
    return {"predicted": column, "score": (NO_COLUMN,)}


def _with_swept(candidate: Candidate, name: str) -> Candidate:
    stated = next((value for key, value in candidate.parameters.items() if name_key(key) == name_key(name)), None)
    pattern = rf"(?<![^\W_]){re.escape(name)}=([^_,/ ]+)"
    found = re.search(pattern, candidate.label) or re.search(pattern, stem(candidate.path))
    value = stated or (found[1] if found else None)
    others = {key: text for key, text in candidate.parameters.items() if name_key(key) != name_key(name)}
    return candidate if value is None else replace(candidate, parameters={name: value, **others})


def _slug(label: str, alike: int) -> str:
    """A file name that stays in its folder on any system, and that no other label gets."""
    safe = re.sub(r"[^A-Za-z0-9_.=+-]", "_", label)[:60].strip(".-")
    if safe == label and alike == 1 and not _RESERVED_ON_WINDOWS.fullmatch(safe):
        return safe
    return f"{safe.replace('.', '_')}~{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:10]}"


def discover(paths: Sequence[str], output: Path, options: BatchOptions) -> list[Candidate]:
    files = _files(paths, output, options)
    if options.model_column is not None or options.each:
        if len(files) != 1 or options.manifest or (options.model_column is not None and options.each):
            raise ReportError(
                "--model-column and --each each read the models from one file. Give one of them, and one file."
            )
        found = _from_one_file(files[0], options)
    else:
        found = _from_manifest(options.manifest, output, options) if options.manifest else []
        listed = {candidate.path.resolve() for candidate in found}
        files = [path for path in files if path.resolve() not in listed]
        found += map(Candidate, _labels(files), files)
    if not found:
        raise ReportError("There are no prediction files to report on. Give files, folders or globs, or --manifest.")
    if twice := [quote(label) for label, times in Counter(c.label for c in found).items() if times > 1]:
        raise ReportError(f"Several models are named {listing(twice)}. Give each its own name in the manifest.")
    if options.sweep is not None:
        found = [_with_swept(candidate, options.sweep) for candidate in found]
        if not any(options.sweep in candidate.parameters for candidate in found):
            raise ReportError(
                f"No model has the parameter {quote(options.sweep)} (given to --sweep). Add that column to the "
                f"manifest, or name the files like model_{options.sweep}=3.csv."
            )
    alike = Counter(candidate.label.casefold() for candidate in found)
    return [replace(c, slug=_slug(c.label, alike[c.label.casefold()])) for c in found]
