"""Measuring the runs of one recipe as one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reportgen.options import StatisticsOptions
from reportgen.predictions import Model
from reportgen.report.records import ClassResult, ConfusionCell, Group, Results
from reportgen.report.records.risk import NetBenefit
from reportgen.report.records.runs import Repeat
from reportgen.stats.analyses.groups import spread
from reportgen.stats.metrics.score_figures import measure_scores
from reportgen.stats.results import measure
from reportgen.stats.runs import curves, groups
from reportgen.stats.runs.means import mean, mean_amount, mean_counts, mean_estimate, mean_metrics, training_noise
from reportgen.stats.runs.row_variance import RowVariance, Run, row_variances
from reportgen.stats.tally.tally import Tally, tally_model, tally_rows


@dataclass(frozen=True)
class Recipe:
    """One or more runs, which hold the same rows in the same order and have the same classes."""

    runs: Sequence[Run]
    results: Results  # their means
    slices: Sequence[Sequence[Group]] = ()  # each run's own, where groups are to be compared


def _mean_class(runs: Sequence[ClassResult], confidence: float, rows: Mapping[str, RowVariance]) -> ClassResult:
    figures = {
        "counts": mean_counts([run.counts for run in runs]),
        "unanswered": mean_amount(run.unanswered for run in runs),
        "metrics": mean_metrics([run.metrics for run in runs], confidence, rows),
        "roc": curves.mean_roc([run.roc for run in runs]),
        "precision_recall": curves.mean_precision_recall([run.precision_recall for run in runs]),
    }
    return runs[0].model_copy(update=figures)


def _mean_confusion(each: Sequence[Results]) -> list[ConfusionCell]:
    runs = [{(cell.truth, cell.predicted): cell.count for cell in results.confusion} for results in each]
    cells = []
    for truth, predicted in sorted({place for run in runs for place in run}):
        count = mean_amount(run.get((truth, predicted), 0) for run in runs)
        share = min(count / each[0].classes[truth].support, 1)
        cells.append(ConfusionCell(truth=truth, predicted=predicted, count=count, share=share))
    return cells


def _mean_net_benefit(runs: Sequence[NetBenefit], confidence: float) -> NetBenefit:
    figures = {
        "treated": mean(run.treated for run in runs),
        "model": mean_estimate([run.model for run in runs], confidence),
        "over_treat_all": mean_estimate([run.over_treat_all for run in runs], confidence),
    }
    return runs[0].model_copy(update=figures)


def _most_typical(each: Sequence[Results]) -> int:
    """The run that lies nearest the means, over all the metrics, in units of their spread."""
    distances = [0.0] * len(each)
    for name in each[0].metrics:
        values = [value for results in each if (value := results.value(name)) is not None]
        if len(values) == len(each) and (variance := training_noise(values).variance) > 1e-24:
            centre = mean(values)
            distances = [sum_ + (value - centre) ** 2 / variance for sum_, value in zip(distances, values, strict=True)]
    return min(range(len(each)), key=lambda run: round(distances[run], 6))  # two runs tie, up to rounding


def _repeat(label: str, results: Results, typical: bool) -> Repeat:
    values = [{name: found.value for name, found in result.metrics.items()} for result in results.classes]
    return Repeat(label=label, metrics=results.metrics, class_values=values, typical=typical)


def _means(
    labels: Sequence[str],
    runs: Sequence[Run],
    each: Sequence[Results],
    tallies: Sequence[Tally],
    options: StatisticsOptions,
) -> Results:
    """What has no mean, such as the worst mistakes, stays the typical run's."""
    confidence, typical, rows = options.confidence, _most_typical(each), row_variances([runs], options)
    by_class = enumerate(zip(*(results.classes for results in each), strict=True))
    by_risk = zip(*(results.net_benefit for results in each), strict=True)
    folds = groups.mean_groups([results.folds for results in each], confidence)
    means = each[typical].model_copy(
        update={
            "repeats": [_repeat(label, each[run], run == typical) for run, label in enumerate(labels)],
            "metrics": mean_metrics([results.metrics for results in each], confidence, rows[None]),
            "classes": [_mean_class(same, confidence, rows[index]) for index, same in by_class],
            "confusion": _mean_confusion(each),
            "curves": curves.with_mean_distances(each[typical].curves, each),
            "net_benefit": [_mean_net_benefit(same, confidence) for same in by_risk],
            "folds": folds,
            "fold_spread": spread(folds),
            "slices": groups.mean_groups([results.slices for results in each], confidence),
        }
    )
    gaps = {
        "disparities": groups.mean_disparities(each, means),
        "slice_gaps": groups.common_slice_gaps(each, means),
        "calibration_gaps": groups.common_calibration_gaps(each, means),
    }
    return means.model_copy(update=gaps | curves.mean_thresholds(each, means, tallies, runs[0].model.problem, options))


def measure_runs(models: Mapping[str, Model], options: StatisticsOptions) -> Recipe:
    """`models` are the runs, by their labels. A lone run gives its own figures."""
    runs, each, tallies = [], [], []
    for model in models.values():
        tallies.append(tally_model(model, options))
        measurement = measure(tallies[-1], model.problem, options)
        runs.append(Run(model, measurement.scores))
        each.append(measurement.results)
    means = each[0] if len(runs) == 1 else _means(list(models), runs, each, tallies, options)
    return Recipe(runs, means, [results.slices for results in each])


def run_of(model: Model, options: StatisticsOptions, with_scores: bool = True) -> Run:
    """For a model whose figures are known already. Only score metrics need its scores measured again."""
    if not with_scores or model.problem.scores == "none":
        return Run(model, None)
    return Run(model, measure_scores(tally_rows(model.rows, model.problem, options), model.problem, options))
