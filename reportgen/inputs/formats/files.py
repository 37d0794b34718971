"""From a location, or an object in memory, to a Source."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from reportgen.addresses import is_location
from reportgen.inputs.formats import folders
from reportgen.inputs.formats.arrays import open_arrays
from reportgen.inputs.formats.columnar import open_columnar
from reportgen.inputs.formats.dialect import open_delimited
from reportgen.inputs.formats.first_row import FirstRow
from reportgen.inputs.formats.json_files import open_json
from reportgen.inputs.formats.kinds import kind_of
from reportgen.inputs.formats.memory import open_memory
from reportgen.inputs.locations import STANDARD_INPUT, locate, record_of, stem
from reportgen.inputs.locations.located import File, Located, changed, file_digest
from reportgen.inputs.locations.travelling import able_to_travel
from reportgen.inputs.table.table import Part, Source, source_of
from reportgen.options import ReadingOptions
from reportgen.report.records import InputFile

__all__ = ["STANDARD_INPUT", "Input", "file_digest", "file_record", "open_input", "stem"]


def file_record(role: Any, name: str, files: Sequence[Path], folder: Path | None = None) -> InputFile:
    return record_of(folder or files[0], role)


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

    def confirm(self, earlier: InputFile | None) -> None:
        """Stop unless these are the bytes that were hashed earlier, perhaps in another process."""
        if self.located and earlier and self.located.record(earlier.role).sha256 != earlier.sha256:
            raise changed(self.located.name)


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
        from reportgen.inputs.formats.spreadsheets import open_spreadsheet

        return _Opened(*open_spreadsheet(path, name, options))
    return _Opened(*open_delimited(path, name, options))


def _open_part(file: File, options: ReadingOptions) -> _Opened:
    opened = _open_file(file.path, file.name, options)
    return replace(opened, part=folders.with_partition_columns(able_to_travel(opened.part, file), file.relative))


def _source(
    name: str, location: str, openers: Sequence[Callable[[ReadingOptions], _Opened]], options: ReadingOptions
) -> Source:
    """The parts of one table either all have a header, or none has."""
    opened = [open_with(options) for open_with in openers]
    first_rows = {each.first_row for each in opened if each.part.header}
    headless = None
    if "data" in first_rows and len(first_rows) > 1 and not options.no_header:
        return _source(name, location, openers, options.model_copy(update={"no_header": True}))
    if first_rows == {"either"}:
        headless = _source(name, location, openers, options.model_copy(update={"no_header": True}))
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
