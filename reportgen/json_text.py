"""Parsing JSON that someone else wrote, within stated limits."""

import json
from itertools import accumulate
from typing import Any

from reportgen import limits
from reportgen.errors import ReportError

_ALL_BUT_BRACKETS_AND_QUOTES = bytes(set(range(256)) - set(b'[]{}"'))
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_LONGEST_INTEGER = 300  # digits; a longer one is no float


def _depth(text: str) -> int:
    data = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    skeleton = data.translate(None, _ALL_BUT_BRACKETS_AND_QUOTES).replace(b'""', b"")
    outside_strings = b"".join(skeleton.split(b'"')[::2])
    return max(accumulate(map(_STEPS.__getitem__, outside_strings)), default=0)


def is_too_deep(text: str) -> bool:
    opened = text.count("[") + text.count("{")
    return opened > limits.NESTING and _depth(text) > limits.NESTING


def too_deep(place: str) -> ReportError:
    return ReportError(f"{place} is nested over {limits.NESTING} levels deep, which is the limit. Flatten it.")


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _LONGEST_INTEGER else digits


def parse_json(text: str) -> Any:
    """An integer too long for Python to convert stays text. Check the depth first."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        return json.loads(text, parse_int=_integer)


def encodable(text: str) -> str:
    """JSON can hold half of an emoji, which UTF-8 cannot. It is spelt out, as in the file."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
