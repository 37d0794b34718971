"""Inputs as files on this machine: their digests, noticing that they change, and keeping outputs off them."""

import glob
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from reportgen.addresses import is_location, location_of
from reportgen.errors import ReportError
from reportgen.outputs import READABLE_AS_DATA, check_target, overwrites_input, refuse_printing_into
from reportgen.read.formats.files import reading, suffix_by_content, uncompressed_name
from reportgen.read.locations import folders
from reportgen.read.locations.folders import glob_stem, has_wildcard, nothing_matches, parts_among, split_glob
from reportgen.records import InputFile
from reportgen.wording import printable


def changed(name: str) -> ReportError:
    return ReportError(
        f"{name} changed while it was being read, so the figures could mix two versions. "
        "Run again once nothing writes to it."
    )


def no_data_files(folder: str) -> ReportError:
    return ReportError(f"The folder {folder} holds no data files. Name a prediction file, or a folder of its parts.")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class File:
    path: Path  # absolute: the file itself, or a copy
    relative: PurePosixPath  # within its input
    name: str  # for messages
    address: str | None = field(default=None, repr=False)  # for another machine; it may hold a secret
    known_digest: str | None = None

    def digest(self) -> str:
        with reading(self.name):
            return self.known_digest or file_digest(self.path)


@dataclass
class _Flag:
    """Unlike a thread's Event, it can be sent to a worker."""

    is_set: bool = False


@dataclass(frozen=True)
class Located:
    name: str
    stem: str
    given: str  # as the user would type it, without any secret
    files: Sequence[File]
    has_parts: bool = False  # a folder or a glob, even of one file
    address: str | None = None  # if it is not on this machine, without any secret
    commit: str | None = None  # if it was read from git
    # Set when the run has failed, which should not then wait for a large folder's digest.
    abandoned: _Flag = field(default_factory=_Flag)

    def _digest(self) -> str:
        """That of parts is the digest of their `sha256sum` listing."""
        if not self.has_parts:
            return self.files[0].digest()
        listing = hashlib.sha256()
        for file in self.files:
            if self.abandoned.is_set:
                raise InterruptedError
            listing.update(os.fsencode(f"{file.digest()}  {file.relative}\n"))
        return listing.hexdigest()

    def record(self, role: Any) -> InputFile:
        with reading(self.name):
            size = sum(file.path.stat().st_size for file in self.files)
        return InputFile(
            role=role, name=self.name, size=size, sha256=self._digest(), address=self.address, commit=self.commit
        )


_SECOND = 10**9
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 2 * _SECOND  # of a file system's clock


class Stamp(NamedTuple):
    device: int
    inode: int
    size: int
    modified: int
    touched: int  # the system sets it at every write, and no program can put it back


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _shows_every_write(stamp: Stamp) -> bool:
    """Not within one tick of the last write, and not on Windows, where `touched` is the time of creation."""
    tick = _FINE_TICK if stamp.touched % _SECOND else _COARSE_TICK
    return os.name != "nt" and time.time_ns() - stamp.touched > tick


def _is_unchanged(file: File, stamp: Stamp) -> bool:
    try:
        same_bytes = file.known_digest is None or file_digest(file.path) == file.known_digest
        return same_bytes and stamp_of(file.path) == stamp
    except OSError:
        return False


@contextmanager
def watched(located: Located, list_again: Callable[[], Sequence[PurePosixPath]] | None = None) -> Iterator[Located]:
    """Raises at the end if anything changed. A file whose stamp cannot be trusted is hashed before and after."""
    with reading(located.name):
        stamps = [stamp_of(file.path) for file in located.files]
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
        located.abandoned.is_set = True
        if isinstance(failure, Exception):
            check()  # half of a new version looks like a damaged file
        raise
    check()


STANDARD_INPUT = "-"


def is_pattern(path: Path) -> bool:
    """A file with such a name comes first."""
    return has_wildcard(str(path)) and not os.path.lexists(path)


def is_stream(path: Path) -> bool:
    return str(path) == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir())


def folder_name(folder: Path) -> str:
    return folder.resolve().name if folder.name in ("", "..") else folder.name


def scratch_folder(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)))


def split_pattern(path: Path) -> tuple[Path, str]:
    """A folder that exists is meant as it is spelt, even with brackets in its name."""
    existing = next(folder for folder in path.parents if folder.is_dir() or folder == folder.parent)
    further, pattern = split_glob(path.relative_to(existing))
    return existing / further, pattern


def _parts_in(folder: Path) -> list[PurePosixPath]:
    return folders.data_names(folders.names_in(folder))


def _parts_matching(folder: Path, pattern: str) -> list[PurePosixPath]:
    names: list[PurePath] = []
    for match in map(Path, glob.iglob(pattern, root_dir=folder, recursive=True)):  # noqa: PTH207  (as in a shell)
        if (folder / match).is_file():
            names.append(match)
        else:
            names += [match / name for name in _parts_in(folder / match)]
    return parts_among(names)


