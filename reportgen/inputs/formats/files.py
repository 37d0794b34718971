"""From a path, a folder, standard input or an object in memory to a Source."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reportgen.errors import ReportError
from reportgen.inputs.formats import folders
from reportgen.inputs.formats.arrays import open_arrays
from reportgen.inputs.formats.columnar import open_columnar
from reportgen.inputs.formats.dialect import open_delimited
from reportgen.inputs.formats.first_row import FirstRow
from reportgen.inputs.formats.json_files import open_json
from reportgen.inputs.formats.kinds import kind_of, suffix_by_content, uncompressed_name
from reportgen.inputs.formats.memory import open_memory
from reportgen.inputs.formats.streams import reading
from reportgen.inputs.table.table import Part, Source, source_of
from reportgen.options import ReadingOptions
from reportgen.report.records import InputFile
from reportgen.wording import printable

STANDARD_INPUT = "-"


def stem(path: Path) -> str:
    if str(path) == STANDARD_INPUT:
        return "stdin"
    if not path.is_dir():
        return printable(uncompressed_name(path).stem)
    return printable(path.resolve().name if path.name in ("", "..") else path.name)


@dataclass(frozen=True)
class Input:
    """An opened input, and the files whose bytes it is."""

    source: Source
    files: tuple[Path, ...] = ()
    folder: Path | None = None
    recorded: InputFile | None = None  # saves hashing one long file again for each of its models

    def record(self, role: Any) -> InputFile:
        return self.recorded or file_record(role, self.source.name, self.files, self.folder)


def file_record(role: Any, name: str, files: Sequence[Path], folder: Path | None = None) -> InputFile:
    """Name, size and SHA-256. A folder's digest is that of its files' `sha256sum` listing."""
    digests = [file_digest(path) for path in files]
    if folder is not None:
        lines = (
            f"{digest}  {path.relative_to(folder).as_posix()}\n" for digest, path in zip(digests, files, strict=True)
        )
        digests = [hashlib.sha256(os.fsencode("".join(lines))).hexdigest()]
    size = sum(path.stat().st_size for path in files) if files else None
    return InputFile(role=role, name=printable(name), size=size, sha256=digests[0] if digests else None)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


def _open_part(folder: Path, path: Path, options: ReadingOptions) -> _Opened:
    relative = path.relative_to(folder)
    opened = _open_file(path.absolute(), printable(f"{stem(folder)}/{relative.as_posix()}"), options)
    return replace(opened, part=folders.with_partition_columns(opened.part, relative))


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


def _open_folder(folder: Path, options: ReadingOptions) -> Input:
    files = folders.data_files(folder)
    folders.refuse_logged_tables(folder, files)
    if not files:
        raise ReportError(f"The folder {folder} holds no data files. Name a prediction file, or a folder of its parts.")
    openers = [partial(_open_part, folder, path) for path in folders.in_row_order(files)]
    return Input(_source(stem(folder), str(folder), openers, options), tuple(files), folder)


def _spool(path: Path, name: str, cleanup: ExitStack) -> Path:
    """A stream can be read only once, so it is copied to a file."""
    copy = Path(cleanup.enter_context(TemporaryDirectory(prefix="reportgen-"))) / "input"
    with reading(name), copy.open("wb") as file:
        stream = sys.stdin.buffer if str(path) == STANDARD_INPUT else cleanup.enter_context(path.open("rb"))
        shutil.copyfileobj(stream, file)
    return copy.rename(copy.with_suffix(suffix_by_content(copy, name)))


def open_input(data: Any, options: ReadingOptions, cleanup: ExitStack, name: str = "data") -> Input:
    """`name` is for data that has none of its own."""
    if isinstance(data, Input):
        return data
    if not isinstance(data, str | os.PathLike):
        part = open_memory(data, name, options)
        return Input(replace(source_of(name, [part]), nested=part.fields.nested))
    path = Path(data)
    is_piped = str(path) == STANDARD_INPUT
    if not is_piped and not path.exists():
        raise ReportError(f"There is no file {path}. Check the path.")
    if not is_piped and path.is_dir():
        return _open_folder(path, options)
    name = "standard input" if is_piped else printable(path.name)
    if is_piped or not path.is_file():
        path = _spool(path, name, cleanup)
    return Input(_source(name, str(data), [partial(_open_file, path.absolute(), name)], options), (path,))
