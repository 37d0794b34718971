"""Inputs on this machine: a file, a folder of parts, a glob, standard input or a pipe."""

import glob
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory

from reportgen.errors import ReportError
from reportgen.inputs.formats import folders
from reportgen.inputs.formats.kinds import suffix_by_content, uncompressed_name
from reportgen.inputs.formats.streams import reading
from reportgen.inputs.locations import patterns
from reportgen.inputs.locations.located import File, Located, no_data_files
from reportgen.inputs.locations.watching import watched
from reportgen.outputs import refuse_printing_into
from reportgen.wording import printable

STANDARD_INPUT = "-"


def is_pattern(path: Path) -> bool:
    """A file with such a name comes first."""
    return patterns.has_wildcard(str(path)) and not os.path.lexists(path)


def is_stream(path: Path) -> bool:
    return str(path) == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir())


def folder_name(folder: Path) -> str:
    return folder.resolve().name if folder.name in ("", "..") else folder.name


def scratch_folder(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)))


def split_pattern(path: Path) -> tuple[Path, str]:
    """A folder that exists is meant as it is spelt, even with brackets in its name."""
    existing = next(folder for folder in path.parents if folder.is_dir() or folder == folder.parent)
    further, pattern = patterns.split(path.relative_to(existing))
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
    return patterns.parts_among(names)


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
        raise patterns.nothing_matches(printable(given))
    name, stem = PurePosixPath(folder.name, pattern), patterns.stem(pattern) or folder_name(folder)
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
