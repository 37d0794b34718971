"""Opening files that may be compressed, as bytes or as text."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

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
