"""A table that lists a batch's models."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from reportgen.addresses import Location, is_address, location_of
from reportgen.batch.candidates import Candidate
from reportgen.batch.files import labels_of
from reportgen.errors import ReportError
from reportgen.inputs.formats.files import open_input
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.names import name_key
from reportgen.options import Options

_ROLES = {
    **dict.fromkeys(("path", "file", "filename", "predictions"), "path"),
    **dict.fromkeys(("name", "label", "model", "modelname"), "name"),
    **dict.fromkeys(("trainingtime", "traintime", "fittime", "trainingseconds", "trainseconds"), "training_time"),
    **dict.fromkeys(
        ("predictiontime", "predicttime", "scoretime", "predictionseconds", "predictseconds"), "prediction_time"
    ),
    "dataset": "dataset",
    "repeat": "repeat",
}
Row = dict[str, str]  # its cells that are not empty


def _read(manifest: Location, encoding: str) -> tuple[dict[str, str], list[Row]]:
    """The column of each role, and the rows."""
    # Naming these columns lets the reader find the header beneath a title.
    reading = Options.model_validate({"encoding": encoding, "truth": "path", "predicted": "name"})
    with ExitStack() as cleanup:
        source = open_input(manifest, reading, cleanup).source
        names = [name for name in source.sample.columns if name]
        columns: dict[str, str] = {}
        for key, role in _ROLES.items():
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


def _location(cell: str, manifest: Location) -> Location:
    if is_address(cell):
        return location_of(cell)
    if isinstance(manifest, Path):
        return manifest.parent / cell
    return f"{manifest.partition('?')[0].rpartition('/')[0]}/{cell}"


def _has_a_model_twice(columns: dict[str, str], rows: Sequence[Row]) -> bool:
    names = [row[columns["name"]] for row in rows if columns.get("name") in row]
    return len(set(names)) < len(names)


def from_manifest(manifest: Location, encoding: str) -> list[Candidate]:
    columns, rows = _read(manifest, encoding)
    if not _has_a_model_twice(columns, rows):
        # There is no matrix to make and nothing to fold, so these are parameters like any other column.
        columns = {role: name for role, name in columns.items() if role not in ("dataset", "repeat")}
    locations = [_location(row[columns["path"]], manifest) for row in rows]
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
