"""Questions that any kind of part may be asked: is it worse than the other rows, or off its stated risk?

Against chance, an estimate's limits stand beside its trivial figure. Against the same part elsewhere is contrast.py.
Every p-value here is NaN for a part that cannot be tested, and is not yet corrected for the number of parts.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import (
    DUST,
    Amounts,
    amounts_of,
    bessel,
    kish,
    quietly,
    ratio,
    ratio_or,
    sums_of_the_rest,
    times,
)
from reportgen.stats.clusters import (
    ENOUGH_CLUSTERS,
    INDEPENDENT,
    Clusters,
    DesignEffect,
    Naming,
    Occupancy,
    Units,
    clusters_of,
)
from reportgen.stats.evaluation import Evaluation
from reportgen.stats.intervals import newcombe_variance, uneven_size
from reportgen.stats.label_estimates import LabelTally
from reportgen.stats.label_metrics import table_figure
from reportgen.stats.metrics import MeanMetric, metric_of
from reportgen.stats.samples import Sample, codes_of
from reportgen.stats.significance import fisher_between, normal_p, poisson_p, student_p
from reportgen.stats.tables import Tabulator, outcome_kinds
from reportgen.stats.tally import Tally, label_columns

THREE_STANDARD_ERRORS = float(normal_p(3, 1))
_ROWS_FOR_A_NORMAL_TEST = 30
# What a row is to the test of one part's proportion: a miss or a hit of the others, one of its own, or no trial.
_OWN, _NO_TRIAL = 2, 4


@dataclass(frozen=True)
class Rates:
    """How often something happens in each part, and how much evidence lies beneath that."""

    rows: Rows
    happened: Array
    codes: Array
    count: int

    @cached_property
    def _sums(self) -> Amounts:
        """Each is (2, parts): of the rows where it did not happen, and where it did."""
        sums = amounts_of(self.rows).summed(self.codes.astype(np.intp) + self.count * self.happened, 2 * self.count)
        return Amounts(*(each.reshape(2, -1) for each in sums))

    @property
    def totals(self) -> Amounts:
        return Amounts(*(each.sum(axis=0) for each in self._sums))

    @property
    def hits(self) -> Array:
        return self._sums.weight[1]

    @cached_property
    def rate(self) -> Array:
        return ratio_or(self.hits, self.totals.weight, 0)

    @property
    def even_rows(self) -> Array:
        """The number of evenly weighted rows at which the rate would have its variance."""
        return uneven_size(*self._sums.weight[::-1], *self._sums.square[::-1])

    @cached_property
    def clusters(self) -> Clusters | None:
        return clusters_of(self.rows, self.codes, self.count)

    @cached_property
    def influence(self) -> Array:
        return (self.happened - self.rate[self.codes]) * ratio_or(1, self.totals.weight, 0)[self.codes]

    @cached_property
    def effect(self) -> DesignEffect:
        return INDEPENDENT if self.clusters is None else self.clusters.effect(self.influence)

    @cached_property
    def _by_cluster(self) -> tuple[Array, Array, Array]:
        """For each cluster within a part, which of the rows' clusters it is and its Σψ. Then each part's variance."""
        assert self.clusters is not None and self.rows.clusters is not None
        whole, sums = np.zeros(len(self.clusters.part), dtype=np.intp), self.clusters.sums(self.influence)
        whole[self.clusters.cluster] = self.rows.clusters
        return whole, sums, np.maximum(*map(self.clusters.by_part, (sums**2, self.clusters.squares(self.influence))))

    def correlation_with(self, other: int) -> Array:
        """Of each rate with one part's, which comes from the clusters that they share."""
        if self.clusters is None:
            return np.zeros(self.count)
        whole, sums, variance = self._by_cluster
        of_other = np.bincount(whole, sums * (self.clusters.part == other))
        return ratio_or(self.clusters.by_part(sums * of_other[whole]), np.sqrt(variance * variance[other]), 0)


class AgainstTheRest(NamedTuple):
    value: Array
    others: Array
    p_value: Array