def parts_of(path: Path) -> list[Path]:
    """Of a folder or a glob."""
    if is_pattern(path):
        folder, pattern = split_pattern(path)
        return [folder / name for name in _parts_matching(folder, pattern)]
    return [path / name for name in _parts_in(path)] if path.is_dir() else []


def _files(folder: Path, names: list[PurePosixPath], prefix: str = "") -> list[File]:
    folders.refuse_logged_tables(folder, names)
    return [File(folder / name, name, printable(f"{prefix}{name}")) for name in names]


def _watch(located: Located, cleanup: ExitStack, parts: Callable[[], list[PurePosixPath]] | None = None) -> Located:
    refuse_printing_into({file.name: file.path for file in located.files})
    return cleanup.enter_context(watched(located, parts))


def _folder(folder: Path, given: str, cleanup: ExitStack) -> Located:
    name, parts = printable(folder_name(folder)), partial(_parts_in, folder.absolute())
    files = _files(folder.absolute(), parts(), f"{name}/")
    if not files:
        raise no_data_files(printable(given))
    return _watch(Located(name, name, given, files, has_parts=True), cleanup, parts)


def _glob(path: Path, given: str, cleanup: ExitStack) -> Located:
    folder, pattern = split_pattern(path)
    parts = partial(_parts_matching, folder.absolute(), pattern)
    files = _files(folder.absolute(), parts())
    if not files:
        raise nothing_matches(printable(given))
    name, stem = PurePosixPath(folder.name, pattern), glob_stem(pattern) or folder_name(folder)
    return _watch(Located(printable(str(name)), printable(stem), given, files, has_parts=True), cleanup, parts)


def _stream(path: Path, given: str, cleanup: ExitStack) -> Located:
    """A stream can be read only once, so it is copied to a file."""
    is_piped = str(path) == STANDARD_INPUT
    name = "standard input" if is_piped else printable(path.name)
    if is_piped and sys.stdin is None:
        raise ReportError("Standard input is closed. Pipe the predictions into it, or name their file.")
    if is_piped:
        refuse_printing_into({"The file behind standard input": 0})
    copy = scratch_folder(cleanup) / "input"
    with reading(name), copy.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer if is_piped else cleanup.enter_context(path.open("rb")), file)
    copy = copy.rename(copy.with_suffix(suffix_by_content(copy, name)))
    stem = "stdin" if is_piped else printable(uncompressed_name(path).stem)
    return Located(name, stem, given, [File(copy, PurePosixPath(copy.name), name)])


def locate(path: Path, given: str, cleanup: ExitStack) -> Located:
    if is_stream(path):
        return _stream(path, given, cleanup)
    if is_pattern(path):
        return _glob(path, given, cleanup)
    if not path.exists():
        raise ReportError(f"There is no file {path}. Check the path.")
    if path.is_dir():
        return _folder(path, given, cleanup)
    name, stem = printable(path.name), printable(uncompressed_name(path).stem)
    return _watch(Located(name, stem, given, [File(path.absolute(), PurePosixPath(path.name), name)]), cleanup)


def _would_match(target: Path, pattern: Path) -> bool:
    from fsspec.utils import glob_translate

    folder, within = split_pattern(pattern)
    place, top = target.absolute().parent.resolve() / target.name, folder.resolve()
    if target.suffix.lower() not in READABLE_AS_DATA or not place.is_relative_to(top):
        return False
    name = place.relative_to(top)
    return any(re.match(glob_translate(within), each.as_posix()) for each in (name, *name.parents[:-1]))


def _paths_among(given: Iterable[Any]) -> list[Path]:
    locations = (location_of(each) for each in given if is_location(each))
    paths = (each for each in locations if isinstance(each, Path))
    return [path if str(path) == STANDARD_INPUT else path.absolute() for path in paths]


@dataclass(frozen=True)
class Guard:
    paths: Sequence[Path]  # files, folders and globs
    piped_roles: Sequence[str]
    piped: Sequence[InputFile] = ()  # in `cat FILE | reportgen build - -o FILE`, only the bytes tell

    @classmethod
    def of(cls, inputs: Mapping[str, Any], others: Iterable[Any]) -> Self:
        """`inputs` are by role. Whatever is no path is passed over."""
        piped = [role for role, given in inputs.items() if any(map(is_stream, _paths_among([given])))]
        return cls(_paths_among([*inputs.values(), *others]), piped)

    def knowing(self, records: Iterable[InputFile]) -> Self:
        return replace(self, piped=[record for record in records if record.role in self.piped_roles])

    def check(self, targets: Iterable[Path]) -> None:
        for target in targets:
            self._check(target)

    def _check(self, target: Path) -> None:
        check_target(target, self.paths)
        for path in self.paths:
            if is_pattern(path) and _would_match(target, path):
                raise ReportError(
                    f"Cannot write {target}: it would be read as part of the input {path}. Choose another name."
                )
        if not target.exists():
            return
        # A part may be a link to the target, or the target a link to a part.
        check_target(target, [part for path in self.paths for part in parts_of(path)])
        for file in self.piped:
            if target.stat().st_size == file.size and file_digest(target) == file.sha256:
                raise overwrites_input(target)
