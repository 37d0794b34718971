"""With --ordered, each class's place: a number's own value, or a word's position in --classes."""

import math
from collections.abc import Sequence

from reportgen.errors import ReportError
from reportgen.options import ReadingOptions, flag
from reportgen.read.roles import Roles
from reportgen.read.table.names import show, show_all
from reportgen.rows import Problem
from reportgen.wording import listing, plain, quote, shorten, typed

_SHOWS_THE_SCALE = 3  # true classes


def values_of(keys: Sequence[str]) -> tuple[float, ...]:
    """Empty unless every class is a number."""
    try:
        values = tuple(map(float, keys))
    except ValueError:
        return ()
    return values if all(map(math.isfinite, values)) else ()


def check_answers(roles: Roles, source: str) -> None:
    if roles.predicted is None and roles.score and roles.score.form == "lone":
        raise ReportError(
            f"{source}: --ordered needs a predicted class, and {show_all(roles.score.columns)} holds scores. If those "
            "are ratings with fractions, give --task regression in its place."
        )


def scale_of(keys: Sequence[str], problem: Problem, source: str, options: ReadingOptions) -> tuple[float, ...]:
    for name, why in (("positive", "sets one class against the rest"), ("abstain", "has no place on a scale")):
        if getattr(options, name):
            raise ReportError(f"{flag(name)} {why}, so it cannot be used with --ordered. Drop one.")
    if problem.task != "multiclass":
        raise ReportError(
            f"--ordered needs three classes or more, and one to a row, but {source} is {problem.task}. Drop it, or "
            "list the whole scale with --classes."
        )
    if not problem.has_labels:
        raise ReportError(f"--ordered needs predicted labels, and {source} gives none. Name them with --predicted.")
    if values := values_of(keys):
        return values
    if not options.classes:
        raise ReportError(
            f"--ordered needs the order of {listing(map(quote, map(shorten, problem.classes)), 6)}, which are not all "
            "numbers. List them from the lowest to the highest with --classes A,B,C."
        )
    return tuple(map(float, range(len(keys))))


def check_codes(scale: Sequence[float], true_keys: Sequence[str], roles: Roles, source: str) -> None:
    """A judge's -1 or 99 for "no answer" would stretch the scale, and sway every figure in steps."""
    truths = values_of(true_keys)
    if roles.predicted is None or len(truths) < _SHOWS_THE_SCALE:
        return
    lowest, highest = min(truths), max(truths)
    for value in scale:
        is_far = max(lowest - value, value - highest) > 2 * (highest - lowest)
        if is_far or value < 0 <= lowest:
            column = roles.predicted.columns[0]
            raise ReportError(
                f"{source}: {show(column)} holds {plain(value)}, and the true classes run from {plain(lowest)} to "
                f"{plain(highest)}. If that is a code for no answer, leave those rows out with "
                f"{typed('--where', f'{column.name}!={plain(value)}')}. If not, list the whole scale with --classes."
            )


def decision(problem: Problem) -> str:
    ends = f"from {quote(problem.classes[0])} up to {quote(problem.classes[-1])}"
    return f"The classes are a scale {ends}, {'at their own values' if values_of(problem.classes) else 'a step apart'}."
