"""From a location, or an object in memory, to a Source with the columns that options stand for."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import numpy as np

from reportgen.addresses import is_location
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.read.formats.columnar import open_columnar
from reportgen.read.formats.delimited import open_delimited
from reportgen.read.formats.files import kind_of
from reportgen.read.formats.header import FirstRow, with_headers_decided
from reportgen.read.formats.json_files import open_json
from reportgen.read.formats.memory import open_arrays, open_memory
from reportgen.read.graded import as_graded
from reportgen.read.locations import fetchable, folders, locate
from reportgen.read.locations.local import File, Located
from reportgen.read.table import cells
from reportgen.read.table.blocks import Part, Source, source_of, with_column
from reportgen.records import InputFile


@dataclass(frozen=True)
class Input:
    """An opened input, and the files whose bytes it is."""

    source: Source
    located: Located | None = None
    recorded: InputFile | None = None  # saves hashing one long file again for each of its models

    def record(self, role: Any) -> InputFile:
        if self.recorded:
            return self.recorded
        return self.located.record(role) if self.located else InputFile(role=role, name=self.source.name)


@dataclass(frozen=True)
class _Opened:
    part: Part
    first_row: FirstRow = "header"
    marked_labels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    nested: frozenset[str] = frozenset()


def _open_file(path: Path, name: str, options: ReadingOptions) -> _Opened:
    kind = kind_of(path, name, options.encoding)
    if kind in ("parquet", "feather"):
        part = open_columnar(path, name, kind == "parquet", options)
        return _Opened(part, marked_labels=part.marked_labels, nested=part.fields.nested)
    if kind in ("json", "lines"):
        objects = open_json(path, name, kind == "lines", options)
        return _Opened(objects, nested=objects.fields.nested)
    if kind == "arrays":
        return _Opened(open_arrays(path, name, options))
    if kind == "workbook":
        from reportgen.read.formats.spreadsheets import open_spreadsheet

        return _Opened(*open_spreadsheet(path, name, options))
    return _Opened(*open_delimited(path, name, options))


def _open_part(file: File, options: ReadingOptions) -> _Opened:
    opened = _open_file(file.path, file.name, options)
    return replace(opened, part=folders.with_partition_columns(fetchable(opened.part, file), file.relative))


def _source(
    name: str, location: str, openers: Sequence[Callable[[ReadingOptions], _Opened]], options: ReadingOptions
) -> Source:
    """The parts of one table either all have a header, or none has."""
    opened = [open_with(options) for open_with in openers]
    first_rows = {each.first_row for each in opened if each.part.header}
    headless = None
    if "data" in first_rows and len(first_rows) > 1 and not options.no_header:
        return _source(name, location, openers, options.having(no_header=True))
    if first_rows == {"either"}:
        headless = _source(name, location, openers, options.having(no_header=True))
    source = source_of(name, [each.part for each in opened])
    return replace(
        source, marked_labels=opened[0].marked_labels, nested=opened[0].nested, headless=headless, location=location
    )


def open_input(data: Any, options: ReadingOptions, cleanup: ExitStack, name: str = "data") -> Input:
    """`name` is for data that has none of its own. Closing `cleanup` raises if a file has changed meanwhile."""
    if isinstance(data, Input):
        return data
    if not (is_location(data) or isinstance(data, Located)):
        part = open_memory(data, name, options)
        return Input(replace(source_of(name, [part]), nested=part.fields.nested))
    located = data if isinstance(data, Located) else locate(data, cleanup)
    files = {file.relative: file for file in located.files}
    openers = [partial(_open_part, files[relative]) for relative in folders.in_row_order(list(files))]
    return Input(_source(located.name, located.given, openers, options), located)


# A baseline may be one run where the model is several, and a reference needs no truth.
Purpose = Literal["model", "baseline", "reference"]
BY_FILE = "file"
FILE_COLUMN = "(file)"
_EXTENSION = re.compile(r"(\.[A-Za-z][A-Za-z0-9]*){1,2}$")
_FEWEST_SAMPLED_ROWS = 3


def _check_without_truth(truth: Source | None, options: ReadingOptions) -> None:
    if truth is not None:
        raise ReportError("--truth none says that there is no truth, and --truth-file gives it. Drop one.")
    if not any(request.form == "protected" for request in options.columns):
        raise ReportError(
            "Without the truth, all that can be reported is adverse impact. Add --protected COL, or drop --truth none."
        )
    if options.repeat:
        raise ReportError("--repeat needs the truth, so it cannot be used with --truth none. Drop one.")


def _with_empty_truth(source: Source) -> Source:
    """--truth none names a column of empty cells, so that every row is one whose label has not arrived."""
    return with_column(source, NO_COLUMN, [""] * len(source.parts))


def _runs_of_files(source: Source) -> list[str]:
    """Each part's run: its path without what all the paths share. A folder of shards is one run."""
    paths = [PurePosixPath(part.name) for part in source.parts]
    paths = [path.parent if folders.is_part(path) else path for path in paths]
    if len({path.name for path in paths}) == 1 and len(set(paths)) > 1:
        paths = [path.parent for path in paths]  # seed-1/predictions.csv
    steps = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, steps)))
    names = ["/".join(path.parts[shared:]) or source.name for path in paths]
    stems = [_EXTENSION.sub("", name) for name in names]
    return stems if len(set(stems)) == len(set(names)) and all(stems) else names


def _sampled_from_one_run(source: Source, column: str) -> Source:
    """Detection expects an id to be different in every row, and a truth file to have as many rows."""
    codes, _ = cells.distinct(source.sample.columns[column])
    rows = np.flatnonzero(codes == codes[0])
    if not _FEWEST_SAMPLED_ROWS <= len(rows) < len(codes):
        return source
    return replace(source, sample=source.sample.take(rows), has_more=True)


def _with_runs(source: Source, given: str, purpose: Purpose) -> Source:
    if given == BY_FILE and len(source.parts) > 1:
        return replace(with_column(source, FILE_COLUMN, _runs_of_files(source)), run_column=FILE_COLUMN)
    if (column := source.find(given)) is not None:
        return replace(_sampled_from_one_run(source, column), run_column=column)
    if purpose != "model":
        return source
    if given == BY_FILE:
        raise ReportError(
            f"--repeat file needs a file for each run, and {source.name} is one file. Name their folder, or a pattern "
            "in quotes such as 'runs/seed*.csv'. If the runs are stacked, name their column with --repeat COL."
        )
    raise source.missing(given, "--repeat")


def prepared(
    source: Source, truth: Source | None, options: ReadingOptions, purpose: Purpose = "model"
) -> tuple[Source, Source | None, ReadingOptions]:
    """Also the options, with those that a log stands for."""
    source, truth = with_headers_decided(source, truth, options)
    if options.correct and truth is not None:
        raise ReportError("With --correct each row has only its mark, so --truth-file has no meaning. Drop one.")
    if truth is None:
        source, options = as_graded(source, options, is_baseline=purpose == "baseline")
    if options.truths == (NO_COLUMN,) and (truth or source).find(NO_COLUMN) is None:
        if purpose != "reference":
            _check_without_truth(truth, options)
        source, truth = _with_empty_truth(source), None
    if options.repeat is not None:
        source = _with_runs(source, options.repeat, purpose)
    return source, truth, options
