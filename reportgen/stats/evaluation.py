"""Every metric of a tally: overall and for each class, or for many groups their overall figures alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reportgen.options import StatisticsOptions
from reportgen.predictions import Problem
from reportgen.report.records import Metrics
from reportgen.stats.metrics.score_figures import ScoreFigures, Visitor, measure_scores
from reportgen.stats.uncertainty.binary_estimates import binary_estimates
from reportgen.stats.uncertainty.clusters import INDEPENDENT, DesignEffect
from reportgen.stats.uncertainty.influence import Key
from reportgen.stats.uncertainty.label_estimates import ClassLabels, LabelTally, Summary, label_estimates
from reportgen.stats.uncertainty.score_estimates import score_estimates


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    classes: list[Metrics] = field(default_factory=list)
    scores: ScoreFigures | None = None
    effect: DesignEffect = INDEPENDENT  # of ROC AUC, or without it of balanced accuracy
    score_effects: dict[Key, DesignEffect] = field(default_factory=dict)


def evaluate(
    labels: LabelTally, problem: Problem, options: StatisticsOptions, visit: Visitor = lambda index, ranking: None
) -> Evaluation:
    if labels.tally.weight == 0:
        return Evaluation({}, [{} for _ in problem.classes])
    of_classes = ClassLabels(labels, problem, options)
    summary = binary_estimates([labels], problem, options)[0] if problem.task == "binary" else of_classes.summary()
    if problem.scores == "none":
        return Evaluation(summary.metrics, of_classes.estimates(), None, summary.effect)

    figures = measure_scores(labels.tally, problem, options, visit)
    of_scores = score_estimates(figures, labels.tally, labels.clusters, options)
    classes = [metrics | of_scores.of_class(index) for index, metrics in enumerate(of_classes.estimates())]
    auc = (1, "roc_auc") if problem.task == "binary" else (None, "roc_auc_macro")
    effect = of_scores.effects.get(auc, summary.effect)
    return Evaluation(summary.metrics | of_scores.metrics, classes, figures, effect, of_scores.effects)


def _summaries(tallies: Sequence[LabelTally], problem: Problem, options: StatisticsOptions) -> Iterator[Summary]:
    if problem.task == "binary":
        return iter(binary_estimates(tallies, problem, options))
    return (label_estimates(labels, problem, options) for labels in tallies)


def evaluate_overall(
    tallies: Sequence[LabelTally], problem: Problem, options: StatisticsOptions
) -> Iterator[Evaluation]:
    """The figures that `evaluate` gives each of them, without those of single classes."""
    summaries = _summaries([labels for labels in tallies if labels.tally.weight > 0], problem, options)
    for labels in tallies:
        if labels.tally.weight == 0:
            yield Evaluation({})
        elif problem.scores == "none":
            yield Evaluation(next(summaries).metrics)
        else:
            figures = measure_scores(labels.tally, problem, options)
            of_scores = score_estimates(figures, labels.tally, labels.clusters, options)
            metrics = next(summaries).metrics | of_scores.metrics
            yield Evaluation(metrics, scores=figures, score_effects=of_scores.effects)
