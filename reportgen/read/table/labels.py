"""When two spellings are one class. docs/inputs.md states the rules."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from reportgen import limits

_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]\d{1,3}|(?<=\.\d)[eE]\d)?", re.ASCII)
_ALIASES = {"true": "1", "false": "0", "yes": "yes", "no": "no"}
MISSING_WORDS = frozenset({"na", "nan", "null", "none", "n/a", "#n/a", "<na>", "?"})
# Each positive class that needs no saying, and its usual opposite.
OBVIOUS = {"1": "0", "yes": "no", "positive": "negative", "pos": "neg"}


def tidy(spelling: str) -> str:
    text = unicodedata.normalize("NFC", spelling).strip()
    while len(text) > 1 and text[0] + text[-1] in ("''", '""', "‘’", "“”"):
        text = text[1:-1].strip()
    return text


def as_number(text: str) -> Decimal | None:
    """The value of a label that is a number and not a code such as 01."""
    if len(text) > limits.LABEL_CHARACTERS:
        return None
    text = re.sub(r"^(-?\d+),(0|00|0{4,})$", r"\1.\2", unicodedata.normalize("NFKC", text).replace("−", "-"))
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def written(spelling: str) -> str:
    """A label as reports show it: 1.0 and 1.000e+00 are 1."""
    text = tidy(spelling)
    value = as_number(text)
    return str(int(value)) if value is not None and value == value.to_integral_value() else text


def label_key(spelling: str) -> str:
    text = written(spelling)
    return _ALIASES.get(text.casefold(), text)


def by_key(spellings: Counter[str]) -> Counter[str]:
    keys: Counter[str] = Counter()
    for spelling, times in spellings.items():
        keys[label_key(spelling)] += times
    return keys


def is_coded(key: str) -> bool:
    """Whether a label is a number or a boolean, and not a name."""
    return key in ("yes", "no") or key.isdigit() or as_number(key) is not None


def are_names(spellings: Iterable[str]) -> bool:
    """Among names, NA and None are classes. Among numbers and booleans they are missing."""
    return any(key and not is_coded(key) and key.casefold() not in MISSING_WORDS for key in map(label_key, spellings))


def is_fraction(key: str) -> bool:
    value = as_number(key.replace(",", "."))
    return value is not None and value != value.to_integral_value()


def loose_key(key: str) -> str:
    """A label without its case and punctuation. Signs that carry meaning, as in A+, B- and >50K, stay."""
    if (value := as_number(key)) is not None:
        return f"={value.normalize()}"
    text = unicodedata.normalize("NFKC", key).casefold()
    kept = re.sub(r"(?<=\d)([-./,:_])(?=\d)|(^-|-$|[#%*])|[-_.,;:!?'\"/()\[\]\s‐-―‘’“”]", r"\1\2", text)
    return kept or text


def natural_order(label: str) -> tuple[bool, Decimal, list[str | int], str]:
    """Numbers by value, then names with their digits in order: class2 before class10."""
    value = as_number(label_key(label))
    pieces = [int(p) if index % 2 else p for index, p in enumerate(re.split(r"(\d{1,18})", label.casefold()))]
    return value is None, value or Decimal(0), pieces, label


def match_keys(own: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Match each of `own` to one of `known`: exactly, or loosely where each side uses one spelling throughout."""
    own_keys, known_keys = set(own), set(known)
    matches = {key: key for key in own_keys & known_keys}
    if own_keys <= known_keys:
        return matches
    theirs, ours = _by_loose_key(known_keys), _by_loose_key(own_keys)
    for loose, keys in ours.items():
        if len(keys) == 1 and len(theirs.get(loose, ())) == 1:
            matches[keys[0]] = theirs[loose][0]
    return matches


def _by_loose_key(keys: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key in sorted(keys):
        groups[loose_key(key)].append(key)
    return groups


def lookalikes(labels: Iterable[str]) -> list[list[str]]:
    names = (label for label in labels if as_number(label) is None)
    return [group for group in _by_loose_key(names).values() if len(group) > 1]


@dataclass
class Vocabulary:
    """The classes met so far, by key, each with the spelling that reports show."""

    shown: dict[str, str]

    def add(self, spellings: Counter[str]) -> dict[str, str]:
        """Take in one column's labels, and give the class of each spelling."""
        keys = {spelling: label_key(spelling) for spelling in sorted(spellings, key=lambda s: (-spellings[s], s))}
        matches = match_keys(keys.values(), self.shown)
        for spelling, key in keys.items():
            if key not in matches:
                self.shown.setdefault(key, written(spelling))
        return {spelling: matches.get(key, key) for spelling, key in keys.items()}

    def find(self, spelling: str) -> str | None:
        key = label_key(spelling)
        return match_keys([key], self.shown).get(key)


def without_prefix(spelling: str, pattern: str | None) -> str:
    return re.sub(f"^{pattern}", "", tidy(spelling)) if pattern else spelling
