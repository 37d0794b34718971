"""A model that a batch is to report on: where its rows are, and the names of its documents."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.addresses import Location, shown
from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.locations import Copies
from reportgen.read.locations.local import Located
from reportgen.read.sources import Input, open_input
from reportgen.read.table import cells
from reportgen.read.table.blocks import Block, Origin, Source, source_of, whole
from reportgen.read.table.labels import label_key, natural_order, written
from reportgen.rows import Array
from reportgen.wording import listing, printable, quote

REPORTS_FOLDER, DATASETS_FOLDER, INDEX = "models", "datasets", "index"
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")

Picks = tuple[tuple[str, str], ...]  # columns, and the value that each must have


@dataclass(frozen=True)
class Candidate:
    """One model on one data set."""

    label: str
    location: Location  # with several runs, the first one's
    dataset: str | None = None
    repeat: str | None = None  # which run this is, until the runs are folded
    runs: tuple[Location, ...] = ()
    picks: Picks = ()  # its rows of a file that it shares
    overrides: dict[str, Any] = field(default_factory=dict)  # options that name its columns of such a file
    parameters: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # what its path holds where the pattern has braces
    training_time: str | None = None
    prediction_time: str | None = None
    error: str | None = None  # why it can get no report, if that is known from the start
    home: str = ""  # its leaderboard's folder, from the output folder: empty, or ending in a slash
    report: str = ""  # its reports' path from there, without an extension

    @property
    def path(self) -> str:
        """Its reports' path from the output folder, which no other candidate has."""
        return self.home + self.report

    @property
    def files(self) -> tuple[Location, ...]:
        return self.runs or (self.location,)

    @property
    def title(self) -> str:
        return self.label if self.dataset is None else f"{self.label} on {self.dataset}"


def shared_parameters(candidates: Sequence[Candidate]) -> dict[str, str]:
    stated = candidates[0].parameters.items()
    return {name: value for name, value in stated if all(each.parameters.get(name) == value for each in candidates)}


def _times(times: Iterable[str | None]) -> str | None:
    return ", ".join(dict.fromkeys(filter(None, times))) or None


def _folded(runs: Sequence[Candidate]) -> Candidate:
    if len(runs) == 1:
        return runs[0]
    if len({run.repeat for run in runs} - {None}) < len(runs):
        files = listing((shown(run.location) for run in runs), 3)
        raise ReportError(
            f"Several models are named {quote(runs[0].title)}: {files}. Give each its own name, in the manifest or "
            "with {model} in the pattern. If they are runs of one recipe, tell them apart by repeat."
        )
    return replace(
        runs[0],
        repeat=None,
        runs=tuple(run.location for run in runs),
        parameters=shared_parameters(runs),
        training_time=_times(run.training_time for run in runs),
        prediction_time=_times(run.prediction_time for run in runs),
    )


def with_runs_folded(candidates: Iterable[Candidate]) -> list[Candidate]:
    recipes: dict[tuple[str, str | None], list[Candidate]] = {}
    for each in candidates:
        recipes.setdefault((each.label, each.dataset), []).append(each)
    return [_folded(runs) for runs in recipes.values()]


def _slug(label: str, alike: int) -> str:
    """A file name that stays in its folder on any system, and that no other label gets."""
    safe = re.sub(r"[^A-Za-z0-9_.=+-]", "_", label)[:60].strip(".-")
    if safe == label and alike == 1 and not _RESERVED_ON_WINDOWS.fullmatch(safe):
        return safe
    return f"{safe.replace('.', '_')}~{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:10]}"


def _slugs(labels: set[str]) -> dict[str, str]:
    alike = Counter(label.casefold() for label in labels)
    return {label: _slug(label, alike[label.casefold()]) for label in labels}


def with_paths(candidates: Sequence[Candidate]) -> list[Candidate]:
    models = _slugs({each.label for each in candidates})
    datasets = _slugs({each.dataset for each in candidates if each.dataset is not None})
    return [
        replace(
            each,
            home="" if each.dataset is None else f"{DATASETS_FOLDER}/{datasets[each.dataset]}/",
            report=f"{REPORTS_FOLDER}/{models[each.label]}",
        )
        for each in candidates
    ]


Place = TypeVar("Place", Location, Location | None)


def absolute(location: Place) -> Place:
    """Workers may have another working folder."""
    return location.absolute() if isinstance(location, Path) else location


def steps_of(location: Location) -> PurePath:
    """A whole path that holds no secret."""
    return location.absolute() if isinstance(location, Path) else PurePosixPath(shown(location))


