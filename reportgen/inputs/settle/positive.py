"""Settling the positive class, and whose score a lone column is. Never by which way the AUC looks better."""

from dataclasses import dataclass, field
from typing import Literal

from reportgen.errors import ReportError
from reportgen.inputs.detect.layouts import GENERIC, PIPELINE
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.classes import Classes
from reportgen.inputs.settle.survey import NO_RANGE, Range, Survey, widened
from reportgen.inputs.table.labels import OBVIOUS
from reportgen.inputs.table.names import ColumnRef
from reportgen.options import ReadingOptions
from reportgen.wording import listing, quote, typed

Use = Literal[
    "none",
    "class",  # each class's score, or the positive's, as it is
    "reversed",  # the other class's, turned round
    "difference",  # the positive's minus the other's
    "top",  # the predicted class's probability, as it is
    "from-top",  # that, turned into the positive class's
]


@dataclass(frozen=True)
class Choice:
    positive: int | None
    use: Use
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    # Set when only the given positive class says whose the score is; an error if the user did not give it.
    doubt: str | None = None


@dataclass(frozen=True)
class _Evidence:
    survey: Survey
    roles: Roles
    classes: Classes
    source: str
    options: ReadingOptions

    @property
    def probabilities(self) -> bool:
        return self.survey.score_range[0] >= 0 and self.survey.score_range[1] <= 1

    @property
    def column(self) -> ColumnRef:
        assert self.roles.score is not None
        return self.roles.score.columns[0]

    def ranges(self) -> list[Range]:
        """The score's range among the rows predicted to be each of two classes."""
        ranges = [NO_RANGE, NO_RANGE]
        for spelling, found in self.survey.range_by_prediction.items():
            index = self.classes.of_predicted[spelling]
            ranges[index] = widened(ranges[index], found)
        return ranges

    def owner_by_labels(self) -> int | None:
        """The class that is predicted when the score is high."""
        first, second = ranges = self.ranges()
        if NO_RANGE not in ranges:
            return (
                1 if first[1] <= second[0] < second[1] or first[1] < second[0] else 0 if second[1] < first[0] else None
            )
        for index, (_, highest) in enumerate(ranges):
            if self.probabilities and 0 <= highest < 0.5:
                return 1 - index
        return None

    def two_readings(self) -> ReportError:
        name = self.column.name
        return ReportError(
            f"{self.source}: {show(self.column)} could be the positive class's score, or the probability of "
            f"whichever class was predicted. Say which with {typed('--score', name)} or {typed('--top-score', name)}."
        )


def _obvious(classes: Classes, lone_score: bool) -> int | None:
    keys = [key.casefold() for key in classes.keys]
    found = [index for index, key in enumerate(keys) if key in OBVIOUS]
    # Of classes numbered 1 and 2, tools differ on whose score they write.
    if len(found) != 1 or (lone_score and keys == ["1", "2"]):
        return None
    return found[0]


