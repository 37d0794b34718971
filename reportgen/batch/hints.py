"""Noticing that a plain batch holds several data sets, and giving the command that would keep them apart."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reportgen.addresses import Location, shown
from reportgen.batch.candidates import Candidate
from reportgen.batch.discovery import DATASET, MODEL, REPEAT, has_fields, values_in
from reportgen.batch.ranking import Outcome
from reportgen.errors import ReportError
from reportgen.options import PATH_OPTIONS
from reportgen.read.commands import command, flags_of
from reportgen.settings import BatchOptions
from reportgen.wording import listing, quote, typed

_NAMES_A_RUN = re.compile(r"(?i)(seed|run|rep|repeat|trial)[-_=]?\d+")
_SEPARATORS = ("__", "_", "-", ".")


def _as_typed(location: Location) -> str:
    """An index may be published, so it names no folder above the working one that the user's command need not."""
    if not isinstance(location, Path):
        return shown(location)
    if location.is_absolute() and location.is_relative_to(Path.cwd()):
        return location.relative_to(Path.cwd()).as_posix()
    return location.as_posix()


def _command(paths: Sequence[str], options: BatchOptions, *more: str) -> str:
    given = options.model_dump(exclude_defaults=True, exclude={"card", "limits", "scheduler", "jobs", "output"})
    given |= {name: _as_typed(getattr(options, name)) for name in given if name in PATH_OPTIONS}
    output = [typed("-o", _as_typed(folder)) for folder in options.output]
    return command("batch", paths, [*more, *flags_of(given), *output])


def _shapes(paths: Sequence[str]) -> Iterator[str]:
    """Patterns with a numbered field for each step that varies, or for each half of the file's name."""
    steps = [path.split("/") for path in paths]
    if len(set(map(len, steps))) > 1:
        return
    *folders, names = zip(*steps, strict=True)
    start = "".join(f"{same[0]}/" if len(set(same)) == 1 else f"{{step{n}}}/" for n, same in enumerate(folders))
    if len(set(names)) == 1:
        yield start + names[0]
        return
    ending = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071  (letters are meant)
    suffix = ending[ending.index(".") :] if "." in ending else ""
    yield f"{start}{{name}}{suffix}"
    yield from (f"{start}{{first}}{separator}{{second}}{suffix}" for separator in _SEPARATORS)


def _pattern_for(paths: Sequence[str], rows: Sequence[str]) -> str | None:
    """A pattern in which one field says which rows a file holds."""
    for shape in _shapes(paths):
        try:
            found = [values for values in values_in(shape, paths, []) if values]
        except ReportError:
            continue
        if len(found) < len(paths):
            continue
        columns = {name: [values[name] for values in found] for name in found[0]}
        telling = [
            name
            for name, values in columns.items()
            if len(set(zip(values, rows, strict=True))) == len(set(values)) < len(paths)
        ]
        repeats = [name for name, values in columns.items() if all(map(_NAMES_A_RUN.fullmatch, values))]
        if not telling:
            continue
        roles = dict.fromkeys(repeats[:1], REPEAT) | {telling[0]: DATASET}
        roles |= dict.fromkeys([name for name in columns if name not in roles][:1], MODEL)
        for name, role in roles.items():
            shape = shape.replace(f"{{{name}}}", f"{{{role}}}")
        return shape
    return None


def _on_several_sets_of_rows(found: Sequence[tuple[Candidate, Outcome]], options: BatchOptions) -> Iterator[str]:
    rows = [outcome.fingerprint for _, outcome in found]
    sets = Counter(rows)
    if len(sets) == 1:
        return
    start = f"These files hold {len(sets):,} different sets of rows, and only the commonest is ranked."
    pattern = _pattern_for([_as_typed(candidate.location) for candidate, _ in found], rows)
    if pattern and not options.manifest:
        yield f"{start} To compare the models over all these data sets, run: {_command([pattern], options)}"
    elif sum(times > 1 for times in sets.values()) > 1:
        yield (
            f"{start} If they are data sets, list each file's path, name and dataset in a table, and run: "
            f"{_command([], options.having(manifest=options.manifest or Path('manifest.csv')))}"
        )


def hints(
    paths: Sequence[str], candidates: Sequence[Candidate], outcomes: Mapping[str, Outcome], options: BatchOptions
) -> Iterator[str]:
    """`outcomes` go by the candidates' paths."""
    found = [(candidate, outcomes[candidate.path]) for candidate in candidates if candidate.path in outcomes]
    shares_reference = options.reference and not has_fields(options.reference) and not options.model_column
    if shares_reference and not options.each and len({candidate.label for candidate in candidates}) > 1:
        yield (
            "Every model is set against the same reference, though only one model can have scored it. "
            "To give each its own, use --reference 'development/{model}.csv'."
        )
    if not found or candidates[0].dataset is not None:
        return
    pooled = next((outcome.pooled for _, outcome in found if outcome.pooled), None)
    if pooled and not options.pool:
        column, names = pooled
        given = [shown(path) if "://" in path else _as_typed(Path(path)) for path in paths]
        yield (
            f"The column {quote(column)} names several data sets ({listing(map(quote, names), 3)}), and these figures "
            f"pool them. To rank on each, run: {_command(given, options, typed('--dataset-column', column))}"
        )
    else:
        yield from _on_several_sets_of_rows(found, options)
