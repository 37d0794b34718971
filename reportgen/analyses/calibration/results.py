"""Do events add up to their probabilities, overall and in each group? And the curve and histogram that show it."""

from collections.abc import Hashable, Sequence
from statistics import harmonic_mean

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.calibration import OF_CALIBRATION, CalibrationGap
from reportgen.analyses.runs.means import elsewhere, group_value, in_most_runs, mean
from reportgen.options import StatisticsOptions
from reportgen.records import Curves, Estimate, RiskHistogram, SmoothCalibration
from reportgen.rows import Array, Problem
from reportgen.settings import Options
from reportgen.stats.arithmetic import from_log_odds, joined, log_odds, quietly
from reportgen.stats.calibration_fits import RiskBins, SmoothFit, spline_terms
from reportgen.stats.contrast import mean_metrics
from reportgen.stats.evaluation import Evaluation
from reportgen.stats.parts import THREE_STANDARD_ERRORS, Events, events_of
from reportgen.stats.ranking import Ranking
from reportgen.stats.results import Measurement
from reportgen.stats.segments import one_segment
from reportgen.stats.significance import holm, z_value
from reportgen.stats.tally import Tally

_CURVE_POINTS = 40
_HISTOGRAM_BINS = 30
_OUTLYING = 0.005  # of each class, at each end: too few rows to set an axis or to carry the curve
_WIDENED_AT = 8  # places along the curve; between them, what clusters add to the band is interpolated
_CROWDED = 0.1  # a linear axis is of no use if most rows lie within this share of it
_DECADES = 4


def _beyond_chance(p_values: Array, level: float) -> list[tuple[int, float]]:
    """After Holm's correction, the places of the tests that are significant, from the clearest on."""
    tested = np.flatnonzero(~np.isnan(p_values))
    clear = [(place, p) for place, p in zip(tested.tolist(), holm(p_values[tested]), strict=True) if p < level]
    return sorted(clear, key=lambda test: test[1])


def _class_gaps(run: Measurement) -> list[CalibrationGap]:
    events, labels, weight = events_of(run.evaluation), run.problem.classes, run.tally.weight[0]
    if events is None:
        return []
    if run.problem.task == "binary" and weight / 2 < events.observed[0, 1] < weight and events.expected[0, 1] < weight:
        # The same excess is a larger share of the rarer class.
        variance = events.dispersion * events.observed
        observed, expected = (
            np.where(events.expected > 0, weight - each, 0) for each in (events.observed, events.expected)
        )
        events, labels = Events(observed, expected, variance, events.typical_weight), labels[::-1]
    return [
        CalibrationGap(
            label=labels[index], observed=events.observed[0, index], expected=events.expected[0, index], p_value=p
        )
        for index, p in _beyond_chance(events.against_stated_risk()[0], THREE_STANDARD_ERRORS)
    ]


def _group_gaps(run: Measurement, options: StatisticsOptions) -> list[CalibrationGap]:
    """Holm's correction runs over every class in every group that is not small."""
    figures, labels = [], [label for groups in run.slicings for label in groups.grouping.labels]
    for groups in run.slicings:
        if (events := events_of(groups.evaluation)) is not None:
            _, others, p_values = events.against_the_rest()
            p_values[[part for part, group in groups.records.items() if group.withheld]] = np.nan
            p_values[groups.evaluation.tally.rows < options.limits.small_group] = np.nan
            parts, classes = np.indices(p_values.shape)
            first = labels.index(groups.grouping.labels[0])
            figures.append(
                [
                    each.T.ravel()
                    for each in (first + parts, classes, events.observed, events.expected, others, p_values)
                ]
            )
    if not figures:
        return []
    part, index, observed, expected, others, p_values = map(np.concatenate, zip(*figures, strict=True))
    return [
        CalibrationGap(
            label=run.problem.classes[index[at]],
            group=labels[part[at]],
            observed=observed[at],
            expected=expected[at],
            others=others[at],
            p_value=p,
        )
        for at, p in _beyond_chance(p_values, 1 - options.confidence)
    ]


