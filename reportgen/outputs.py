"""Writing files so that nothing is lost: atomically, and never over an input."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Self

from reportgen.errors import ReportError

STAGED_SUFFIX = ".reportgen-part"
READABLE_AS_DATA = (".csv", ".json", ".parquet")
_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def _is_same_file(first: Path | int, second: Path | int) -> bool:
    """By any name or link. A number is a file descriptor."""
    try:
        status = os.stat(first)  # noqa: PTH116
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(second))  # noqa: PTH116
    except OSError:
        return False


def overwrites_input(target: Path) -> ReportError:
    return ReportError(f"Cannot write {target}: it is an input of this report. Choose another name.")


def check_target(target: Path, inputs: Iterable[Path]) -> None:
    """Refuse a hopeless or harmful output before any work is done."""
    if not target.parent.is_dir():
        raise ReportError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")
    if target.exists() and not target.is_file():
        raise ReportError(f"Cannot write {target}: it is a folder or a device. Name a file.")
    for source in inputs:
        if _is_same_file(target, _STANDARD_INPUT if str(source) == "-" else source):
            raise overwrites_input(target)
        inside = source.is_dir() and target.resolve().is_relative_to(source.resolve())
        if inside and target.suffix.lower() in READABLE_AS_DATA:
            raise ReportError(
                f"Cannot write {target}: it would be read as part of the input {source}. Choose another folder."
            )


def refuse_printing_into(inputs: Mapping[str, Path | int]) -> None:
    """After `> FILE` the shell has emptied it already, but after `>> FILE` there is still something to save."""
    for name, source in inputs.items():
        if not _is_same_file(_STANDARD_OUTPUT, source):
            continue
        is_empty = os.fstat(_STANDARD_OUTPUT).st_size == 0
        harm = "The shell's > emptied it before reportgen began." if is_empty else "The summary would damage it."
        raise ReportError(f"{name} is an input, and standard output goes to it too. {harm} Send that elsewhere.")


@contextmanager
def _blaming(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReportError(f"Cannot write {target}: {error.strerror or error}. Choose another place.") from None


class Staging:
    """Files written beside their targets, which they replace only when all is done and nothing has failed."""

    def __init__(self) -> None:
        self._staged: dict[Path, Path] = {}

    @contextmanager
    def open(self, target: Path) -> Iterator[IO[bytes]]:
        with _blaming(target):
            part = self._staged[target] = target.resolve().with_name(f".{secrets.token_hex(8)}{STAGED_SUFFIX}")
            with part.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                part.chmod(target.stat().st_mode)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            for target, part in self._staged.items() if failure is None else ():
                with _blaming(target):
                    part.replace(target.resolve())
        finally:
            for part in self._staged.values():
                if os.path.lexists(part):
                    part.unlink()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """A failure leaves earlier reports whole."""
    with Staging() as staging:
        for target, content in contents.items():
            with staging.open(target) as file:
                file.write(content)
