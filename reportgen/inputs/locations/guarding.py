"""Keeping outputs off the inputs, where a look at their paths alone would not."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from reportgen.addresses import is_location, location_of
from reportgen.errors import ReportError
from reportgen.inputs.locations import local
from reportgen.inputs.locations.located import file_digest
from reportgen.outputs import READABLE_AS_DATA, check_target, overwrites_input
from reportgen.report.records import InputFile


def _would_match(target: Path, pattern: Path) -> bool:
    from fsspec.utils import glob_translate

    folder, within = local.split_pattern(pattern)
    place, top = target.absolute().parent.resolve() / target.name, folder.resolve()
    if target.suffix.lower() not in READABLE_AS_DATA or not place.is_relative_to(top):
        return False
    name = place.relative_to(top)
    return any(re.match(glob_translate(within), each.as_posix()) for each in (name, *name.parents[:-1]))


def _paths_among(given: Iterable[Any]) -> list[Path]:
    locations = (location_of(each) for each in given if is_location(each))
    paths = (each for each in locations if isinstance(each, Path))
    return [path if str(path) == local.STANDARD_INPUT else path.absolute() for path in paths]


@dataclass(frozen=True)
class Guard:
    paths: Sequence[Path]  # files, folders and globs
    piped_roles: Sequence[str]
    piped: Sequence[InputFile] = ()  # in `cat FILE | reportgen build - -o FILE`, only the bytes tell

    @classmethod
    def of(cls, inputs: Mapping[str, Any], others: Iterable[Any]) -> Self:
        """`inputs` are by role. Whatever is no path is passed over."""
        piped = [role for role, given in inputs.items() if any(map(local.is_stream, _paths_among([given])))]
        return cls(_paths_among([*inputs.values(), *others]), piped)

    def knowing(self, records: Iterable[InputFile]) -> Self:
        return replace(self, piped=[record for record in records if record.role in self.piped_roles])

    def check(self, targets: Iterable[Path]) -> None:
        for target in targets:
            self._check(target)

    def _check(self, target: Path) -> None:
        check_target(target, self.paths)
        for path in self.paths:
            if local.is_pattern(path) and _would_match(target, path):
                raise ReportError(
                    f"Cannot write {target}: it would be read as part of the input {path}. Choose another name."
                )
        if not target.exists():
            return
        # A part may be a link to the target, or the target a link to a part.
        check_target(target, [part for path in self.paths for part in local.parts_of(path)])
        for file in self.piped:
            if target.stat().st_size == file.size and file_digest(target) == file.sha256:
                raise overwrites_input(target)
