"""Setting aside the rows that cannot be evaluated."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.abstentions import Abstentions
from reportgen.inputs.settle.logits import Link, to_probabilities
from reportgen.inputs.settle.rows import Rows
from reportgen.inputs.table.cells import Labels, as_text
from reportgen.inputs.table.labels import MISSING_WORDS, label_key, tidy, written
from reportgen.predictions import Array
from reportgen.wording import plain

IGNORED = "-100"  # PyTorch's mark for a row that is not to be scored


@dataclass(frozen=True)
class Screen:
    """What cells mean, where only the whole table can tell. The defaults are the usual case, and are tried first."""

    words_are_missing: bool = True  # NA, None and their like
    drops_ignored: bool = True  # rows whose true label is IGNORED
    abstentions: Abstentions | None = None
    logits: Link | None = None
    run: str | None = None  # the key of one training run, to set the other runs' rows aside
    # Where a column has a name from --class-name already, the label that the name replaces.
    true_originals: dict[str, str] = field(default_factory=dict)
    predicted_originals: dict[str, str] = field(default_factory=dict)

    def as_abstention(self, spelling: str) -> str:
        """How a report names what an abstaining row holds. It is empty where the answer, or its score, is missing."""
        text = written(spelling)
        was_stray = self.abstentions is not None and self.abstentions.includes(spelling)
        if not was_stray or (self.words_are_missing and text.casefold() in MISSING_WORDS):
            return ""
        return text


@dataclass(frozen=True)
class Gap:
    """A cell where a prediction should be."""

    cell: str
    part: Literal["predicted label", "score"]
    fault: Literal["missing", "infinite"] = "missing"


@dataclass(frozen=True)
class Screened:
    rows: Rows
    abstained: Array  # for each of the rows that are left
    no_truth: int = 0
    ignored: int = 0
    no_prediction: int = 0
    first_without_prediction: Gap | None = None
    unlabelled: "Screened | None" = None  # the rows without a true label, where they are kept


def rows_with(labels: Labels, chosen: list[bool]) -> Array:
    """The rows whose one label is among the chosen spellings."""
    if not any(chosen):
        return np.zeros(len(labels.codes), dtype=bool)
    return np.array(chosen).take(labels.codes)


def missing(labels: Labels, words_too: bool) -> Array:
    """Rows without a label. `words_too` counts NA and its like."""
    if labels.absent is not None:
        return labels.absent
    words = MISSING_WORDS if words_too else frozenset()
    return rows_with(labels, [not text or text.casefold() in words for text in map(tidy, labels.spellings)])


def marked_ignored(labels: Labels) -> Array | None:
    """The rows whose label is IGNORED, if there are any."""
    if labels.owners is not None:
        return None
    marks = ["100" in spelling.replace(".", "") and written(spelling) == IGNORED for spelling in labels.spellings]
    return rows_with(labels, marks) if any(marks) else None


def _respelt(labels: Labels, originals: dict[str, str]) -> Labels:
    if not originals:
        return labels
    return replace(labels, spellings=[originals.get(spelling, spelling) for spelling in labels.spellings])


def _translated(rows: Rows, screen: Screen) -> Rows:
    scores = rows.scores
    if screen.logits and scores is not None:
        scores = to_probabilities(scores, screen.logits)
    predicted = rows.predicted and _respelt(rows.predicted, screen.predicted_originals)
    return replace(rows, truth=_respelt(rows.truth, screen.true_originals), predicted=predicted, scores=scores)


def _check_weights(rows: Rows, roles: Roles, labelled: Array, unlabelled: Array) -> None:
    weights = rows.numbers(roles.weight)
    if roles.weight is None or weights is None:
        return
    if roles.weight.in_truth_file and np.isnan(weights[unlabelled]).any():
        raise ReportError(
            f"Rows without a true label need a weight too, and {show(roles.weight)} has none for some of them. "
            "Put the weights in the prediction file."
        )
    wrong = (labelled | unlabelled) & ~((weights >= 0) & np.isfinite(weights))
    if wrong.any():
        row = int(wrong.argmax())
        weight = "missing" if np.isnan(weights[row]) else plain(weights[row])
        raise ReportError(
            f"{rows.cell(roles.weight, row)}: the weight is {weight}. Every weight must be zero or a positive number."
        )


def _gap(rows: Rows, roles: Roles, row: int, lacks_label: bool) -> Gap:
    if roles.predicted and lacks_label:
        return Gap(rows.cell(roles.predicted.columns[0], row), "predicted label")
    assert roles.score is not None and rows.scores is not None
    place = int(np.isfinite(rows.scores[:, row]).argmin())
    column = roles.score.columns[place if roles.score.form == "columns" else 0]
    return Gap(rows.cell(column, row), "score", "missing" if np.isnan(rows.scores[place, row]) else "infinite")


def _abstained(rows: Rows, no_label: Array, abstentions: Abstentions | None) -> Array:
    abstained = np.zeros(len(rows), dtype=bool)
    if abstentions is None:
        return abstained
    if rows.predicted:
        abstained |= rows_with(rows.predicted, list(map(abstentions.includes, rows.predicted.spellings)))
    if abstentions.missing:
        abstained |= no_label
    if abstentions.missing_scores and rows.scores is not None:
        abstained |= np.isnan(rows.scores).any(axis=0)
    return abstained


def screen_rows(rows: Rows, roles: Roles, screen: Screen) -> Screened:
    if roles.repeat and screen.run is not None:
        codes, runs = rows.categories(roles.repeat)
        is_chosen = [label_key(run or "") == screen.run for run in as_text(runs).to_pylist()]
        rows = rows.keep(np.array(is_chosen, bool)[codes])
    rows = _translated(rows, screen)
    no_truth = missing(rows.truth, screen.words_are_missing)
    ignored = marked_ignored(rows.truth) if screen.drops_ignored else None
    labelled = ~no_truth if ignored is None else ~(no_truth | ignored)
    no_rows = np.zeros(len(rows), dtype=bool)
    no_label = missing(rows.predicted, screen.words_are_missing) if rows.predicted else no_rows
    no_score = no_rows if rows.scores is None else ~np.isfinite(rows.scores).all(axis=0)
    abstained = _abstained(rows, no_label, screen.abstentions)
    unanswered = (no_label | no_score) & ~abstained
    needs_answer = labelled if roles.has_truth else no_truth
    unlabelled = no_truth & ~unanswered if roles.keeps_unlabelled else no_rows
    _check_weights(rows, roles, labelled, unlabelled)
    no_prediction = needs_answer & unanswered
    first = None
    if no_prediction.any():
        row = int(no_prediction.argmax())
        first = _gap(rows, roles, row, bool(no_label[row]))
    usable = labelled & ~unanswered
    return Screened(
        rows if usable.all() else rows.keep(usable),
        abstained[usable],
        no_truth=int(np.count_nonzero(no_truth & ~unlabelled & ~no_prediction)),
        ignored=0 if ignored is None else int(np.count_nonzero(ignored)),
        no_prediction=int(np.count_nonzero(no_prediction)),
        first_without_prediction=first,
        unlabelled=Screened(rows.keep(unlabelled), abstained[unlabelled]) if unlabelled.any() else None,
    )