def _mean_ratio(gap: CalibrationGap, means: Results) -> float | None:
    """The mean O:E that the report prints for the gap's rows and class, if it prints one."""
    if means.deployment:
        is_printed = gap.group is None and gap.label == means.positive
        return means.deployed_calibration["oe_ratio"].value if is_printed else None
    if gap.group is None:
        metrics = next(result.metrics for result in means.classes if result.label == gap.label)
        return metrics.get("oe_ratio", Estimate()).value
    return group_value(next(group for group in means.slices if group.label == gap.group), "oe_ratio")


def _mean_calibration_gap(runs: Sequence[tuple[Results, CalibrationGap]], means: Results) -> CalibrationGap:
    gap = runs[0][1]
    ratio = _mean_ratio(gap, means)
    changes = {"expected": gap.observed / ratio if ratio else harmonic_mean([each.expected for _, each in runs])}
    if gap.group is not None and means.deployment:
        changes["others"] = mean(each.others or 0 for _, each in runs)
    elif gap.group is not None:
        changes["others"] = elsewhere([(run, each.others or 0) for run, each in runs], gap.group, "oe_ratio", means)
    return gap.having(**changes)


def _common_calibration_gaps(each: Sequence[Results], means: Results) -> list[CalibrationGap]:
    def key(gap: CalibrationGap) -> Hashable:
        return gap.label, gap.group, gap.ratio > (1 if gap.others is None else gap.others)

    found = in_most_runs(each, lambda results: results.calibration_gaps, key)
    return [_mean_calibration_gap(runs, means) for runs in found]


def _round_edges(high: float) -> Array:
    """From 0 to just past `high`. Bins of any other width would make a comb of scores that were saved rounded."""
    power = 10.0 ** np.floor(np.log10(high / _HISTOGRAM_BINS))
    width = next(step * power for step in (1, 2, 5, 10) if step * power * _HISTOGRAM_BINS * 1.2 >= high)
    return width * np.arange(np.ceil(high / width - 1e-9) + 1)


def risk_histogram(ranking: Ranking) -> RiskHistogram:
    """Its edges also set the axes of the calibration chart."""
    ends = np.concatenate([side.quantiles(np.array([_OUTLYING, 1 - _OUTLYING])) for side in ranking.sides])
    low, high = float(ends.min()), float(ends.max())
    is_crowded = sum(ranking.at(_CROWDED * high)) < 0.4 * ranking.total
    logarithmic = bool(is_crowded and ranking.prevalence < 0.1 and high > 1e-6)
    if logarithmic:
        edges = np.geomspace(max(low, high / 10**_DECADES), high, _HISTOGRAM_BINS + 1)
    else:
        edges = _round_edges(1 if high > 0.7 or high < 1e-9 else high)
    # Rounded, so that the last digit of a logarithm puts no tie on the other side of an edge.
    edges = np.array([float(f"{edge:.9g}") for edge in edges])
    above = np.concatenate([[ranking.total], sum(ranking.at(edges[1:-1])), [0]])
    shares = (above[:-1] - above[1:]) / ranking.total
    return RiskHistogram(edges=edges.tolist(), shares=shares.tolist(), logarithmic=logarithmic)


