"""Paths with names in braces, such as runs/{model}/{dataset}.csv."""

import glob
import math
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from reportgen.addresses import Location, is_address, location_of, shown
from reportgen.batch.candidates import Candidate
from reportgen.batch.files import without_output
from reportgen.errors import ReportError
from reportgen.inputs.locations import matches
from reportgen.ordering import version_key
from reportgen.wording import listing, printable, quote

MODEL, DATASET, REPEAT = "model", "dataset", "repeat"
_FIELD = re.compile(r"\{([^\W\d][\w.-]*)\}")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
_PIECE = re.compile(rf"{_FIELD.pattern}|\*\*/|.", re.DOTALL)

Values = dict[str, str]  # by the names in braces


def has_fields(given: Location) -> bool:
    """A file with such a name comes first."""
    return _FIELD.search(str(given)) is not None and not os.path.lexists(given)


def filled(given: Location | None, candidate: Candidate) -> Location | None:
    """An option's file for this model, as with --truth-file 'truth/{dataset}.csv'."""
    if given is None or not has_fields(given):
        return given
    values = candidate.parameters | {MODEL: candidate.label} | candidate.fields
    if candidate.dataset is not None:
        values[DATASET] = candidate.dataset
    if unknown := [name for name in _FIELD.findall(str(given)) if name not in values]:
        known = listing(f"{{{name}}}" for name in values)
        raise ReportError(f"{shown(given)} holds {{{unknown[0]}}}, and {quote(candidate.label)} has only {known}.")
    return location_of(_FIELD.sub(lambda found: values[found[1]], str(given)))


def _reading(pattern: str, paths: Sequence[str], field: str) -> list[Values | None]:
    """Each path's values, where `field` is the expression for one."""
    names: list[str] = []

    def translated(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return _WILDCARDS.get(piece[0], re.escape(piece[0]))
        if piece[1] in names:
            return f"(?P=field{names.index(piece[1])})"
        names.append(piece[1])
        return f"(?P<field{len(names) - 1}>{field})"

    expression = re.compile(_PIECE.sub(translated, pattern))
    found = map(expression.fullmatch, paths)
    return [each and dict(zip(names, map(printable, each.groups()), strict=True)) for each in found]


def _combinations(reading: Sequence[Values | None]) -> int:
    found = [values for values in reading if values]
    return math.prod(len({values[name] for values in found}) for name in found[0])


def _spelt(values: Mapping[str, str] | None) -> str:
    return listing(f"{name} {quote(value)}" for name, value in (values or {}).items())


def values_in(pattern: str, paths: Sequence[str], notes: list[str]) -> list[Values | None]:
    """{model}_{dataset} can cut random_forest_iid in two ways. The one that fills the matrix better is taken."""
    first, second = (_reading(pattern, paths, field) for field in ("[^/]+", "[^/]+?"))
    if first == second:
        return first
    taken, other = sorted((first, second), key=_combinations)
    place = next(index for index, values in enumerate(taken) if values != other[index])
    name = printable(paths[place].rpartition("/")[2])
    if _combinations(taken) == _combinations(other):
        raise ReportError(
            f"{pattern} can read {name} as {_spelt(taken[place])}, or as {_spelt(other[place])}. "
            "List the files in a --manifest, or put them in folders."
        )
    notes.append(f"Names such as {name} can be cut in several places. It was read as {_spelt(taken[place])}.")
    return taken


def _matching(pattern: str) -> list[Location]:
    wildcards = re.sub(f"(?:{_FIELD.pattern})+", "*", pattern)
    if is_address(pattern):
        return list(matches(wildcards))
    found = glob.glob(wildcards.replace("[", "[[]"), recursive=True)  # noqa: PTH207  (it may be absolute)
    return [Path(path) for path in sorted(found, key=version_key) if Path(path).name != "_SUCCESS"]


def _candidates(found: Mapping[Location, Values]) -> list[Candidate]:
    """A parameter is part of a model's name where {model} alone does not tell the models apart."""
    parameters = {
        location: {name: value for name, value in values.items() if name not in (MODEL, DATASET, REPEAT)}
        for location, values in found.items()
    }
    settings: dict[str | None, set[tuple[str, ...]]] = {}
    for location, values in found.items():
        settings.setdefault(values.get(MODEL), set()).add(tuple(parameters[location].values()))
    candidates = []
    for location, values in found.items():
        model, own = values.get(MODEL), parameters[location]
        words = [] if model is None else [model]
        if model is None or len(settings[model]) > 1:
            words += [f"{name}={value}" for name, value in own.items()]
        label = "_".join(words) or MODEL
        candidates.append(
            Candidate(label, location, values.get(DATASET), values.get(REPEAT), parameters=own, fields=values)
        )
    return candidates


def from_pattern(given: str, output: Path, notes: list[str]) -> list[Candidate]:
    locations = without_output(_matching(str(location_of(given))), output, notes)
    pattern, *paths = (
        place.as_posix() if isinstance(place, Path) else shown(place).rstrip("/")
        for place in (location_of(given), *locations)
    )
    readings = zip(locations, values_in(pattern, paths, notes), strict=True)
    found = {location: values for location, values in readings if values}
    if not found:
        raise ReportError(f"No file matches {shown(given)}. Check the pattern.")
    return _candidates(found)
