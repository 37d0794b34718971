"""A whole tally turned into the figures of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.records import (
    CalibrationBin,
    ClassResult,
    ConfusionCell,
    Curves,
    Group,
    Histogram,
    Line,
    Performance,
    split_average,
)
from reportgen.rows import Grouping, Predictions, Problem, Rows
from reportgen.stats import curves
from reportgen.stats.arithmetic import amount
from reportgen.stats.evaluation import Evaluation, evaluate
from reportgen.stats.label_estimates import LabelTally
from reportgen.stats.metrics import glossary
from reportgen.stats.pairing import Run
from reportgen.stats.ranking import Ranking, Rankings
from reportgen.stats.samples import Cases
from reportgen.stats.tables import UNANSWERED_POSITIVE
from reportgen.stats.tally import Tally
from reportgen.wording import count, counted, listing, quote, significant

TOP_SCORE = "top score"


@dataclass(frozen=True)
class Groups:
    """Every metric of each slice or fold of one grouping."""

    grouping: Grouping
    evaluation: Evaluation

    @cached_property
    def records(self) -> dict[int, Group]:
        """By part, for those that have rows."""
        tally, grouping, records = self.evaluation.tally, self.grouping, {}
        for part, (rows, metrics) in enumerate(
            zip(tally.rows.astype(int).tolist(), self.evaluation.metrics(), strict=True)
        ):
            # The figures of a few people would tell of each of them.
            withheld = tally.problem.is_private(grouping) and rows < tally.options.limits.private_group
            if rows:
                records[part] = Group(
                    label=grouping.labels[part],
                    by=grouping.name,
                    rows=rows,
                    small=rows < tally.options.limits.small_group,
                    withheld=withheld,
                    graded=grouping.graded,
                    metrics={} if withheld else metrics,
                )
        return records


@dataclass(frozen=True)
class Measurement:
    """One training run's performance, with all that the analyses build on."""

    performance: Performance
    labels: LabelTally
    evaluation: Evaluation
    ranking: Ranking | None  # of a binary model's scores, if both classes have rows
    groupings: Sequence[Groups] = ()
    gathered: Mapping[type, Any] = field(default_factory=dict)  # what each analysis kept of the rows
    model: Predictions | None = None  # the rows themselves, if they are held
    deployed: "Measurement | None" = None  # with --prevalence: calibration and rates, with the rows weighted to it

    @property
    def tally(self) -> Tally:
        return self.evaluation.tally

    @property
    def problem(self) -> Problem:
        return self.tally.problem

    @property
    def slicings(self) -> list[Groups]:
        return [groups for groups in self.groupings if groups.grouping.kind == "slice"]

    @property
    def run(self) -> Run:
        assert self.model is not None
        return Run(self.model, self.evaluation.scores)


