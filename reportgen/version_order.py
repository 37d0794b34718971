"""The order of names that hold versions, such as releases and swept parameters."""

import math
import re
from collections.abc import Collection

_STAGES = {"dev": 0, "snapshot": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2, "pre": 3, "preview": 3, "rc": 3}
_PIECE = re.compile(r"(?:(?<![^\W\d_])v)?(?P<numbers>[0-9]+(?:\.[0-9]+)*)|(?P<word>[^\W\d_]+)")
_NAMES_VERSIONS = re.compile(r"(?i)(.*[\W_])?(v|ver|rev|tag)|.*(version|release|revision)s?")
_DOTTED = re.compile(r"[0-9]+\.([0-9]+)(.*)")
# What may follow a version, earliest first: 2.0rc1, 2.0, 2.0-hotfix, 2.0-1.
_PRERELEASE, _END, _WORD, _NUMBERS = range(4)

Piece = tuple[int, tuple[int, ...], str]


def _numbers(dotted: str) -> tuple[int, ...]:
    numbers = [int(digits[:100]) for digits in dotted.split(".")]
    while numbers and numbers[-1] == 0:  # 2.0 is 2
        numbers.pop()
    return tuple(numbers)


def version_key(name: str) -> tuple[list[Piece], str]:
    """A sort key that puts v1.9 before v1.10, and 2.0rc1 before 2.0. Other text sorts by the alphabet."""
    pieces: list[Piece] = []
    for found in _PIECE.finditer(name.casefold()):
        follows_version = bool(pieces) and pieces[-1][0] == _NUMBERS
        if found["numbers"]:
            pieces.append((_NUMBERS, _numbers(found["numbers"]), ""))
        elif follows_version and found["word"] in _STAGES:
            pieces.append((_PRERELEASE, (_STAGES[found["word"]],), ""))
        else:
            pieces.append((_WORD, (), found["word"]))
    return [*pieces, (_END, (), "")], name


def _number(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _are_versions(parameter: str, values: Collection[str]) -> bool:
    """1.10 is a version beside 1.9 or 1.1, and a number beside 1.05 or 1.25."""
    dotted = [found for value in values if (found := _DOTTED.fullmatch(value))]
    if _NAMES_VERSIONS.fullmatch(parameter):
        return bool(dotted)
    if any(_number(found[0]) is None for found in dotted):
        return True  # 1.2.3 or 2.0rc1
    minors = [found[1] for found in dotted if not found[2]]
    is_padded = any(minor.endswith("0") and minor != "0" for minor in minors)
    is_fraction = any(minor.startswith("0") and minor != "0" for minor in minors)
    return is_padded and not is_fraction and len(set(map(len, minors))) > 1


def in_order(parameter: str, values: Collection[str]) -> tuple[list[str], list[float] | None]:
    """A parameter's values from first to last, and their places on an axis if they are all numbers."""
    by_version = sorted(values, key=version_key)
    if _are_versions(parameter, values):
        return by_version, None
    numbers = {value: number for value in by_version if (number := _number(value)) is not None}
    ordered = [*sorted(numbers, key=numbers.__getitem__), *(value for value in by_version if value not in numbers)]
    is_numeric = len(set(numbers.values())) == len(values)
    return ordered, sorted(numbers.values()) if is_numeric else None
