"""Telling a name for codes, such as store_no, from one for a quantity, such as store_size."""

import re

from reportgen.inputs.table.names import words_of

_CODE = "id|ids|code|codes|cd|no|nr|nbr|num|number|key|identifier"
_KNOWN_CODE = "zip|zipcode|postcode|postal|plz|fips|naics|sic|nace|icd|drg|cpt|mcc|npi|sku"
# Things that are numbered, and not measured.
_THING = (
    "site|store|shop|branch|hospital|clinic|ward|centre|center|facility|provider|doctor|physician|school|office|"
    "department|dept|team|plant|warehouse|station|machine|device|scanner|sensor|camera|region|district|county|state|"
    "province|country|city|municipality|zone|tract|location|merchant|vendor|supplier|dealer|agent|product|category|"
    "segment|cluster|group|batch|patient|customer|client|user|account|subject|speaker|annotator|rater"
)
# With one of these before it, the last word is what was counted or measured: time_on_site, lines_of_code.
_MEASURING = {
    *("n", "num", "number", "count", "total", "sum", "mean", "avg", "max", "min", "pct", "share"),
    *("per", "of", "in", "on", "at", "to", "from", "since", "by"),
    *("days", "hours", "minutes", "years", "time", "age", "distance", "dist", "price", "cost", "sales", "size"),
}
_RUN_TOGETHER = re.compile(rf"(?:{_THING}|{_KNOWN_CODE})(?:{_CODE})")


def _naming_words(name: str) -> list[str]:
    return [word for word in words_of(name) if not word.isdigit()]


def has_code_word(name: str) -> bool:
    """Whether the name says so outright."""
    words = _naming_words(name)
    if not words:
        return False
    if words[0] == "id" or words[-1] == "id" or _RUN_TOGETHER.fullmatch(words[-1]):
        return True
    if len(words) == 1 and words[0] in ("num", "number"):
        return False
    return re.fullmatch(f"{_CODE}|{_KNOWN_CODE}", words[-1]) is not None and _MEASURING.isdisjoint(words[:-1])


def names_codes(name: str) -> bool:
    words = _naming_words(name)
    names_a_thing = bool(words) and re.fullmatch(_THING, words[-1]) is not None and _MEASURING.isdisjoint(words[:-1])
    return names_a_thing or has_code_word(name)
