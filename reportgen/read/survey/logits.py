"""Scores that are logits: telling them, turning them into probabilities, and saying so."""

from typing import Literal

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.roles import ScoreField
from reportgen.read.table.names import name_key, show_all
from reportgen.rows import Array
from reportgen.wording import plain

Link = Literal["softmax", "logistic"]
_SATURATES = 36  # the logistic function of anything higher is 1 in floating point


def to_probabilities(logits: Array, link: Link) -> Array:
    """A missing logit stays missing, and one of minus infinity is a probability of 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        if link == "logistic":
            return 1 / (1 + np.exp(-logits))
        odds = np.exp(logits - logits.max(axis=0))
        return odds / odds.sum(axis=0)


def _named_as_logits(score: ScoreField) -> bool:
    return score.form != "top" and all("logit" in name_key(column.name) for column in score.columns)


def _check_given(score: ScoreField, options: ReadingOptions) -> None:
    if score.form == "top":
        raise ReportError(
            f"--logits needs every class's logit, and {show_all(score.columns)} is only the predicted class's "
            "score. Name the logits with --score, or drop --logits."
        )
    if options.lower_is_positive:
        raise ReportError("--logits and --lower-is-positive are two readings of the scores. Give one.")
    if options.cut is not None and not 0 < options.cut <= 1:
        raise ReportError(
            f"With --logits, --threshold is a probability above 0, and {plain(options.cut)} is not. "
            "Give 0.5 for a logit of 0, or give --no-logits to cut the logits as they stand."
        )


def are_logits(score: ScoreField, within_0_and_1: bool, options: ReadingOptions) -> bool:
    if options.logits:
        _check_given(score, options)
    if options.logits is not None:
        return options.logits
    # A threshold given without --logits is on the column's own scale, so the column must stay on it.
    own_scale = options.threshold is not None or options.lower_is_positive
    return _named_as_logits(score) and not within_0_and_1 and not own_scale


def logit_notes(score: ScoreField, link: Link | None, found: tuple[float, float], options: ReadingOptions) -> list[str]:
    """`found` is the range of the scores as the file has them."""
    columns, (low, high) = show_all(score.columns), found
    within_0_and_1 = low >= 0 and high <= 1
    if link is None:
        kept_for_threshold = options.logits is None and options.threshold is not None and not options.lower_is_positive
        if kept_for_threshold and _named_as_logits(score) and not within_0_and_1:
            return [f"--threshold cuts the logits in {columns} as they stand. With --logits it is a probability."]
        return []
    function = "softmax" if link == "softmax" else "the logistic function"
    said = f"The logits in {columns} are turned into probabilities by {function}, and thresholds are probabilities."
    sentences = [said]
    if options.logits is None:
        sentences = [f"{said} To give one as --threshold, add --logits; --no-logits keeps the scores as they stand."]
    if within_0_and_1:
        sentences.append(f"All of {columns} lies between 0 and 1. If those are probabilities already, drop --logits.")
    if link == "logistic" and high > _SATURATES:
        sentences.append(f"Logits over {_SATURATES} all become 1, and tie. --no-logits ranks them as they stand.")
    return sentences
