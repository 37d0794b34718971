"""The tables that a batch's arguments name, here or in a store, and the names that their paths give them."""

import glob
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from reportgen.addresses import Location, location_of, shown
from reportgen.batch.recognition import is_batch_output
from reportgen.errors import ReportError
from reportgen.inputs.formats.folders import is_one_table, tables_in
from reportgen.inputs.locations import STANDARD_INPUT, stem, tables_at
from reportgen.inputs.locations.local import is_pattern
from reportgen.wording import counted, listing

Place = TypeVar("Place", Location, Location | None)


def absolute(location: Place) -> Place:
    """Workers may have another working folder."""
    return location.absolute() if isinstance(location, Path) else location


def identity(location: Location) -> Location:
    """Equal for two spellings of one file."""
    return location.resolve() if isinstance(location, Path) else location


def steps_of(location: Location) -> PurePath:
    """A whole path that holds no secret."""
    return location.absolute() if isinstance(location, Path) else PurePosixPath(shown(location))


def is_inside(location: Location, output: Path) -> bool:
    return isinstance(location, Path) and location.resolve().is_relative_to(output.resolve())


def check_outside(inputs: Iterable[Location | None], output: Path) -> None:
    for location in inputs:
        if location is not None and is_inside(location, output):
            raise ReportError(
                f"{location} is in the output folder, which is never read. Write the batch to another folder."
            )


def without_output(found: Iterable[Location], output: Path, notes: list[str]) -> list[Location]:
    """What a search found, less this batch's folder and other batches' documents. `notes` says what was left out."""
    kept, in_output, of_other_batches = [], [], []
    for location in found:
        is_generated = isinstance(location, Path) and is_batch_output(location)
        if is_inside(location, output):
            in_output += [] if is_generated else [location]
        elif is_generated:
            of_other_batches.append(location)
        else:
            kept.append(location)
    reasons = {"in the output folder, which is never read": in_output, "that another batch wrote": of_other_batches}
    for reason, left_out in reasons.items():
        if left_out:
            notes.append(f"Left out {counted(len(left_out), 'file')} {reason}: {listing(labels_of(left_out), 3)}.")
    return kept


def tables_named(given: str, output: Path, notes: list[str]) -> list[Location]:
    """A file, a folder of parts, or the tables that a folder or a glob holds."""
    if given == STANDARD_INPUT:
        raise ReportError("A batch cannot read standard input. Save it to a file.")
    location = location_of(given)
    if not isinstance(location, Path):
        return list(tables_at(location))
    if is_pattern(location):
        matches = sorted(map(Path, glob.glob(str(location), recursive=True)))  # noqa: PTH207  (it may be absolute)
        if not matches:
            raise ReportError(f"No file matches {given}. Check the pattern.")
    else:
        check_outside([location] if location.exists() else [], output)
        matches = [location]
    tables = [table for match in matches for table in (tables_in(match) if _holds_several(match) else [match])]
    return without_output(tables, output, notes)


def _holds_several(path: Path) -> bool:
    return path.is_dir() and not is_one_table(path)


def unique_endings(paths: Sequence[Sequence[str]]) -> list[str]:
    """As many of each path's last steps as make it unique."""
    depths = [1] * len(paths)
    while True:
        labels = ["/".join(steps[-depth:]) for steps, depth in zip(paths, depths, strict=True)]
        times = Counter(labels)
        deeper = [
            d + (times[label] > 1 and d < len(steps)) for d, label, steps in zip(depths, labels, paths, strict=True)
        ]
        if deeper == depths:
            return labels
        depths = deeper


def labels_of(locations: Sequence[Location]) -> list[str]:
    """Each file's stem, with as much of its path as makes it unique."""
    paths, stems = list(map(steps_of, locations)), list(map(stem, locations))
    twins = Counter((path.parent, name) for path, name in zip(paths, stems, strict=True))
    return unique_endings(
        [
            (*path.parent.parts[1:], name if twins[path.parent, name] == 1 else path.name)
            for path, name in zip(paths, stems, strict=True)
        ]
    )
