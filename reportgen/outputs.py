"""Writing files so that nothing is lost: atomically, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from reportgen.errors import ReportError

STAGED_SUFFIX = ".reportgen-part"
_READABLE_AS_DATA = (".csv", ".json")


def check_target(target: Path, inputs: Iterable[Path]) -> None:
    """Refuse a hopeless or harmful output before any work is done."""
    if not target.parent.is_dir():
        raise ReportError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")
    if target.exists() and not target.is_file():
        raise ReportError(f"Cannot write {target}: it is a folder or a device. Name a file.")
    for source in inputs:
        if target.exists() and source.exists() and target.samefile(source):
            raise ReportError(f"Cannot write {target}: it is an input of this report. Choose another name.")
        inside = source.is_dir() and target.resolve().is_relative_to(source.resolve())
        if inside and target.suffix.lower() in _READABLE_AS_DATA:
            raise ReportError(
                f"Cannot write {target}: it would be read as part of the input {source}. Choose another folder."
            )


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Stage every file before replacing any, so that a failure leaves earlier reports whole."""
    staged: dict[Path, Path] = {}
    try:
        for target, content in contents.items():
            staged[target] = target.resolve().with_name(f".{secrets.token_hex(8)}{STAGED_SUFFIX}")
            with staged[target].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                staged[target].chmod(target.stat().st_mode)
        for target, part in staged.items():
            part.replace(target.resolve())
    except OSError as error:
        raise ReportError(f"Cannot write {target}: {error.strerror}. Choose another place.") from None
    finally:
        for part in staged.values():
            if os.path.lexists(part):
                part.unlink()
