"""Column names, compared as people spell them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# pandas' index and R's row names.
_UNNAMED = re.compile(r"|unnamed: ?0|__index_level_0__", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\dA-Z_]+|[A-Z]|\d+")


class ColumnRef(NamedTuple):
    """A column of the prediction file, or of the truth file. Both may have one of the same name."""

    name: str
    in_truth_file: bool = False


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """`Y True`, `y_true` and `yTrue` are one name."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded


def name_keys(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> tuple[str, ...]:
    """`PatientID` is patient and id; `prob_class1` is prob, class and 1."""
    return tuple(word.casefold() for word in _WORD.findall(unicodedata.normalize("NFKC", name)))


def word_spans(name: str) -> list[tuple[int, int]]:
    """Where each word of a name starts and ends."""
    return [word.span() for word in _WORD.finditer(name)]


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff")


def is_unnamed(name: str) -> bool:
    return _UNNAMED.fullmatch(name) is not None
