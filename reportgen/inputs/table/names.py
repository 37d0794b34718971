"""Column names, compared as people spell them."""

import re
import unicodedata
from functools import lru_cache

# pandas' index and R's row names.
_UNNAMED = re.compile(r"|unnamed: ?0|__index_level_0__", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """`Y True`, `y_true` and `yTrue` are one name."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff")


def is_unnamed(name: str) -> bool:
    return _UNNAMED.fullmatch(name) is not None
