"""The means, over the runs of one recipe, of what is measured of every model."""

from collections.abc import Sequence

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.runs import Repeat
from reportgen.analyses.runs.means import mean, mean_amount, mean_counts, mean_precision_recall, mean_roc
from reportgen.records import ClassResult, ConfusionCell, Metrics
from reportgen.settings import Options
from reportgen.stats.contrast import mean_metrics, training_noise
from reportgen.stats.pairing import pairings
from reportgen.stats.results import Measurement


def _mean_class(runs: Sequence[ClassResult], metrics: Metrics) -> ClassResult:
    figures = {
        "counts": mean_counts([run.counts for run in runs]),
        "unanswered": mean_amount(run.unanswered for run in runs),
        "metrics": metrics,
        "roc": mean_roc([run.roc for run in runs]),
        "precision_recall": mean_precision_recall([run.precision_recall for run in runs]),
    }
    return runs[0].having(**figures)


def _mean_confusion(each: Sequence[Results]) -> list[ConfusionCell]:
    runs = [{(cell.truth, cell.predicted): cell.count for cell in results.confusion} for results in each]
    cells = []
    for truth, predicted in sorted({place for run in runs for place in run}):
        count = mean_amount(run.get((truth, predicted), 0) for run in runs)
        share = min(count / each[0].classes[truth].support, 1)
        cells.append(ConfusionCell(truth=truth, predicted=predicted, count=count, share=share))
    return cells


def _most_typical(each: Sequence[Results]) -> int:
    """The run that lies nearest the means, over all the metrics, in units of their spread."""
    distances = [0.0] * len(each)
    for name in each[0].metrics:
        values = [value for results in each if (value := results.value(name)) is not None]
        if len(values) == len(each) and (variance := float(training_noise(np.array(values)).variance)) > 1e-24:
            centre = mean(values)
            distances = [sum_ + (value - centre) ** 2 / variance for sum_, value in zip(distances, values, strict=True)]
    return min(range(len(each)), key=lambda run: round(distances[run], 6))  # two runs tie, up to rounding


def _repeat(label: str, results: Results, typical: bool) -> Repeat:
    values = [{name: found.value for name, found in result.metrics.items()} for result in results.classes]
    return Repeat(label=label, metrics=results.metrics, class_values=values, typical=typical)


def with_mean_performance(
    runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
) -> Results:
    problem, confidence, rows = runs[0].problem, options.confidence, pairings([[each.run for each in runs]], options)
    by_class = zip(*(results.classes for results in each), strict=True)
    of_classes = [[result.metrics for result in results.classes] for results in each]
    return means.having(
        metrics=mean_metrics([[results.metrics] for results in each], problem, confidence, rows.overall)[0],
        classes=list(map(_mean_class, by_class, mean_metrics(of_classes, problem, confidence, rows.classes))),
        confusion=_mean_confusion(each),
    )


def as_typical_run(labels: Sequence[str], each: Sequence[Results]) -> Results:
    """Where the means start from. What has no mean, such as a calibration curve, stays this run's."""
    typical = _most_typical(each)
    return each[typical].having(repeats=[_repeat(label, each[run], run == typical) for run, label in enumerate(labels)])
