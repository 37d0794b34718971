"""Noticing that files changed during a run, so that a digest is always of the bytes that were evaluated."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from reportgen.inputs.formats.streams import reading
from reportgen.inputs.locations.located import File, Located, changed, file_digest

_SECOND = 10**9
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 2 * _SECOND  # of a file system's clock


class Stamp(NamedTuple):
    device: int
    inode: int
    size: int
    modified: int
    touched: int  # the system sets it at every write, and no program can put it back


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _shows_every_write(stamp: Stamp) -> bool:
    """Not within one tick of the last write, and not on Windows, where `touched` is the time of creation."""
    tick = _FINE_TICK if stamp.touched % _SECOND else _COARSE_TICK
    return os.name != "nt" and time.time_ns() - stamp.touched > tick


def _is_unchanged(file: File, stamp: Stamp) -> bool:
    try:
        same_bytes = file.known_digest is None or file_digest(file.path) == file.known_digest
        return same_bytes and _stamp(file.path) == stamp
    except OSError:
        return False


@contextmanager
def watched(located: Located, list_again: Callable[[], Sequence[PurePosixPath]] | None = None) -> Iterator[Located]:
    """Raises at the end if anything changed. A file whose stamp cannot be trusted is hashed before and after."""
    with reading(located.name):
        stamps = [_stamp(file.path) for file in located.files]
    trusted = list(map(_shows_every_write, stamps))
    files = [
        file if is_trusted else replace(file, known_digest=file.digest())
        for file, is_trusted in zip(located.files, trusted, strict=True)
    ]

    def check() -> None:
        for file, stamp in zip(files, stamps, strict=True):
            if not _is_unchanged(file, stamp):
                raise changed(file.name) from None
        if list_again and list(list_again()) != [file.relative for file in files]:
            raise changed(located.name) from None

    try:
        yield replace(located, files=files)
    except BaseException as failure:
        located.abandoned.set()
        if isinstance(failure, Exception):
            check()  # half of a new version looks like a damaged file
        raise
    check()
