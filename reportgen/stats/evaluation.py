"""Every metric of one tally, overall and for each class."""

from dataclasses import dataclass, field

from reportgen.options import StatisticsOptions
from reportgen.predictions import Problem
from reportgen.report.records import Metrics
from reportgen.stats.metrics.label_figures import class_figure
from reportgen.stats.metrics.score_figures import ScoreFigures, Visitor, measure_scores
from reportgen.stats.uncertainty.class_intervals import class_intervals
from reportgen.stats.uncertainty.clusters import INDEPENDENT, DesignEffect
from reportgen.stats.uncertainty.influence import Key
from reportgen.stats.uncertainty.label_estimates import LabelTally, class_estimates, label_estimates
from reportgen.stats.uncertainty.score_estimates import score_estimates


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    classes: list[Metrics]
    scores: ScoreFigures | None = None
    effect: DesignEffect = INDEPENDENT  # of ROC AUC, or without it of balanced accuracy
    score_effects: dict[Key, DesignEffect] = field(default_factory=dict)


def evaluate(
    labels: LabelTally, problem: Problem, options: StatisticsOptions, visit: Visitor = lambda index, ranking: None
) -> Evaluation:
    tally = labels.tally
    if tally.weight == 0:
        return Evaluation({}, [{} for _ in problem.classes])
    if problem.has_labels:
        of_labels = label_estimates(labels, problem, options)
        overall, classes, effect = of_labels.metrics, of_labels.classes, of_labels.effect
    else:
        prevalence = class_intervals([class_figure("prevalence", options)], labels.counted, options)
        classes, effect = class_estimates(prevalence, labels.counted.weight, problem.classes), prevalence[0].effects[-1]
        overall = dict(classes[1]) if problem.task == "binary" else {}
    if problem.scores == "none":
        return Evaluation(overall, classes, None, effect)

    figures = measure_scores(tally, problem, options, visit)
    of_scores = score_estimates(figures, tally, labels.clusters, options)
    classes = [metrics | of_scores.classes.get(index, {}) for index, metrics in enumerate(classes)]
    auc = (1, "roc_auc") if problem.task == "binary" else (None, "roc_auc_macro")
    return Evaluation(
        overall | of_scores.metrics, classes, figures, of_scores.effects.get(auc, effect), of_scores.effects
    )
