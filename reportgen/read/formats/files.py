"""Opening a file that may be compressed, and telling its format by its name or its first bytes."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Literal

import pyarrow as pa

from reportgen import limits
from reportgen.errors import ReportError


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(members) != 1:
        raise zipfile.BadZipFile(f"it holds {len(members)} files, not one; unpack it")
    try:
        return archive.open(members[0])
    except RuntimeError:
        raise zipfile.BadZipFile("it has a password or an unusual compression; unpack it") from None


DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda raw: pa.input_stream(raw, compression="zstd"),
    ".zip": _only_member,
}
_DAMAGED = (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def wrong_encoding(name: str, encoding: str) -> ReportError:
    return ReportError(
        f"{name} is not {encoding.removesuffix('-sig').upper()} text. Save it as UTF-8, or name its "
        "encoding, for example --encoding cp1252 or --encoding utf-16."
    )


def too_large(name: str, what: str, remedy: str) -> ReportError:
    return ReportError(f"{name} is over {limits.DOCUMENT_BYTES // 10**6} MB, the limit for {what}. {remedy}")


def must_be_mapped(path: Path) -> bool:
    """Only where memory demands it: the system kills a process whose mapped file another one cuts short."""
    return path.stat().st_size > limits.DOCUMENT_BYTES


@contextmanager
def reading(name: str, *more: type[Exception]) -> Iterator[None]:
    """Turn a damaged or unreadable file into one message. `more` are further signs of damage."""
    try:
        yield
    except (*_DAMAGED, *more) as error:
        reason = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        raise ReportError(f"Cannot read {name}: {reason}. Check that the file is whole and readable.") from None


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[tuple[IO[str], Callable[[], float]]]:
    """The text with every line ending as \\n, and a function that gives the share read so far."""
    try:
        # Any spelling of UTF-8 may come with a byte-order mark.
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with reading(name), path.open("rb") as raw:
            size = path.stat().st_size or 1
            with io.TextIOWrapper(DECOMPRESSORS.get(path.suffix.lower(), lambda same: same)(raw), codec) as text:
                yield text, lambda: 1.0 if raw.closed else raw.tell() / size
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise ReportError(f"--encoding {encoding} is not a text encoding. Try cp1252 or utf-16.") from None


def whole_lines(text: IO[str], characters: int, name: str) -> str:
    """About this many characters, up to the end of a line."""
    piece = text.read(characters)
    rest = text.readline(limits.LINE_CHARACTERS)
    if len(rest) >= limits.LINE_CHARACTERS:
        raise ReportError(
            f"{name} has a line of over {limits.LINE_CHARACTERS:,} characters, which is the limit. "
            "Save one row per line, without very long cells."
        )
    return piece + rest


Kind = Literal["text", "parquet", "feather", "workbook", "lines", "json", "arrays"]

_SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "text": (".csv", ".tsv", ".tab", ".txt", ".dat"),
    "parquet": (".parquet", ".pq"),
    "feather": (".feather", ".arrow", ".ipc"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "lines": (".jsonl", ".ndjson"),
    "json": (".json",),
    "arrays": (".npy", ".npz"),
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes}
_SUFFIX_BY_START = {
    b"PAR1": ".parquet",
    b"ARROW1": ".feather",
    b"\x93NUMPY": ".npy",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"\x1f\x8b": ".gz",
    b"\xfd7zXZ\0": ".xz",
    b"\x28\xb5\x2f\xfd": ".zst",
    b"PK\x03\x04": ".zip",
    **{b"BZh%d1AY&SY" % level: ".bz2" for level in range(1, 10)},
}


@dataclass(frozen=True)
class Unread:
    """A format that people keep predictions in, and that reportgen does not read."""

    title: str
    suffixes: tuple[str, ...]
    starts: tuple[bytes, ...]
    remedy: str
    offset: int = 0  # of `starts` in the file


_UNREAD = (
    Unread(
        "an SQLite database", (".sqlite", ".sqlite3"), (b"SQLite format 3\0",),
        "Export the table: sqlite3 -header -csv FILE 'SELECT * FROM predictions' > predictions.csv",
    ),
    Unread(
        "a DuckDB database", (".duckdb",), tuple(b"DUCK" + bytes([version, 0]) for version in range(256)),
        "Export the table: duckdb FILE -c \"COPY predictions TO 'predictions.parquet'\"", offset=8,
    ),
    Unread(
        "a pickle", (".pkl", ".pickle", ".joblib", ".pt", ".pth"), (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        "Opening one can run code. Load it yourself, and pass the table to reportgen.build or save it as Parquet.",
    ),
    Unread(
        "Weka's ARFF", (".arff",), (b"@relation ", b"@RELATION "),
        "Convert it: java weka.core.converters.CSVSaver -i FILE -o predictions.csv",
    ),
    Unread(
        "a Git LFS pointer", (), (b"version https://",), "Fetch the file that it stands for: git lfs pull",
    ),
    Unread(
        "a web page", (), (b"<!DOCTYPE html", b"<!doctype html", b"<html"),
        "Give the file itself, not a page that shows it or asks you to sign in.",
    ),
    Unread(
        "an Inspect archive", (".eval",), (), "Convert it: inspect log convert FILE --to json --output-dir logs-json",
    ),
    Unread("R data", (".rds", ".rda", ".rdata"), (), "Save the table with write.csv."),
    Unread("HDF5", (".h5", ".hdf5"), (b"\x89HDF\r\n",), "Save the table as Parquet, or its arrays as .npz."),
    Unread("an ORC file", (".orc",), (), "Save the table as Parquet."),
    Unread("an Avro file", (".avro",), (b"Obj\x01",), "Save the table as Parquet."),
)  # fmt: skip


def uncompressed_name(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def kind_by_name(path: PurePath) -> Kind | None:
    return _KINDS.get(uncompressed_name(path).suffix.lower())


def _first_bytes(path: Path, name: str) -> bytes:
    with reading(name), path.open("rb") as file:
        return file.read(16)


def suffix_by_content(path: Path, name: str) -> str:
    """For a stream, which has no name to go by. Text has none."""
    start = _first_bytes(path, name)
    suffix = next((suffix for magic, suffix in _SUFFIX_BY_START.items() if start.startswith(magic)), "")
    if suffix != ".zip":
        return suffix
    with reading(name, UnicodeError), zipfile.ZipFile(path) as archive:
        members = archive.namelist()
    if {"[Content_Types].xml", "mimetype"} & set(members):
        return ".xlsx"
    return ".npz" if members and all(member.endswith(".npy") for member in members) else ".zip"


def _refuse_unread(path: Path, name: str) -> None:
    start, suffix = _first_bytes(path, name), uncompressed_name(path).suffix.lower()
    for unread in _UNREAD:
        if suffix in unread.suffixes or start.startswith(unread.starts, unread.offset):
            raise ReportError(f"{name} is {unread.title}, which reportgen does not read. {unread.remedy}")


def kind_of(path: Path, name: str, encoding: str) -> Kind:
    _refuse_unread(path, name)
    kind = kind_by_name(path) or _KINDS.get(suffix_by_content(path, name))
    if kind is not None:
        return kind
    with open_text(path, name, encoding) as (text, _):
        return "json" if text.read(200).lstrip().startswith(("{", "[")) else "text"
