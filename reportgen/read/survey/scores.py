"""The positive class, whose score a column is, and where the labels come from. Never by which looks better."""

from dataclasses import dataclass, field
from typing import Literal

from reportgen.errors import ReportError
from reportgen.options import NO_THRESHOLD, ReadingOptions
from reportgen.read.detect.layouts import GENERIC, NUMBERED_LABELS, PIPELINE
from reportgen.read.roles import Roles, ScoreField
from reportgen.read.survey.classes import Classes
from reportgen.read.survey.survey import NO_RANGE, Range, ScoreSurvey, widened
from reportgen.read.table.labels import OBVIOUS
from reportgen.read.table.names import show, show_all
from reportgen.rows import Problem
from reportgen.tasks import Task
from reportgen.wording import listing, plain, quote, typed

Use = Literal[
    "none",
    "class",  # each class's score, or the positive's, as it is
    "complement",  # one minus the other class's probability
    "negated",  # the other class's score, or points where lower is positive, turned round
    "difference",  # the positive's minus the other's
    "top",  # the predicted class's probability, as it is
    "from-top",  # that, turned into the positive class's
]
_GIVEN, _CONVENTIONAL = "as given", "by convention"
_AGAINST_THE_REST = "as given, against all the others"


@dataclass(frozen=True)
class PositiveClass:
    positive: int | None
    use: Use
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    # Set when only the given positive class says whose the score is; an error if the user did not give it.
    doubt: str | None = None

    @property
    def is_stated(self) -> bool:
        """Whether the user or a convention names the positive class."""
        return self.reason in (_GIVEN, _CONVENTIONAL, _AGAINST_THE_REST)


@dataclass(frozen=True)
class _ScoreEvidence:
    """What a file that has scores shows about them."""

    score: ScoreField
    found: ScoreSurvey
    roles: Roles
    classes: Classes
    source: str

    @property
    def probabilities(self) -> bool:
        return self.found.within_0_and_1

    @property
    def lowest(self) -> float:
        return self.found.range[0]

    @property
    def per_class(self) -> bool:
        return len(self.classes.of_columns) > 1

    @property
    def named_owner(self) -> int | None:
        """The class that a lone score's name, or the user, gives it to."""
        return self.classes.of_columns[0] if self.classes.of_columns else None

    @property
    def column(self) -> str:
        """As a sentence shows it."""
        return show(self.score.columns[0])

    def label(self, index: int) -> str:
        return quote(self.classes.labels[index])

    def option(self, name: str) -> str:
        return typed(name, self.score.columns[0].name)

    def score_option(self, owner: int) -> str:
        return typed("--score", f"{self.classes.labels[owner]}={self.score.columns[0].name}")

    def ranges(self) -> list[Range]:
        """The score's range among the rows predicted to be each of two classes."""
        ranges = [NO_RANGE, NO_RANGE]
        for spelling, found in self.found.range_by_prediction.items():
            index = self.classes.of_predicted[spelling]
            ranges[index] = widened(ranges[index], found)
        return ranges

    def owner_by_labels(self) -> int | None:
        """The class that is predicted when the score is high."""
        first, second = ranges = self.ranges()
        if NO_RANGE not in ranges:
            return _higher(first, second)
        for index, (_, highest) in enumerate(ranges):
            if self.probabilities and 0 <= highest < 0.5:
                return 1 - index
        return None

    def two_readings(self) -> ReportError:
        return ReportError(
            f"{self.source}: {self.column} could be the positive class's score, or the probability of "
            f"whichever class was predicted. Say which with {self.option('--score')} or {self.option('--top-score')}."
        )

    def unknown_owner(self) -> str:
        remedies = " or ".join(typed("--positive", label) for label in self.classes.labels)
        return f"{self.source}: nothing shows which class {self.column} is the score of. Say which with {remedies}."


def _higher(first: Range, second: Range) -> int | None:
    """Which of two ranges lies above the other."""
    (first_low, first_high), (second_low, second_high) = first, second
    second_starts_at_the_cut = first_high == second_low < second_high
    if first_high < second_low or second_starts_at_the_cut:
        return 1
    if second_high < first_low:
        return 0
    return None


def _obvious(classes: Classes, lone_score: bool) -> int | None:
    keys = [key.casefold() for key in classes.keys]
    found = [index for index, key in enumerate(keys) if key in OBVIOUS]
    # Of classes numbered 1 and 2, tools differ on whose score they write.
    if len(found) != 1 or (lone_score and keys == ["1", "2"]):
        return None
    return found[0]


