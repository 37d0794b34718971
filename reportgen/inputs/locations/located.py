"""An input as files on this machine, and its digest."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from threading import Event
from typing import Any

from reportgen.errors import ReportError
from reportgen.inputs.formats.streams import reading
from reportgen.report.records import InputFile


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
    abandoned: Event = field(default_factory=Event)

    def _digest(self) -> str:
        """That of parts is the digest of their `sha256sum` listing."""
        if not self.has_parts:
            return self.files[0].digest()
        listing = hashlib.sha256()
        for file in self.files:
            if self.abandoned.is_set():
                raise InterruptedError
            listing.update(os.fsencode(f"{file.digest()}  {file.relative}\n"))
        return listing.hexdigest()

    def record(self, role: Any) -> InputFile:
        with reading(self.name):
            size = sum(file.path.stat().st_size for file in self.files)
        return InputFile(
            role=role, name=self.name, size=size, sha256=self._digest(), address=self.address, commit=self.commit
        )