def _clustered_rate_tests(tally: Tally, roles: Array, rates: Array, trials: Array) -> tuple[Array, Array]:
    """The t test on the difference of the two sides' influences, and what to divide their sizes by for Fisher's."""
    assert tally.sample is not None
    rows = tally.sample.without_scores
    clusters = clusters_of(rows)  # whole, since one may have rows on both sides
    assert clusters is not None
    clusters = clusters.regrouped(outcome_kinds(label_columns(rows, tally.problem), codes_of(rows))[0]).condensed()
    tried = np.flatnonzero(roles != _NO_TRIAL)
    naming = Naming(tried, tally.outcomes.part[tried], _OWN + roles[tried], roles)
    own, others = (np.array([[0], [1]]) - rate for rate in rates)
    by_role = np.nan_to_num(np.vstack([-others / trials[1], own / trials[0], np.zeros(tally.count)]))
    p_values, divisors = np.zeros(tally.count), np.ones((2, tally.count))
    for some, seen in clusters.against_the_rest(naming, range(tally.count)):
        role, seen = seen.unit, replace(seen, unit=None)
        assert role is not None
        influence = by_role[role, some.start + seen.part[seen.cluster]]
        sides = np.array([seen.occupancy(seen.rows_among(role // 2 == side)) for side in (1, 0)])
        effect = seen.effect(influence, Occupancy(*np.where(sides[0, 0] >= sides[1, 0], *sides)))
        variance = seen.by_part(seen.squares(influence))
        tails = student_p(rates[0, some] - rates[1, some], np.sqrt(variance * effect.ratio), effect.degrees)
        p_values[some] = np.where(variance > 0, tails, 0)
        # A side that never varies, or lies in a few clusters, cannot show how alike a cluster's rows are.
        is_unknown = (sides[:, 0] < ENOUGH_CLUSTERS) | np.isin(rates[:, some], (0, 1))
        divisors[:, some] = np.where(is_unknown, sides[:, 1], 1)
    return p_values, divisors


@quietly()
def rate_against_the_rest(name: str, tally: Tally, whole: LabelTally) -> AgainstTheRest:
    """Fisher's test of a label metric that is a proportion. `whole` holds the same rows as one part."""
    outcomes = tally.outcomes
    as_one = Tabulator(replace(outcomes, part=0 * outcomes.part, count=1), outcomes.labels[1])
    is_hit, is_trial = table_figure(name, tally.options).outcomes_counted(whole.tables.nudged, as_one)
    _, weight, square = outcomes.amounts
    own = outcomes.parts.sum(np.array([weight * is_hit, weight * is_trial, square * is_trial]))
    hits, trials, squares = np.stack([own, sums_of_the_rest(own.T).T], axis=1)
    rates, tested = ratio(hits, trials), np.flatnonzero((trials > 0).all(axis=0))
    by_clusters, divisors, p_values = np.zeros(tally.count), np.ones((2, tally.count)), np.full(tally.count, np.nan)
    if tally.is_clustered and len(tested):
        by_clusters, divisors = _clustered_rate_tests(tally, np.where(is_trial, is_hit, _NO_TRIAL), rates, trials)
    exact = fisher_between(rates[:, tested], (kish(trials, squares) / divisors)[:, tested])
    p_values[tested] = np.maximum(by_clusters[tested], exact)
    return AgainstTheRest(rates[0], rates[1], p_values)


def _degrees_of_auc(tally: Tally) -> Array:
    """Of its variance: one less than the clusters that the rarer class is worth."""
    clusters = tally.clusters
    if clusters is None or tally.sample is None:
        return np.full(tally.count, np.inf)
    sides = [clusters.rows_among(tally.sample.truth == side) for side in (0, 1)]
    return np.min([kish(clusters.by_part(rows), clusters.by_part(rows**2)) for rows in sides], axis=0) - 1


@quietly()
def auc_against_the_rest(evaluation: Evaluation) -> AgainstTheRest:
    """Each part's ROC AUC against the other parts' mean, where the normal approximation can be trusted."""
    auc, sizes, degrees = evaluation.overall["roc_auc"], evaluation.tally.class_sizes, _degrees_of_auc(evaluation.tally)
    found = AgainstTheRest(auc.value, *np.full((2, len(sizes)), np.nan))
    tested = ~np.isnan(auc.value) & (sizes.min(axis=1) >= _ROWS_FOR_A_NORMAL_TEST) & (degrees >= ENOUGH_CLUSTERS - 1)
    if tested.sum() < 2:
        return found
    values, sizes, degrees = auc.value[tested], sizes[tested], degrees[tested]
    weights = 1 / (1 / sizes).sum(axis=1)
    common = np.clip(np.average(values, weights=weights), 0, 1)
    variances = np.maximum(auc.error[tested] ** 2, newcombe_variance(common, *sizes.T))
    weight, total, variance, freedom = sums_of_the_rest(
        np.column_stack([weights, weights * values, weights**2 * variances, degrees])
    ).T
    found.others[tested] = total / weight
    found.p_value[tested] = student_p(
        values - total / weight, np.sqrt(variances + variance / weight**2), np.minimum(degrees, freedom)
    )
    return found


@quietly()
def mean_against_the_rest(name: str, evaluation: Evaluation) -> AgainstTheRest:
    """Welch's test of a metric that is a mean of rows. A small part's variance is not taken as under the others'."""
    mean, tally = evaluation.overall[name], evaluation.tally
    has_weight = tally.weight > 0
    variance = np.where(has_weight, mean.error**2 * bessel(tally.size), 0)
    degrees = np.where(has_weight, np.minimum(tally.size - 1, mean.effect.degrees), 0)
    weight, total, spread, of_one_row, freedom = sums_of_the_rest(
        np.column_stack(
            [
                tally.weight,
                np.nan_to_num(tally.weight * mean.value),
                tally.weight**2 * variance,
                tally.weight * variance * tally.size / np.nan_to_num(mean.effect.ratio, nan=1),
                degrees,
            ]
        )
    ).T
    own, others = np.maximum(variance, of_one_row / weight / tally.size), spread / weight**2
    satterthwaite = (own + others) ** 2 / (own**2 / degrees + others**2 / freedom)
    is_tested = (np.minimum(degrees, freedom) >= ENOUGH_CLUSTERS - 1) & (own + others > 0)
    p_values = student_p(mean.value - total / weight, np.sqrt(own + others), np.where(is_tested, satterthwaite, np.inf))
    return AgainstTheRest(mean.value, total / weight, np.where(is_tested, p_values, np.nan))


@dataclass(frozen=True)
class Events:
    """By part and class, and zero where O:E is undefined."""

    observed: Array
    expected: Array
    variance: Array  # of `observed`, given `expected`. With clusters, widened as an interval would be.
    typical_weight: Array

    @property
    def dispersion(self) -> Array:
        """The variance for each event. Counts divided by this vary as Poisson counts do."""
        return np.where(self.variance > 0, ratio(self.variance, self.observed), self.typical_weight)

    @quietly()
    def against_stated_risk(self) -> Array:
        tails = poisson_p(self.observed[None] / self.dispersion, self.expected[None] / self.dispersion)
        return np.where(self.expected > 0, tails, np.nan)

    @quietly()
    def against_the_rest(self) -> AgainstTheRest:
        own = np.array([self.observed, self.expected, self.variance])
        total, (observed, expected, variance) = own.sum(axis=1), map(sums_of_the_rest, own)
        # A few events say little of their own dispersion, so it is never taken as less than all the rows'.
        common = np.where(total[2] > 0, total[2] / total[0], self.typical_weight)
        dispersions = np.maximum([self.dispersion, ratio_or(variance, observed, 0)], common)
        counts, exposures = np.array([[self.observed, observed], [self.expected, expected]]) / dispersions
        tails = poisson_p(counts, exposures * counts.sum(axis=0) / exposures.sum(axis=0))
        is_tested = (self.expected > 0) & (total[0] > 0) & (expected > 1e-9 * total[1])
        return AgainstTheRest(self.observed / self.expected, observed / expected, np.where(is_tested, tails, np.nan))


@quietly()
def events_of(evaluation: Evaluation) -> Events | None:
    """Where the scores are probabilities."""
    found, tally = evaluation.classes.get("oe_ratio"), evaluation.tally
    if found is None:
        return None
    # These tests are judged far out in the tail, where few clusters matter most.
    widening = found.effect.widening(1 - THREE_STANDARD_ERRORS)
    variance = found.error**2 / found.effect.ratio * evaluation.expected**2 * widening
    figures = tally.support, evaluation.expected, variance, (tally.weight / tally.size)[:, None] * widening
    return Events(*np.where(np.isnan(found.value), 0, figures))


@dataclass(frozen=True)
class Series:
    """A figure in each part, for any contrast between the parts. NaN in those that cannot define it."""

    metric: str
    sample: Sample  # in the order of the parts
    values: Array
    # Each row's influence on its own part's value. It is taken about the value of all parts, since a test supposes them
    # alike, and a part with one event would otherwise show no variance.
    influence: Array
    noise: Array  # proportional to each part's variance, and known without looking at its errors
    unit: float = 1  # the figure is this times a value. It is negative for a loss, so that a higher value is better.

    @cached_property
    def defined(self) -> Array:
        return np.flatnonzero(np.isfinite(self.values) & (self.noise > 0))

    @cached_property
    def own_variances(self) -> Array:
        return _units(self.sample).sum_of_squares(self.influence)[self.defined]

    @cached_property
    def pooled_variances(self) -> Array:
        noise = self.noise[self.defined]
        return noise * np.average(self.own_variances / noise, weights=1 / noise)

    @cached_property
    def _clusters(self) -> Clusters | None:
        return clusters_of(self.sample.rows)  # whole, since one may have rows in many parts

    def z_of(self, coefficients: Array) -> tuple[float, float]:
        """For the sum of the defined values times these, with its degrees of freedom."""
        # The larger variance serves: the pooled one is too small after a few misses.
        variance = max(coefficients**2 @ self.pooled_variances, coefficients**2 @ self.own_variances)
        effect = INDEPENDENT
        if (clusters := self._clusters) is not None:
            by_part = np.zeros(self.sample.count)
            by_part[self.defined] = coefficients
            influence = self.influence * self.sample.parts.spread(by_part)
            bearing = clusters.rows_among(times(influence, self.sample.rows.weights) != 0)
            effect = clusters.effect(influence, clusters.occupancy(bearing))
        z = coefficients @ self.values[self.defined] / np.sqrt(variance * effect.ratio)
        return np.asarray(z).item(), np.asarray(effect.degrees).item()


def _units(sample: Sample) -> Units:
    return Units(sample.parts, amounts_of(sample.rows))


class _Credit(NamedTuple):
    """Classes whose figure in a part is the mean credit of their rows there. An AUC's rows are on two sides."""

    credit: Array
    label: Array
    is_outside: Array | None = None


def _mean_over_classes(metric: str, sample: Sample, credits: Iterable[_Credit]) -> Series:
    """A class that a part lacks is left out there, and does not move the mean by being easy or hard."""
    levels, influence, amounts = [np.zeros(0)], np.zeros(len(sample)), amounts_of(sample.rows)
    departures, noise, classes = np.zeros((3, sample.count))
    for credit, label, is_outside in credits:
        shape = 1 if is_outside is None else 2, sample.count, int(label.max()) + 1
        place = np.ravel_multi_index((0 if is_outside is None else is_outside, sample.parts.codes, label), shape)
        _, totals, squares = (each.reshape(shape) for each in amounts.summed(place, int(np.prod(shape))))
        occurs = (totals > 0).all(axis=0)
        occurs &= occurs.sum(axis=0) > 1
        credited = np.bincount(place, times(credit, amounts.weight), totals.size).reshape(shape)[0] * occurs
        level, levers = ratio_or(credited.sum(axis=0), (totals[0] * occurs).sum(axis=0), 0), ratio_or(occurs, totals, 0)
        influence += levers.take(place) * (credit - level[label])
        spread = level * (1 - level)
        noise += (levers**2 * squares).sum(axis=0) @ np.where(spread > DUST, spread, 0)  # rounding is no noise
        levels.append(level[occurs.any(axis=0)])
        departures += np.where(occurs, ratio_or(credited, totals[0], 0) - level, 0).sum(axis=1)
        classes += occurs.sum(axis=1)
    every_level = np.concatenate(levels)
    values = np.clip(ratio(every_level.sum(), len(every_level)) + ratio(departures, classes), 0, 1)
    return Series(
        metric, sample, values, ratio_or(influence, sample.parts.spread(classes), 0), ratio_or(noise, classes**2, 0)
    )


def ranking_series(sample: Sample, problem: Problem) -> Series:
    def credits(columns: int) -> Iterator[_Credit]:
        for column in range(columns):
            yield _Credit(sample.placements(column), np.zeros(1, dtype=np.intp), ~sample.cases(column).happened)

    assert sample.rows.scores is not None
    metric = "roc_auc" if problem.task == "binary" else "roc_auc_macro"
    return _mean_over_classes(metric, sample, credits(len(sample.rows.scores)))


def label_series(sample: Sample, problem: Problem) -> Series:
    """Balanced accuracy, the mean of the classes' recalls."""
    truth, right = sample.rows.truth, sample.rows.truth == sample.rows.predicted
    if problem.task == "multilabel":
        return _mean_over_classes("balanced_accuracy_macro", sample, map(_Credit, right, truth.astype(np.uint8)))
    return _mean_over_classes("balanced_accuracy", sample, [_Credit(right, truth)])


def calibration_series(sample: Sample, counted: Array) -> Series:
    """Observed over expected events of a binary model, in the parts that `counted` marks."""
    cases, units = sample.cases(0), _units(sample)
    observed, expected = (
        counted * units.parts.sum(times(each, units.amounts.weight)) for each in (cases.happened, cases.score)
    )
    expected[expected < 1e-100] = 0
    risks, levers = cases.score * ratio_or(observed.sum(), expected.sum(), 0), cases.of_part(ratio_or(1, expected, 0))
    noise = units.parts.sum(times(levers**2 * risks * (1 - np.minimum(risks, 0.95)), units.amounts.square))
    return Series("oe_ratio", sample, ratio(observed, expected), levers * (cases.happened - risks), noise)


@quietly()
def mean_series(name: str, sample: Sample, problem: Problem) -> Series:
    """Of a metric that is a mean of rows."""
    metric, units = metric_of(name, problem), _units(sample)
    assert isinstance(metric, MeanMetric)
    (term,) = metric.terms(sample.rows, problem, StatisticsOptions())
    overall = float(np.average(term, weights=sample.rows.weights)) or 1.0
    unit = -overall if metric.better == "lower" else overall
    _, weight, square = units.amounts.summed(sample.parts.codes, sample.count)
    means = ratio(np.bincount(sample.parts.codes, times(term, units.amounts.weight), sample.count), weight)
    influence = ratio_or((term - overall) / unit, sample.parts.spread(weight), 0)
    return Series(name, sample, means / unit, influence, ratio_or(square, weight**2, 0), unit)


def skill_series(sample: Sample, problem: Problem, by_scores: bool, by_labels: bool) -> list[Series]:
    """The figures that do not move with the classes' shares, as far as two parts define them."""
    found = []
    if name := problem.traits.mean_of_rows:
        found.append(mean_series(name, sample, problem))
    if by_scores:
        found.append(ranking_series(sample, problem))
    if by_labels:
        found.append(label_series(sample, problem))
    return [series for series in found if len(series.defined) > 1]
