"""From a path, a folder, standard input or an object in memory to a Source."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.formats.columnar import open_columnar
from reportgen.inputs.formats.delimited import open_delimited
from reportgen.inputs.formats.json_files import open_json
from reportgen.inputs.formats.memory import open_memory
from reportgen.inputs.formats.streams import DECOMPRESSORS, open_text, reading
from reportgen.inputs.table.table import Block, Part, Source, source_of
from reportgen.options import ReadingOptions
from reportgen.report.records import InputFile
from reportgen.wording import printable

_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat"), "text"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), "feather"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".jsonl", ".ndjson"), "lines"),
    ".json": "json",
}
# A stream has no name to go by.
_SUFFIX_BY_START = {b"PAR1": ".parquet", b"ARROW1": ".feather", b"\x1f\x8b": ".gz", b"PK\x03\x04": ".xlsx"}
STANDARD_INPUT = "-"


def _bare(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def _kind(path: Path) -> str | None:
    return _KINDS.get(_bare(path).suffix.lower())


def stem(path: Path) -> str:
    if str(path) == STANDARD_INPUT:
        return "stdin"
    return printable(
        (path if path.name not in ("", "..") else path.resolve()).name if path.is_dir() else _bare(path).stem
    )


def data_files(folder: Path) -> list[Path]:
    """The data files beneath a folder, without the markers and checksums that Spark leaves."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and (_kind(path) or path.name.startswith("part-"))
        and not any(step.startswith((".", "_", "~$")) for step in path.relative_to(folder).parts)
    )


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
class _Partition:
    """A file whose folders' names, such as model=a, are columns of its rows."""

    part: Part
    constants: dict[str, str]

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def notes(self) -> Sequence[str]:
        return self.part.notes

    @property
    def header(self) -> list[str]:
        return [*self.part.header, *self.constants]

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        for block in self.part.blocks([name for name in columns if name not in self.constants], rows):
            added = {name: pa.repeat(self.constants[name], len(block)) for name in columns if name in self.constants}
            yield replace(block, columns=block.columns | added)


def _suffix_by_start(path: Path, name: str) -> str:
    with reading(name), path.open("rb") as file:
        start = file.read(8)
    return next((suffix for magic, suffix in _SUFFIX_BY_START.items() if start.startswith(magic)), "")


def _open_part(path: Path, name: str, options: ReadingOptions) -> Part:
    kind = _kind(path) or _KINDS.get(_suffix_by_start(path, name))
    if kind is None:
        with open_text(path, name, options.encoding) as (text, _):
            kind = "json" if text.read(200).lstrip().startswith(("{", "[")) else "text"
    if kind in ("parquet", "feather"):
        return open_columnar(path, name, kind == "parquet")
    if kind in ("json", "lines"):
        return open_json(path, name, options.encoding, kind == "lines")
    if kind == "workbook":
        from reportgen.inputs.formats.spreadsheets import open_spreadsheet

        return open_spreadsheet(path, name, options)
    return open_delimited(path, name, options)


def _open_folder(folder: Path, options: ReadingOptions) -> Input:
    name, files = stem(folder), data_files(folder)
    if not files:
        raise ReportError(f"The folder {folder} holds no data files. Name a prediction file, or a folder of its parts.")
    parts: list[Part] = []
    for path in files:
        relative = path.relative_to(folder)
        part = _open_part(path.absolute(), f"{name}/{relative.as_posix()}", options)
        pairs = (unquote(step).split("=", 1) for step in relative.parts[:-1] if "=" in step)
        constants = {key: value for key, value in pairs if key not in part.header}
        parts.append(_Partition(part, constants) if constants and part.header else part)
    return Input(source_of(name, parts), tuple(files), folder)


def _spool(path: Path, name: str, cleanup: ExitStack) -> Path:
    """A stream can be read only once, so it is copied to a file."""
    copy = Path(cleanup.enter_context(TemporaryDirectory(prefix="reportgen-"))) / "input"
    with reading(name), copy.open("wb") as file:
        stream = sys.stdin.buffer if str(path) == STANDARD_INPUT else cleanup.enter_context(path.open("rb"))
        shutil.copyfileobj(stream, file)
    return copy.rename(copy.with_suffix(_suffix_by_start(copy, name)))


def open_input(data: Any, options: ReadingOptions, cleanup: ExitStack, name: str = "data") -> Input:
    """`name` is for data that has none of its own."""
    if isinstance(data, Input):
        return data
    if not isinstance(data, str | os.PathLike):
        return Input(source_of(name, [open_memory(data, name)]))
    path = Path(data)
    if str(path) != STANDARD_INPUT and not path.exists():
        raise ReportError(f"There is no file {path}. Check the path.")
    if path.is_dir():
        return _open_folder(path, options)
    name = "standard input" if str(path) == STANDARD_INPUT else path.name
    if str(path) == STANDARD_INPUT or not path.is_file():
        path = _spool(path, name, cleanup)
    return Input(source_of(name, [_open_part(path.absolute(), name, options)]), (path,))