@dataclass
class _Drawings:
    """Collects curves from each ranking as it passes, so that none is sorted twice."""

    tally: Tally
    roc: dict[int, Line] = field(default_factory=dict)
    precision_recall: dict[int, Line] = field(default_factory=dict)
    calibration: dict[str, list[CalibrationBin]] = field(default_factory=dict)
    histogram: Histogram | None = None
    ranking: Ranking | None = None
    error_bound: float = 0.0

    def visit(self, index: int | None, rankings: Rankings) -> None:
        problem, ranking = self.tally.problem, rankings[0]
        if index is None or problem.task == "binary":
            self.histogram = curves.histogram(ranking, problem)
        if problem.probabilities and (index is None or problem.task != "multiclass"):
            label = TOP_SCORE if index is None else problem.classes[index]
            self.calibration[label] = curves.calibration(ranking, self.tally.options.confidence, self._clustered(index))
        if index is None or not ranking.has_both:
            return
        self.error_bound = max(self.error_bound, ranking.error_bound)
        detail = int(np.clip(600 // len(problem.classes), 30, 150))
        self.roc[index] = curves.roc_line(ranking, detail)
        self.precision_recall[index] = curves.precision_recall_line(ranking, detail)
        if problem.task == "binary":
            self.ranking = ranking

    def _clustered(self, index: int | None) -> tuple[Rows, Cases] | None:
        sample, problem = self.tally.sample, self.tally.problem
        if sample is None or not sample.is_clustered:
            return None
        if index is None:
            return sample.without_scores, sample.top_cases(problem)
        return sample.without_scores, sample.cases(0 if problem.task == "binary" else index)


def _classes(labels: LabelTally, evaluation: Evaluation, drawn: _Drawings) -> list[ClassResult]:
    tally, problem, metrics = labels.tally, labels.tally.problem, evaluation.class_metrics()
    if not problem.classes:
        return []
    rows, support = tally.by_class(tally.outcomes.amounts.rows)[0], tally.support[0]
    counts, unanswered = labels.tables.counts(), labels.tables.weight.cells[UNANSWERED_POSITIVE, 0]
    return [
        ClassResult(
            label=label,
            rows=int(rows[index]),
            support=amount(support[index]),
            effective_rows=tally.class_sizes[0, index] if problem.weighted else None,
            share=min(support[index] / tally.weight[0], 1),
            counts=counts[index] if problem.has_labels else None,
            unanswered=amount(unanswered[index]),
            metrics=metrics[index],
            roc=drawn.roc.get(index),
            precision_recall=drawn.precision_recall.get(index),
        )
        for index, label in enumerate(problem.classes)
    ]


def _confusion(tally: Tally) -> list[ConfusionCell]:
    problem, outcomes, support = tally.problem, tally.outcomes, tally.support[0].tolist()
    if not problem.has_labels or problem.task == "multilabel":
        return []
    cells = zip(*(each.tolist() for each in (*outcomes.labels, outcomes.amounts.weight)), strict=True)
    return [
        ConfusionCell(truth=truth, predicted=predicted, count=amount(weight), share=weight / support[truth])
        for truth, predicted, weight in cells
        if weight > 0 and predicted != problem.no_answer
    ]


def _independent_rows(evaluation: Evaluation) -> float:
    """By the task's mean of rows; else by ROC AUC, balanced accuracy or, without predicted labels, a prevalence."""
    names = ("roc_auc", "roc_auc_macro", "balanced_accuracy", "balanced_accuracy_macro")
    main = evaluation.tally.problem.traits.mean_of_rows
    figures = [evaluation.overall.get(name) for name in ([main] if main else names)]
    if not evaluation.tally.problem.has_labels:
        figures.append(evaluation.classes.get("prevalence"))
    ratios = (found.effect.ratio.flat[-1] for found in figures if found and not np.isnan(found.value).all())
    return float(evaluation.tally.size[0] / next(ratios, 1))


def _notes(tally: Tally, classes: list[ClassResult], error_bound: float) -> list[str]:
    notes, problem = [], tally.problem
    if problem.weighted:
        notes.append(
            "Counts are sums of sample weights, and intervals allow for them. By Kish's measure, the "
            f"{count(int(tally.rows[0]))} rows are worth {count(round(tally.size[0]))} of equal weight."
        )
    if problem.abstains:
        notes.append(
            "A row with no answer is wrong for every class: it lowers recall, specificity and accuracy, and counts "
            "in both error rates. Precision is of the answers given."
        )
    if problem.binned and problem.scores != "none":
        notes.append(
            f"The scores exceed the exact tables' size ({limits.ROWS_AT_ONCE:,} rows or "
            f"{limits.SCORES_AT_ONCE:,} scores), so ranking metrics, curves and the calibration fit use "
            f"{'log-odds' if problem.probabilities else 'narrow'} bins. That moves an overall ROC AUC by at most "
            f"{significant(max(error_bound, 1e-9), 2)}. Label metrics and losses are exact."
        )
    if tally.rows_per_kept_row[0] > 1 and (problem.task == "regression" or problem.scale):
        sampled = "the rank correlation" if problem.scale else "medians, ranks, D² and the section on the errors"
        notes.append(
            f"The rows are too many to hold at once, so for {sampled} an even sample of {len(tally.sample or ()):,} "
            "stands in, and each group has a sample of its own. Those intervals are as wide as the sample's size "
            "makes them. Means are exact, and their intervals take the spread of the errors from the sample."
        )
    if problem.scores == "class" and (clipped := sum(int(losses.clipped[0]) for losses in tally.losses)):
        notes.append(
            f"Log loss keeps probabilities just above 0. That touched {counted(clipped, 'prediction')} that gave "
            "the truth no chance, and each adds about 36 to the sum. Scores of exactly 0 or 1 also sway "
            "the calibration slope."
        )
    averaged = [
        result
        for result in classes
        if result.counts and (problem.task == "multilabel" or result.support or result.counts.fp)
    ]
    for name in ("precision", "recall"):
        if skipped := [quote(result.label) for result in averaged if result.metrics[name].value is None]:
            notes.append(f"Averages of {name} count {listing(skipped)} as 0, because it is undefined there.")
    absent = [quote(result.label) for result in classes if not result.support]
    if absent and problem.scores == "class" and problem.task != "binary":
        notes.append(f"Averages of ranking metrics leave out {listing(absent)}, to which no row belongs.")
    if problem.task == "multiclass" and problem.probabilities:
        notes.append("Calibration figures judge the top score: is the model right as often as it claims?")
    return notes


def _not_computed(problem: Problem) -> list[str]:
    missing: list[str] = []
    if not problem.classes:
        return missing
    if problem.scores == "none":
        missing.append(
            "No curves, ROC AUC, average precision or calibration: these need a score or a probability "
            "for each row, and the input holds predicted labels only."
        )
    elif problem.scores == "top":
        missing.append(
            "No ROC or precision-recall curves, log loss or Brier score: these need every class's "
            "probability, and the input holds only the predicted class's."
        )
    elif not problem.probabilities:
        missing.append("No log loss, Brier score or calibration: the scores are not probabilities.")
    if not problem.has_labels and not problem.risk_model:
        missing.append(
            "No confusion matrix, precision, recall or accuracy for the model as it stands: the input has no "
            "predicted labels and the scores have no natural cut. Give one with --threshold."
        )
    return missing


def measure(tally: Tally) -> Measurement:
    """Of a tally of one part."""
    problem, options, labels, drawn = tally.problem, tally.options, LabelTally(tally), _Drawings(tally)
    evaluation = evaluate(tally, by_class=True, visit=drawn.visit)
    (metrics,), classes = evaluation.metrics(), _classes(labels, evaluation, drawn)
    for metric in problem.metrics:
        # A group may be too small for a user's function. All the rows are not.
        if metric.own and metrics[metric.name].undefined:
            raise ReportError(f"{metrics[metric.name].undefined} Mend the function, or drop it from --metric.")
    names = {split_average(name)[0] for name in (*evaluation.overall, *evaluation.classes)}
    performance = Performance(
        task=problem.task,
        positive=problem.positive,
        rows=int(tally.rows[0]),
        effective_rows=tally.size[0] if problem.weighted else None,
        clusters=len(tally.clusters.part) if tally.clusters else None,
        independent_rows=_independent_rows(evaluation) if tally.clusters else None,
        lower_is_positive=problem.lower_is_positive,
        confidence=options.confidence,
        metrics=metrics,
        classes=classes,
        scale=list(problem.scale),
        confusion=_confusion(tally),
        curves=Curves(histogram=drawn.histogram, calibration=drawn.calibration),
        auc_error_bound=drawn.error_bound if problem.binned else None,
        notes=_notes(tally, classes, drawn.error_bound),
        not_computed=_not_computed(problem),
        glossary=glossary(names, problem, options),
    )
    return Measurement(performance, labels, evaluation, drawn.ranking)