def _two_classes(seen: _Evidence, given: int | None) -> Choice:
    classes, score = seen.classes, seen.roles.score
    lone = score is not None and score.form != "top" and len(classes.of_columns) < 2
    positive, reason = (given, "as given") if given is not None else (_obvious(classes, lone), "by convention")
    if not lone or score is None:
        if positive is None and 0 in classes.rows and classes.labels[classes.rows.index(0)].startswith("not "):
            positive, reason = 1 - classes.rows.index(0), "the only class"
        elif positive is None:
            positive = 0 if classes.rows[0] < classes.rows[1] else 1
            reason = "the rarer class" if classes.rows[0] != classes.rows[1] else "the later of two equal classes"
        (low, high), (least, most) = seen.survey.score_range, seen.survey.sum_range
        if not seen.probabilities and most - least > 0.03 * (high - low):
            # A network's two logits may share any offset, so one alone does not rank the rows.
            own, other = (quote(classes.labels[index]) for index in (positive, 1 - positive))
            return Choice(positive, "difference", reason, [f"The score is that of {own} minus that of {other}."])
        if score is None or score.form != "top":
            return Choice(positive, "class" if score else "none", reason)
        if seen.survey.score_range[0] < 0.5 and not score.named_by_user and seen.roles.layout in (GENERIC, PIPELINE):
            raise seen.two_readings()
        note = (
            f"{show(seen.column)} is the predicted class's probability, so it is taken as 1 − p "
            f"where {quote(classes.labels[1 - positive])} was predicted."
        )
        return Choice(positive, "from-top", reason, [note])

    by_labels = seen.owner_by_labels()
    owner = classes.of_columns[0] if classes.of_columns else None
    if owner is None and not score.named_by_user:
        negatives_called = NO_RANGE not in seen.ranges() or (
            positive is not None and seen.ranges()[1 - positive] != NO_RANGE
        )
        if seen.probabilities and seen.survey.score_range[0] >= 0.5 and by_labels is None and negatives_called:
            raise seen.two_readings()
        if seen.roles.layout.score_is_of in classes.keys and classes.keys[0] == "0":
            owner = classes.keys.index(seen.roles.layout.score_is_of or "")
        elif given is not None:
            owner = by_labels
    if positive is None:
        positive = by_labels if owner is None else owner
        reason = f"the class that {show(seen.column)} scores"
    doubt = (
        f"{seen.source}: nothing shows which class {show(seen.column)} is the score of. Say which with "
        f"{' or '.join(typed('--positive', label) for label in classes.labels)}."
    )
    if positive is None:
        raise ReportError(doubt)
    own, other = quote(classes.labels[positive]), quote(classes.labels[1 - positive])
    if owner is not None and owner != positive:
        how = "1 − p" if seen.probabilities else "its negative"
        return Choice(positive, "reversed", reason, [f"{show(seen.column)} scores {other}, so {own} gets {how}."])
    if by_labels is not None and by_labels != positive:
        remedy = typed("--score", f"{classes.labels[by_labels]}={seen.column.name}")
        note = f"{other} is predicted where {show(seen.column)} is high. If it is that class's score, give {remedy}."
        return Choice(positive, "class", reason, [note])
    if positive in (owner, by_labels, _obvious(classes, lone)):
        return Choice(positive, "class", reason)
    remedy = typed("--score", f"{classes.labels[1 - positive]}={seen.column.name}")
    note = f"{show(seen.column)} is taken as the score of {own}. If it is that of {other}, give {remedy}."
    return Choice(positive, "class", reason, [note], doubt)


def _many_classes(seen: _Evidence, given: int | None) -> Choice:
    classes, score, reason = seen.classes, seen.roles.score, "as given, against all the others"
    if score is None or len(classes.of_columns) > 1:
        return Choice(given, "class" if score else "none", reason)
    if score.form == "top":
        if given is None:
            return Choice(None, "top")
        return Choice(
            given, "none", reason, [f"Did not use {show(seen.column)}: it is not this class's own probability."]
        )
    may_be_top = (
        seen.roles.predicted is not None
        and seen.probabilities
        and not (score.named_by_user or classes.of_columns)
        and sum(map(bool, classes.rows)) > 2
    )
    if may_be_top and given is not None:
        raise seen.two_readings()
    if may_be_top and seen.survey.score_range[0] >= 1 / len(classes.keys) - 0.005:
        return Choice(None, "top", notes=[f"{show(seen.column)} is read as the predicted class's probability."])
    if given is not None and classes.of_columns in ([], [given]):
        return Choice(given, "class", reason)
    owner = typed("--positive", classes.labels[classes.of_columns[0]]) if classes.of_columns else "--positive LABEL"
    raise ReportError(
        f"{seen.source} has {len(classes.keys):,} classes ({listing(map(quote, classes.labels))}) but one score, "
        f"{show(seen.column)}. Give {owner} to evaluate its class against the rest, "
        f"{typed('--top-score', seen.column.name)} if it is the predicted class's probability, or --score none."
    )


def choose(
    survey: Survey, roles: Roles, classes: Classes, multilabel: bool, source: str, options: ReadingOptions
) -> Choice:
    seen = _Evidence(survey, roles, classes, source, options)
    if roles.score and roles.score.form == "top" and not seen.probabilities:
        raise ReportError(
            f"{source}: {show(seen.column)} should hold the predicted class's probability, but it leaves the "
            "range 0 to 1. Save it as a fraction, or go without it with --score none."
        )
    if multilabel:
        if options.positive is not None:
            raise ReportError(f"{source} is multilabel: each label is evaluated against its absence. Drop --positive.")
        if roles.score and len(classes.of_columns) < 2:
            raise ReportError(
                f"{source} is multilabel, so it needs a score for every label. "
                "Give --score LABEL=COL for each, or --score none."
            )
        return Choice(None, "class" if roles.score else "none")
    given = None if options.positive is None else classes.index(options.positive, "--positive")
    return _two_classes(seen, given) if len(classes.keys) == 2 else _many_classes(seen, given)
