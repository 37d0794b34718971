"""The order of names that hold versions, such as releases and swept parameters."""

import re

_STAGES = {"dev": 0, "snapshot": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2, "pre": 3, "preview": 3, "rc": 3}
_PIECE = re.compile(r"(?:(?<![^\W\d_])v)?(?P<numbers>[0-9]+(?:\.[0-9]+)*)|(?P<word>[^\W\d_]+)")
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