def _stated(classes: Classes, given: int | None, lone_score: bool) -> tuple[int | None, str]:
    if given is not None:
        return given, _GIVEN
    return _obvious(classes, lone_score), _CONVENTIONAL


def _stated_or_rarer(classes: Classes, given: int | None) -> tuple[int, str]:
    positive, reason = _stated(classes, given, lone_score=False)
    if positive is not None:
        return positive, reason
    for index, rows in enumerate(classes.rows):
        if not rows and classes.keys[index].startswith("not "):
            return 1 - index, "the only class"
    first, second = classes.rows
    if first == second:
        return 1, "the later of two equal classes" if first else "the later of the two classes"
    return int(second < first), "the rarer class"


def _two_columns(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    positive, reason = _stated_or_rarer(seen.classes, given)
    (low, high), (least_sum, greatest_sum) = seen.found.range, seen.found.sum_range
    sums_vary = greatest_sum - least_sum > 0.03 * (high - low)
    if seen.probabilities or not sums_vary:
        return PositiveClass(positive, "class", reason)
    # A network's two logits may share any offset, so one alone does not rank the rows.
    note = f"The score is that of {seen.label(positive)} minus that of {seen.label(1 - positive)}."
    return PositiveClass(positive, "difference", reason, [note])


def _top_of_two(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    positive, reason = _stated_or_rarer(seen.classes, given)
    only_its_name_says_so = not seen.score.named_by_user and seen.roles.layout in (GENERIC, NUMBERED_LABELS, PIPELINE)
    if seen.lowest < 0.5 and only_its_name_says_so:
        raise seen.two_readings()
    note = (
        f"{seen.column} is the predicted class's probability, so it is taken as 1 − p "
        f"where {seen.label(1 - positive)} was predicted."
    )
    return PositiveClass(positive, "from-top", reason, [note])


def _could_be_top_of_two(seen: _ScoreEvidence, positive: int | None) -> bool:
    """It never falls under a half, even where the negative class was predicted."""
    is_predicted = [found != NO_RANGE for found in seen.ranges()]
    negatives_predicted = all(is_predicted) if positive is None else is_predicted[1 - positive]
    return seen.probabilities and seen.lowest >= 0.5 and negatives_predicted and seen.owner_by_labels() is None


def _owner(seen: _ScoreEvidence, given: int | None, positive: int | None) -> int | None:
    """The class of a lone score, where there is ground enough to turn the score round."""
    if seen.named_owner is not None or seen.score.named_by_user:
        return seen.named_owner
    if _could_be_top_of_two(seen, positive):
        raise seen.two_readings()
    keys, by_layout = seen.classes.keys, seen.roles.layout.score_is_of
    if by_layout in keys and keys[0] == "0":
        return keys.index(by_layout)
    return None if given is None else seen.owner_by_labels()


def _lone_of_two(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    positive, reason = _stated(seen.classes, given, lone_score=True)
    owner, by_labels = _owner(seen, given, positive), seen.owner_by_labels()
    if positive is None:
        positive = by_labels if owner is None else owner
        reason = f"the class that {seen.column} scores"
    if positive is None:
        raise ReportError(seen.unknown_owner())
    negative = 1 - positive
    own, other, remedy = seen.label(positive), seen.label(negative), seen.score_option(negative)
    if owner == negative and seen.probabilities:
        return PositiveClass(positive, "complement", reason, [f"{seen.column} scores {other}, so {own} gets 1 − p."])
    if owner == negative:
        return PositiveClass(
            positive, "negated", reason, [f"{seen.column} scores {other}, so {own} gets its negative."]
        )
    if by_labels == negative:
        note = f"{other} is predicted where {seen.column} is high. If it is that class's score, give {remedy}."
        return PositiveClass(positive, "class", reason, [note])
    if positive in (owner, by_labels, _obvious(seen.classes, lone_score=True)):
        return PositiveClass(positive, "class", reason)
    note = f"{seen.column} is taken as the score of {own}. If it is that of {other}, give {remedy}."
    return PositiveClass(positive, "class", reason, [note], doubt=seen.unknown_owner())


def _points_of_two(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    positive, reason = _stated(seen.classes, given, lone_score=True)
    predicted_when_high = seen.owner_by_labels() if NO_RANGE not in seen.ranges() else None
    if positive is None and predicted_when_high is not None:
        positive, reason = 1 - predicted_when_high, f"the class predicted where {seen.column} is low"
    if positive is None:
        remedies = " or ".join(typed("--positive", label) for label in seen.classes.labels)
        raise ReportError(f"{seen.source}: nothing shows which class a low {seen.column} means. Give {remedies}.")
    if predicted_when_high == positive:
        note = f"The file predicts {seen.label(positive)} where {seen.column} is high. Check --lower-is-positive."
        return PositiveClass(positive, "negated", reason, [note])
    return PositiveClass(positive, "negated", reason)


def _points(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    """With --lower-is-positive the user has said which way the score runs, whatever its name."""
    if seen.per_class or seen.score.form == "top":
        raise ReportError(
            f"--lower-is-positive needs one column of points, and {seen.source} has class scores in "
            f"{show_all(seen.score.columns)}. Name the points with --score COL, or drop it."
        )
    if len(seen.classes.keys) == 2:
        return _points_of_two(seen, given)
    assert given is not None
    return PositiveClass(given, "negated", _AGAINST_THE_REST)


def _two_classes(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    if seen.per_class:
        return _two_columns(seen, given)
    if seen.score.form == "top":
        return _top_of_two(seen, given)
    return _lone_of_two(seen, given)


def _could_be_top_of_many(seen: _ScoreEvidence) -> bool:
    unclaimed = not seen.score.named_by_user and seen.named_owner is None
    true_classes = sum(rows > 0 for rows in seen.classes.rows)
    return unclaimed and seen.roles.predicted is not None and seen.probabilities and true_classes > 2


def _lone_of_many(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    labels, owner = seen.classes.labels, seen.named_owner
    if _could_be_top_of_many(seen):
        if given is not None:
            raise seen.two_readings()
        # The top probability of k classes is never under 1/k, but for rounding.
        if seen.lowest >= 1 / len(labels) - 0.005:
            return PositiveClass(None, "top", notes=[f"{seen.column} is read as the predicted class's probability."])
    if given is not None and owner in (None, given):
        return PositiveClass(given, "class", _AGAINST_THE_REST)
    positive = "--positive LABEL" if owner is None else typed("--positive", labels[owner])
    as_amounts = " If it predicts a count, give --task regression." if all(map(str.isdigit, labels)) else ""
    raise ReportError(
        f"{seen.source} has {len(labels):,} classes ({listing(map(quote, labels))}) but one score, "
        f"{seen.column}. Give {positive} to evaluate its class against the rest, "
        f"{seen.option('--top-score')} if it is the predicted class's probability, or --score none.{as_amounts}"
    )


def _many_classes(seen: _ScoreEvidence, given: int | None) -> PositiveClass:
    if seen.per_class:
        return PositiveClass(given, "class", _AGAINST_THE_REST)
    if seen.score.form != "top":
        return _lone_of_many(seen, given)
    if given is None:
        return PositiveClass(None, "top")
    note = f"Did not use {seen.column}: it is not this class's own probability."
    return PositiveClass(given, "none", _AGAINST_THE_REST, [note])


def _without_scores(classes: Classes, given: int | None) -> PositiveClass:
    if len(classes.keys) != 2:
        return PositiveClass(given, "none", _AGAINST_THE_REST)
    positive, reason = _stated_or_rarer(classes, given)
    return PositiveClass(positive, "none", reason)


def choose_for_multilabel(roles: Roles, classes: Classes, source: str, options: ReadingOptions) -> PositiveClass:
    if options.positive is not None:
        raise ReportError(f"{source} is multilabel: each label is evaluated against its absence. Drop --positive.")
    if options.lower_is_positive:
        raise ReportError(f"--lower-is-positive needs one positive class, and {source} is multilabel. Drop it.")
    if roles.score and len(classes.of_columns) < 2:
        columns = roles.truth.columns
        or_one = f" If {show_all(columns)} are opinions of one label, pick one with --truth COL." if columns[1:] else ""
        raise ReportError(
            f"{source} is multilabel, so it needs a score for every label. "
            f"Give --score LABEL=COL for each, or --score none.{or_one}"
        )
    return PositiveClass(None, "class" if roles.score else "none")


def choose(scores: ScoreSurvey, roles: Roles, classes: Classes, source: str, options: ReadingOptions) -> PositiveClass:
    """For data with one class to a row."""
    given = None if options.positive is None else classes.index(options.positive, "--positive")
    if options.lower_is_positive and given is None and len(classes.keys) > 2:
        raise ReportError(
            f"--lower-is-positive needs one positive class, and {source} has {len(classes.keys):,} classes. "
            "Name a class with --positive, or drop it."
        )
    if roles.score is None:
        return _without_scores(classes, given)
    seen = _ScoreEvidence(roles.score, scores, roles, classes, source)
    if options.lower_is_positive:
        return _points(seen, given)
    if seen.score.form == "top" and not seen.probabilities:
        raise ReportError(
            f"{source}: {seen.column} should hold the predicted class's probability, but it leaves the "
            "range 0 to 1. Save it as a fraction, or go without it with --score none."
        )
    if len(classes.keys) == 2:
        return _two_classes(seen, given)
    return _many_classes(seen, given)


# Predicted labels: from the file, a threshold, the top score, or nowhere


@dataclass(frozen=True)
class LabelSource:
    """Where the predicted labels come from."""

    source: Literal["file", "threshold", "top score", "nowhere"]
    threshold: float | None = None  # on the scale of the converted scores
    assumed: bool = False  # nobody chose the threshold


def _check_threshold(task: Task, choice: PositiveClass) -> None:
    if task == "multiclass":
        raise ReportError(
            "--threshold needs one positive class, and this data is multiclass. "
            "Name a class with --positive, or drop it."
        )
    if choice.use == "none":
        raise ReportError("--threshold needs scores, and there are only predicted labels. Name a column with --score.")


def _check_uncut(task: Task, choice: PositiveClass, options: ReadingOptions) -> None:
    """For a risk model, and for an operating point, whose threshold is found once the scores are counted."""
    given = f"--threshold {options.threshold}"
    if task == "multilabel":
        raise ReportError(f"{given} needs one positive class, and this data is multilabel. Drop it.")
    _check_threshold(task, choice)
    if options.abstain:
        raise ReportError(f"{given} sets the file's answers aside, so it cannot be used with --abstain. Drop one.")


def label_source_of(
    found: ScoreSurvey, roles: Roles, classes: Classes, choice: PositiveClass, task: Task, options: ReadingOptions
) -> LabelSource:
    if isinstance(options.threshold, str):
        _check_uncut(task, choice, options)
        return LabelSource("nowhere")
    if options.cut is not None:
        _check_threshold(task, choice)
        return LabelSource("threshold", 0 - options.cut if options.lower_is_positive else options.cut)
    if roles.predicted:
        return LabelSource("file")
    classes_compete = len(classes.of_columns) > 1 and task != "multilabel"
    two_complements = len(classes.keys) == 2 and found.within_0_and_1 and not found.not_summing_to_one
    if classes_compete and not two_complements:
        return LabelSource("top score")
    if found.within_0_and_1 and not options.lower_is_positive:
        return LabelSource("threshold", 0.5, assumed=True)
    return LabelSource("nowhere")


def how_labelled(label_source: LabelSource, problem: Problem, roles: Roles, options: ReadingOptions) -> str:
    if isinstance(options.threshold, str):
        unused = f" The labels in {show_all(roles.predicted.columns)} are not evaluated." if roles.predicted else ""
        if options.threshold == NO_THRESHOLD:
            return f"The scores are judged as risks, and no threshold cuts them.{unused}"
        return f"The scores are cut at the operating point {quote(options.threshold)}.{unused}"
    if label_source.threshold is None:
        return {
            "file": "Predicted labels are the file's own.",
            "top score": "The predicted label is the class with the highest score.",
            "nowhere": "There are no predicted labels, and no threshold was given.",
        }[label_source.source]
    subject = "A label" if problem.positive is None else quote(problem.positive)
    if options.lower_is_positive:
        rule = f"{subject} is predicted when the score is at most {plain(0 - label_source.threshold)}"
    else:
        rule = f"{subject} is predicted when its score is at least {plain(label_source.threshold)}"
    if label_source.assumed:
        return f"{rule}, a cut that was assumed; --threshold sets another."
    if roles.predicted:
        return f"{rule}, in place of the file's own labels."
    return f"{rule}."


def out_of_reach(cut: float, scores: Range, problem: Problem) -> list[str]:
    """A sentence if the threshold leaves every score on one side. `scores` are as the statistics get them."""
    assert problem.threshold is not None
    low, high = scores
    if low < problem.threshold <= high:
        return []
    if problem.probabilities and not 0 <= cut <= 1:
        raise ReportError(
            f"--threshold {plain(cut)} would cut nothing: the scores are probabilities, from {low:.3g} to {high:.3g}. "
            "Give a threshold between 0 and 1, or for scorecard points, name their column with --score COL, and add "
            "--lower-is-positive if few points mean a high risk."
        )
    effect = "every" if problem.threshold <= low else "no"
    if problem.lower_is_positive:
        low, high = 0 - high, 0 - low
    return [f"That threshold cuts nothing: the scores run from {low:g} to {high:g}, so {effect} row is positive."]