def _together(candidate: Candidate, copies: Copies, cleanup: ExitStack) -> Located:
    """The runs' files as the parts of one table, just as a glob that matched them would give."""
    paths = [PurePosixPath(steps_of(location).as_posix()) for location in candidate.runs]
    folder = PurePosixPath(*os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071  (whole steps)
    files = []
    for location, path in zip(candidate.runs, paths, strict=True):
        run = copies.locate(location, cleanup)
        for file in run.files:
            relative = (path / file.relative if run.has_parts else path).relative_to(folder)
            files.append(replace(file, relative=relative, name=printable(str(relative))))
    name = printable(candidate.label)
    return Located(name, name, name, sorted(files, key=lambda file: file.relative), has_parts=True)


def located(candidate: Candidate, copies: Copies, cleanup: ExitStack) -> Located:
    return _together(candidate, copies, cleanup) if candidate.runs else copies.locate(candidate.location, cleanup)


def predictions_of(candidate: Candidate, options: ReadingOptions, copies: Copies, cleanup: ExitStack) -> Input:
    return open_input(located(candidate, copies, cleanup), options, cleanup)


def _keys(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(label_key, values))


def _by_values(block: Block, columns: Sequence[str]) -> Iterator[tuple[tuple[str, ...], Array]]:
    """Each combination of these columns' values, as first spelt, and its rows of this block."""
    labels = [cells.labels(block, column) for column in columns]
    codes = np.zeros(len(block), dtype=np.int64)
    for each in labels:
        numbers: dict[str, int] = {}
        same_value = np.array([numbers.setdefault(key, len(numbers)) for key in _keys(each.spellings)], dtype=int)
        codes = codes * len(numbers) + same_value[each.codes]
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(block) else ():
        yield tuple(written(each.spellings[each.codes[rows[0]]]) for each in labels), rows


def values_of(source: Source, named: Mapping[str, str]) -> list[tuple[str, ...]]:
    """The combinations of values in some columns, which go by the options that name them."""
    columns = []
    for option, name in named.items():
        if (column := source.find(name)) is None:
            raise source.missing(name, option)
        columns.append(column)
    found: dict[tuple[str, ...], tuple[str, ...]] = {}
    for block in source.blocks(columns):
        for values, rows in _by_values(block, columns):
            if "" in values:
                column = columns[values.index("")]
                what = "data set" if column == source.find(named.get("--dataset-column", "")) else "model"
                raise ReportError(f"{block.cell(column, int(rows[0]))} names no {what}. Fill it in.")
            found.setdefault(_keys(values), values)
        if any(len(set(keys)) > limits.GROUPS for keys in zip(*found, strict=True)):
            raise ReportError(
                f"{source.name}, column {listing(map(quote, columns), last='or')} holds over {limits.GROUPS:,} "
                f"names, the limit. Check {listing(named)}."
            )
    return sorted(found.values(), key=lambda values: list(map(natural_order, values)))


@dataclass(frozen=True)
class ModelRows:
    """One model's rows, as Arrow streams one after another, with the line numbers that they had."""

    path: Path
    name: str
    header: tuple[str, ...]
    notes: tuple[str, ...]
    other_rows: int
    marked_labels: Mapping[str, tuple[str, ...]]
    nested: frozenset[str]
    location: str | None

    def source(self) -> Source:
        found = source_of(self.name, [self])
        return replace(found, marked_labels=self.marked_labels, nested=self.nested, location=self.location)

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        with pa.OSFile(str(self.path)) as file:
            while file.tell() < file.size():
                table = pa.ipc.open_stream(file).read_all()
                place = {key.decode(): text.decode() for key, text in table.schema.metadata.items()}
                origin = Origin(**place, numbers=np.asarray(whole(table.columns[-1])))
                yield Block({name: whole(table.column(self.header.index(name))) for name in columns}, origin)


def _append(path: Path, block: Block, header: Sequence[str]) -> None:
    arrays = [*(block.columns[name] for name in header), pa.array(block.origin.numbers)]
    place = {"file": block.origin.file, "unit": block.origin.unit, "separator": block.origin.separator}
    table = pa.table(arrays, names=list(map(str, range(len(arrays)))), metadata=place)
    with path.open("ab") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def split_by_picks(source: Source, paths: Mapping[Picks, Path]) -> dict[Picks, ModelRows]:
    """Write the rows of each pick to its path. All pick by the same columns; if the file lacks one, none is split."""
    header, names = tuple(source.sample.columns), [name for name, _ in next(iter(paths))]
    columns = [column for name in names if (column := source.find(name)) is not None]
    if len(columns) < len(names):
        return {}
    by_keys = {_keys(value for _, value in picks): picks for picks in paths}
    counts: Counter[Picks | None] = Counter()
    for block in source.blocks(header):
        for values, rows in _by_values(block, columns):
            picks = by_keys.get(_keys(values))
            counts[picks] += len(rows)
            if picks is not None:
                _append(paths[picks], block.take(rows), header)
    notes, total = tuple(source.parts[0].notes), counts.total()
    return {
        picks: ModelRows(
            path,
            source.name,
            header,
            notes,
            total - counts[picks],
            source.marked_labels,
            source.nested,
            source.location,
        )
        for picks, path in paths.items()
    }