def _places(bins: RiskBins) -> Array:
    """Log-odds at which to draw the curve: evenly spread, and also close enough together on a linear axis."""
    reached = np.cumsum(bins.weight, axis=1) / bins.weight.sum(axis=1, keepdims=True)
    low = bins.place[np.argmax((reached > _OUTLYING).any(axis=0))]
    high = bins.place[np.argmax((reached > 1 - _OUTLYING).all(axis=0))]
    even = np.linspace(from_log_odds(low), from_log_odds(high), _CURVE_POINTS // 2 + 2)[1:-1]
    places = np.sort(np.concatenate([np.linspace(low, high, _CURVE_POINTS), log_odds(even)]))
    return places if high > low else places[:1]


def _levers(fit: SmoothFit, places: Array) -> Array:
    """How a residual in each bin moves the curve at each place."""
    return spline_terms(places, fit.knots, one_segment(len(places))).T @ fit.inverse_information[..., 0] @ fit.terms


def _cluster_widening(fit: SmoothFit, places: Array, tally: Tally) -> Array:
    assert tally.sample is not None and tally.clusters is not None
    cases, clusters, confidence = tally.sample.cases(0), tally.clusters, tally.options.confidence
    of_rows = fit.bins.of_rows(cases)
    residuals, among = cases.happened - fit.fitted[of_rows], clusters.of_rarer_side(cases.happened)
    sampled = np.linspace(places[0], places[-1], _WIDENED_AT)
    effects = [clusters.effect(lever[of_rows] * residuals, among) for lever in _levers(fit, sampled)]
    return np.interp(places, sampled, joined(effects).widening(confidence))


def distance_at(fit: SmoothFit, share: float) -> float:
    """The least distance from the diagonal that this share of the rows is within."""
    order = np.argsort(fit.distance)
    reached = np.cumsum(fit.bins.total[order])
    return float(fit.distance[order[np.searchsorted(reached, share * reached[-1] * (1 - 1e-12))]])


@quietly()
def smooth_calibration(evaluation: Evaluation) -> SmoothCalibration | None:
    """The curve that ICI was measured on, if there is one."""
    measured = evaluation.scores.classes.get(1, {}).get("ici") if evaluation.scores else None
    if measured is None or measured.smooth is None or not measured.is_defined[0]:
        return None
    fit, tally = measured.smooth, evaluation.tally
    places = _places(fit.bins)
    variance = _levers(fit, places) ** 2 @ fit.residual_squares
    if tally.is_clustered:
        variance *= _cluster_widening(fit, places, tally)
    centre = fit.coefficients[:, 0] @ spline_terms(places, fit.knots, one_segment(len(places)))
    reach = z_value(tally.options.confidence) * np.sqrt(variance)
    return SmoothCalibration(
        predicted=from_log_odds(places).tolist(),
        observed=from_log_odds(centre).tolist(),
        low=from_log_odds(centre - reach).tolist(),
        high=from_log_odds(centre + reach).tolist(),
        e50=distance_at(fit, 0.5),
        e90=distance_at(fit, 0.9),
    )


def with_mean_distances(typical: Curves, each: Sequence[Results]) -> Curves:
    """The smooth calibration curve stays one run's, but E50 and E90 are printed beside the mean ICI."""
    smooth = [curve for results in each if (curve := results.curves.smooth_calibration)]
    if typical.smooth_calibration is None:
        return typical
    return typical.having(
        smooth_calibration=typical.smooth_calibration.having(
            e50=mean(curve.e50 for curve in smooth), e90=mean(curve.e90 for curve in smooth)
        )
    )


def with_calibration(run: Measurement, results: Results, options: Options) -> Results:
    curves = results.curves.having(
        smooth_calibration=smooth_calibration(run.evaluation),
        risks=risk_histogram(run.ranking) if run.ranking is not None and run.problem.probabilities else None,
    )
    judged = run.deployed if run.problem.deployment else run
    if judged is None:  # one class cannot be weighted to a prevalence
        return results.having(curves=curves)
    deployed = run.deployed.performance.metrics if run.deployed else {}
    return results.having(
        curves=curves,
        calibration_gaps=_class_gaps(judged) + _group_gaps(judged, options),
        deployed_calibration={name: deployed[name] for name in OF_CALIBRATION if name in deployed},
    )


def with_mean_calibration(each: Sequence[Results], means: Results, problem: Problem) -> Results:
    (deployed,) = mean_metrics([[results.deployed_calibration] for results in each], problem, means.confidence)
    means = means.having(deployed_calibration=deployed)
    return means.having(
        curves=with_mean_distances(means.curves, each), calibration_gaps=_common_calibration_gaps(each, means)
    )
