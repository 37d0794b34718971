"""Answers that count as wrong and are no class: refusals, blanks and nonsense."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.table.labels import label_key, loose_key, match_keys, tidy
from reportgen.records import StrayAnswer
from reportgen.wording import listing, quote, shorten, typed

MISSING, UNKNOWN = "missing", "unknown"  # the two words of --abstain that are not answers themselves
FREE_TEXT = "If these are answers in free text, give --abstain unknown."
_SHOWN = 10
_SHOWN_CHARACTERS = 100
_COUNTED = 200_000  # different answers; past that the rarer half is forgotten
_PUNCTUATION = 20  # characters by which an answer may be longer than its class


def _loose(spelling: str) -> str:
    return loose_key(label_key(spelling))


def named_values(options: ReadingOptions) -> list[str]:
    return [value for value in options.abstain if value not in (MISSING, UNKNOWN) and tidy(value)]


def takes_missing(options: ReadingOptions) -> bool:
    """An empty answer is no true class, so `unknown` takes it too."""
    return len(named_values(options)) < len(options.abstain)


@dataclass(frozen=True)
class Abstentions:
    """Tells an abstention from an answer."""

    values: frozenset[str]  # as loose keys
    missing: bool
    missing_scores: bool  # labels are made from the scores, so a missing score is a missing answer
    answers: frozenset[str] | None  # with `unknown`: the only spellings that are answers

    def includes(self, spelling: str) -> bool:
        if self.answers is not None:
            return spelling not in self.answers
        return _loose(spelling) in self.values


def abstentions_of(options: ReadingOptions, has_labels: bool, answers: frozenset[str] | None) -> Abstentions:
    labels_from_scores = options.threshold is not None or not has_labels
    missing = takes_missing(options)
    return Abstentions(frozenset(map(_loose, named_values(options))), missing, missing and labels_from_scores, answers)


class ClassLookalikes:
    """Finds the answers that are a class but for case and punctuation."""

    def __init__(self, classes: Iterable[str]) -> None:
        spellings = list(classes)
        self.keys = set(map(_loose, spellings))
        self.longest = max(map(len, spellings), default=0) + _PUNCTUATION

    def among(self, spellings: Iterable[str]) -> set[str]:
        short = (spelling for spelling in spellings if len(spelling.strip()) <= self.longest)
        return {spelling for spelling in short if _loose(spelling) in self.keys}


def spellings_of_classes(candidates: set[str], classes: Iterable[str]) -> frozenset[str]:
    """Those that are classes by the usual rules, so that --abstain makes no answer right that was wrong."""
    matches = match_keys(map(label_key, candidates), map(label_key, classes))
    return frozenset(spelling for spelling in candidates if label_key(spelling) in matches)


def check_no_class(classes: Iterable[str], source: str, options: ReadingOptions) -> None:
    values = {_loose(value): value for value in named_values(options)}
    for label in classes if values else ():
        if _loose(label) in values:
            raise ReportError(
                f"{source}: {quote(tidy(label))} is a class, of the truth, of --classes or of a score column, so it "
                f"cannot also be an abstention. Drop {typed('--abstain', values[_loose(label)])}."
            )


def for_multilabel(source: str) -> ReportError:
    return ReportError(
        f"{source} is multilabel, where predicting no label is an answer like any other. Drop --abstain."
    )


def _by_frequency(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def within_bounds(counts: Counter[str]) -> Counter[str]:
    if len(counts) <= _COUNTED:
        return counts
    return Counter(dict(counts.most_common(_COUNTED // 2)))


def commonest(counts: Counter[str]) -> list[StrayAnswer]:
    found = _by_frequency(counts)[:_SHOWN]
    return [StrayAnswer(label=shorten(answer, _SHOWN_CHARACTERS), rows=rows) for answer, rows in found]


def decision(options: ReadingOptions) -> str:
    if UNKNOWN in options.abstain:
        return "An answer that is no true class counts as wrong, and is no class."
    kinds = [*(["missing"] if takes_missing(options) else []), *map(quote, named_values(options))]
    return f"An answer that is {listing(kinds, last='or')} counts as wrong, and is no class."


def near_misses(counts: Counter[str], classes: Iterable[str]) -> list[str]:
    """A note on abstentions that a person would take for a class."""
    alike = ClassLookalikes(classes).among(counts)
    if not alike:
        return []
    return [
        f"{listing(map(quote, sorted(alike)), 3)} counted as no answer, but only case or punctuation sets such "
        "answers apart from a class. To count them as answers, spell each class one way in the predictions."
    ]
