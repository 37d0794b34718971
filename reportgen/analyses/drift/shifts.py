"""How far a model's output has moved: the population stability index with its interval and test, and surges."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from reportgen.analyses.drift import BandShare, Shift, Surge
from reportgen.analyses.drift.periods import Calendar
from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import kish, ratio_or
from reportgen.stats.clusters import ENOUGH_CLUSTERS, clusters_of
from reportgen.stats.intervals import Interval, estimate, for_clusters
from reportgen.stats.metrics import Metric, register
from reportgen.stats.significance import fisher_between, z_value
from reportgen.wording import quote, significant

_DECILES = np.arange(1, 10) / 10
_MOST_CLASSES = 20
_TAIL = 0.01
_SINGLE_PRECISION = 2e-7
PSI = register(
    Metric(
        "Population stability index",
        "How far the model's output has moved from the reference's (PSI); without a reference, the latest period's "
        "from the earliest periods'. By custom, under 0.1 is stable and over 0.25 is a large shift.",
        "Σ (share − reference share) × ln(share / reference share)",
        name="psi",
        better="lower",
        highest=None,
    )
)
_SHARE_OF_LEVEL = 0.1  # the surges' share of the room for false alarms: one is plain where it matters


@dataclass(frozen=True)
class Banding:
    of: str
    labels: list[str]
    codes: Callable[[Rows], Array]  # each row's index into `labels`


def quantiles(values: Array, weights: Array | None, shares: Sequence[float] | Array) -> Array:
    """NumPy's default quantiles, and with weights what follows from them."""
    if weights is None:
        return np.quantile(values, shares)
    order = np.lexsort((weights, values))  # by weight too, so that the rows' order has no say
    order = order[weights[order] > 0]
    places = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(places[0] + np.asarray(shares) * (places[-1] - places[0]), places, values[order])


def shown_scores(rows: Rows, problem: Problem, column: int = 0) -> Array:
    """In the user's own points. Of competing classes, the top score. Of a regression, the prediction."""
    if problem.task == "regression":
        return _predicted(rows)
    assert rows.scores is not None
    if problem.task == "multiclass":
        return rows.scores.max(axis=0)
    return problem.in_users_units(np.asarray(rows.scores[column]))


def decile_edges(scores: Array, weights: Array | None) -> Array:
    """A band includes its lower edge. Ties leave fewer than ten bands, none of them empty."""
    edges = quantiles(scores, weights, _DECILES)
    ordered = np.sort(scores if weights is None else scores[weights > 0])
    above_lowest = np.searchsorted(ordered, ordered[0], "right")
    if above_lowest == len(ordered):  # a constant score: its own band, and one on either side
        return ordered[0] + np.array([-1, 1]) * (_SINGLE_PRECISION * abs(ordered[0]) or 1e-12)
    edges = np.where(edges <= ordered[0], ordered[above_lowest], edges)
    starts, first = np.unique(np.searchsorted(ordered, edges), return_index=True)
    # An edge often lies on a tie, which must stay in its band when the other sample stores it with fewer digits.
    room = (edges[first] - ordered[starts - 1]) / 2
    return edges[first] - np.minimum(_SINGLE_PRECISION * np.abs(edges[first]), room)


def _band_labels(edges: Array) -> list[str]:
    for digits in range(3, 9):
        texts = [np.format_float_positional(edge, digits, fractional=False, trim="-") for edge in edges + 0.0]
        if len(set(texts)) == len(texts):
            break
    texts = [(text if len(text) < 13 else f"{float(text):.{digits}g}").replace("-", "−") for text in texts]
    return [f"under {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"{texts[-1]} and over"]


def _by_score(of: str, scores: Callable[[Rows], Array], base: Rows) -> Banding:
    edges = decile_edges(scores(base), base.weights)
    return Banding(of, _band_labels(edges), lambda rows: np.searchsorted(edges, scores(rows), "right"))


def _predicted(rows: Rows) -> Array:
    assert rows.predicted is not None
    return rows.predicted


def _by_mark(problem: Problem) -> Banding:
    labels = ["wrong", "right"] if problem.pass_or_fail else ["wrong", "partly right", "right"]
    edges = [1] if problem.pass_or_fail else [1e-12, 1]
    return Banding("marks", labels, lambda rows: np.searchsorted(edges, _predicted(rows), "right"))


def _by_class(problem: Problem, base: Rows, current: Rows) -> Banding:
    """The classes that are predicted most in either sample, and one band for the rest."""
    names = [*problem.classes, "no answer"]
    size = max(len(names), int(_predicted(base).max()) + 1)
    shares = sum(np.bincount(_predicted(rows), minlength=size) / len(rows) for rows in (base, current))
    commonest = np.argsort(-np.asarray(shares)[: len(names)], kind="stable")[:_MOST_CLASSES]
    kept = np.sort(commonest[np.asarray(shares)[commonest] > 0])
    bands = np.full(size, len(kept))
    bands[kept] = np.arange(len(kept))
    has_others = int(np.count_nonzero(shares)) > len(kept)
    labels = [*(names[index] for index in kept), *["other classes"] * has_others]
    return Banding("predicted classes", labels, lambda rows: bands[_predicted(rows)])


def _by_label(problem: Problem, column: int) -> Banding:
    of = f"predictions of {quote(problem.classes[column])}"
    return Banding(of, ["not predicted", "predicted"], lambda rows: _predicted(rows)[column].astype(np.intp))


def _commonest_labels(base: Rows, current: Rows, by_scores: bool) -> list[int]:
    outputs = [rows.scores if by_scores else rows.predicted for rows in (base, current)]
    means = np.sum([output.mean(axis=1) for output in outputs if output is not None], axis=0)
    return sorted(np.argsort(-means, kind="stable")[:_MOST_CLASSES].tolist())


def bandings(problem: Problem, base: Rows, current: Rows) -> list[Banding]:
    """Each way in which the two samples' outputs can be compared. There is none if they share no kind of output."""
    has_scores = base.scores is not None and current.scores is not None
    has_labels = base.predicted is not None and current.predicted is not None
    if not (has_scores or has_labels):
        return []
    if problem.task == "graded":
        return [_by_mark(problem)]
    if not problem.classes:
        return [_by_score("predictions", _predicted, base)]
    if problem.task == "multilabel":
        return [
            _by_score(
                f"scores of {quote(problem.classes[column])}",
                partial(shown_scores, problem=problem, column=column),
                base,
            )
            if has_scores
            else _by_label(problem, column)
            for column in _commonest_labels(base, current, has_scores)
        ]
    found = []
    if has_scores:
        of = "scores" if problem.task == "binary" else "top scores"
        found.append(_by_score(of, partial(shown_scores, problem=problem), base))
    if has_labels and (problem.task == "multiclass" or not has_scores):
        found.append(_by_class(problem, base, current))
    return found


@dataclass(frozen=True)
class Mix:
    """How one sample's rows lie among the bands."""

    shares: Array
    size: float  # Kish's
    inflation: float = 1.0  # how much more the shares vary than those of so many independent rows
    spread: float = 1.0  # the part of the bands' degrees of freedom that this noise has; clusters tend to move as one
    clustered: bool = False

    @property
    def smoothed(self) -> Array:
        """With half a row more in each band, so that none is empty."""
        counts = self.shares * self.size + 0.5
        return counts / counts.sum()

    @property
    def noise(self) -> float:
        """One over the number of independent rows that it is worth."""
        return self.inflation / self.size


def _rao_scott(shares: Array, products: Array, size: float) -> tuple[float, float]:
    """A mix's inflation and spread. `products` sums, over independent units, those of their shares in two bands."""
    used = shares > 0
    shares, products, degrees = shares[used], products[np.ix_(used, used)], int(used.sum()) - 1
    centring = (np.eye(len(shares)) - shares[:, None]) / np.sqrt(shares)[:, None]
    covariance = centring @ products @ centring.T * size
    total = float(np.trace(covariance))
    if not degrees or total < 1e-9:
        return 1.0, 1.0
    return max(total / degrees, 1), min(total**2 / float(np.sum(covariance**2)) / degrees, 1)


def mix_of(rows: Rows, banding: Banding) -> Mix:
    """The rows must have some weight."""
    codes, weights, bands = banding.codes(rows), rows.weights_or_ones, len(banding.labels)
    weights = weights / weights.sum()
    shares = np.bincount(codes, rows.weights, bands).astype(float)
    shares /= shares.sum()
    size = float(len(rows) if rows.weights is None else kish(1.0, weights @ weights))
    if rows.clusters is None and rows.weights is None:
        return Mix(shares, size)
    if (clusters := clusters_of(rows)) is None:
        return Mix(shares, size, *_rao_scott(shares, np.diag(np.bincount(codes, weights**2, bands)), size))
    count = len(clusters.part)
    if count < ENOUGH_CLUSTERS:
        return Mix(shares, size, clusters.of_all_rows.rows_together.item(), clustered=True)
    table = np.bincount(clusters.cluster * bands + codes, weights, count * bands).reshape(-1, bands)
    products = table.T @ table * count / (count - 1)
    return Mix(shares, size, *_rao_scott(shares, products, size), clustered=True)


def _contributions(base: Mix, current: Mix) -> Array:
    return (current.smoothed - base.smoothed) * np.log(current.smoothed / base.smoothed)


def _p_value(base: Mix, current: Mix, psi: float) -> float:
    """Of PSI or Pearson's statistic, whichever is smaller: each runs high on a different kind of sparse band."""
    from scipy.special import chdtrc  # slow to import

    pooled = (base.shares * base.size + current.shares * current.size) / (base.size + current.size)
    used = pooled > 0
    if used.sum() < 2:
        return 1.0
    pearson = float(np.sum((current.shares - base.shares)[used] ** 2 / pooled[used]))
    noise, spread = base.noise + current.noise, min(base.spread, current.spread)
    return float(chdtrc(spread * (used.sum() - 1), spread * min(psi, pearson) / noise))


def _interval(base: Mix, current: Mix, psi: float, p_value: float, confidence: float) -> Interval:
    """The root of PSI is a distance, whose error is nearly normal. Noise in the other directions only adds to it."""
    variance = 0.0
    for own, other in ((base, current), (current, base)):
        slopes = np.log(own.smoothed / other.smoothed) - other.smoothed / own.smoothed
        variance += float(own.smoothed @ (slopes - own.smoothed @ slopes) ** 2) * own.noise / own.spread
    noise = base.noise + current.noise
    reach = z_value(confidence) * math.sqrt(variance / (4 * psi) if psi > 1e-12 else noise)
    across = noise * max(len(base.shares) - 2, 0)
    low = max(max(math.sqrt(psi) - reach, 0) ** 2 - across, 0) if p_value < 1 - confidence else 0
    interval = Interval(low, max((math.sqrt(psi) + reach) ** 2 - across, reach**2), "root-psi")
    return for_clusters(interval) if current.clustered else interval


def _shift(banding: Banding, base: Mix, current: Mix, confidence: float) -> Shift:
    parts = _contributions(base, current)
    psi = float(parts.sum())
    p_value = _p_value(base, current, psi)
    bands = zip(banding.labels, base.shares, current.shares, parts, strict=True)
    return Shift(
        of=banding.of,
        psi=estimate(psi, _interval(base, current, psi, p_value, confidence)),
        p_value=p_value,
        bands=[
            BandShare(label=label, reference=before, share=now, contribution=part) for label, before, now, part in bands
        ],
    )


@dataclass(frozen=True)
class BaseSample:
    """The rows that others are measured against."""

    rows: Rows
    bandings: Sequence[Banding]
    mixes: Sequence[Mix]
    confidence: float

    def shift(self, rows: Rows, tests: int = 1) -> Shift:
        """In the banding that shows most. `tests` is the number of samples that are tested like this one."""
        shifts = [
            _shift(banding, base, mix_of(rows, banding), self.confidence)
            for banding, base in zip(self.bandings, self.mixes, strict=True)
        ]
        # By the lower limit, since noise inflates a banding with many bands more than one with few.
        largest = max(shifts, key=lambda shift: (shift.psi.low, shift.psi.value))
        psi = largest.psi.having(high=max(shift.psi.high or 0 for shift in shifts))
        return largest.having(psi=psi, p_value=min(largest.p_value * len(shifts) * tests, 1))


def base_sample_of(base: Rows, bandings: Sequence[Banding], confidence: float) -> BaseSample:
    return BaseSample(base, bandings, [mix_of(base, banding) for banding in bandings], confidence)


# Surges: a rare answer that became several times as common, or as rare, which PSI cannot see within a band

Watched = tuple[Banding, dict[int, str]]  # with some of its bands, each as it completes "the share of rows ..."


def _decisions(problem: Problem, base: Rows, current: Rows) -> list[Watched]:
    if not problem.classes or base.predicted is None or current.predicted is None:
        return []
    if problem.task == "multilabel":
        columns = _commonest_labels(base, current, by_scores=False)
        return [(_by_label(problem, each), {1: f"predicted {quote(problem.classes[each])}"}) for each in columns]
    banding = _by_class(problem, base, current)
    named = problem.classes[1:] if problem.task == "binary" else problem.classes
    phrases = {label: f"predicted {quote(label)}" for label in named} | {"no answer": "left unanswered"}
    return [(banding, {band: phrases[label] for band, label in enumerate(banding.labels) if label in phrases})]


def _highest_scores(problem: Problem, base: Rows, current: Rows) -> list[Watched]:
    """The base's riskiest hundredth, where any cut for a rare event would lie."""
    if problem.task != "binary" or base.scores is None or current.scores is None:
        return []
    edge = float(quantiles(base.scores[0], base.weights, [1 - _TAIL])[0])

    def codes(rows: Rows) -> Array:
        assert rows.scores is not None
        return np.asarray(rows.scores[0] >= edge - _SINGLE_PRECISION * abs(edge), dtype=np.intp)

    phrase = (
        f"scored {significant(problem.in_users_units(edge), 3)} or {'less' if problem.lower_is_positive else 'more'}"
    )
    return [(Banding("scores", ["the rest", "the riskiest"], codes), {1: phrase})]


@dataclass(frozen=True)
class SurgeTest:
    """The answers whose shares are held against those in some earlier rows."""

    banding: Banding
    phrases: dict[int, str]  # the bands that are watched, each as it completes "the share of rows ..."
    base: Rows
    tests: int
    options: StatisticsOptions

    @cached_property
    def _before(self) -> Mix:
        return mix_of(self.base, self.banding)

    def _is_large(self, shares: Array) -> Array:
        """By band, along the last axis. Of a common answer, it is the rest that multiplies."""
        before, factor = self._before.shares, self.options.limits.surge
        before, shares = np.where(before > 0.5, 1 - before, before), np.where(before > 0.5, 1 - shares, shares)
        is_watched = np.isin(np.arange(len(before)), list(self.phrases))
        return np.asarray(is_watched & (np.maximum(shares, before) > factor * np.minimum(shares, before)))

    def surges(self, rows: Rows, tries: int = 1) -> Iterator[Surge]:
        before, now = self._before, mix_of(rows, self.banding)
        for band in np.flatnonzero(self._is_large(now.shares)).tolist():
            rates = np.array([[before.shares[band]], [now.shares[band]]])
            p_value = fisher_between(rates, 1 / np.array([[before.noise], [now.noise]])).item() * self.tests * tries
            if p_value < _SHARE_OF_LEVEL * (1 - self.options.confidence):
                yield Surge(of=self.phrases[band], before=rates[0, 0], after=rates[1, 0], p_value=p_value)

    def _clearest(self, counts: Array) -> int:
        """Of several stretches' counts by band, the one whose large change stands out most."""
        before, sizes = self._before, counts.sum(axis=1, keepdims=True)
        shares = counts / sizes
        pooled = (counts + before.shares * before.size) / (sizes + before.size)
        squares = ratio_or((shares - before.shares) ** 2, pooled * (1 - pooled) * (1 / sizes + 1 / before.size), 0)
        return int((squares * self._is_large(shares)).max(axis=1).round(6).argmax())

    def over_time(self, calendar: Calendar, later: Sequence[int]) -> Iterator[Surge]:
        """In one period, or from one on."""
        counts = band_counts(calendar, self.banding)[later]
        alone, start = later[self._clearest(counts)], later[self._clearest(np.cumsum(counts[::-1], axis=0)[::-1])]
        for first, last in dict.fromkeys([(start, later[-1]), (alone, alone)]):
            for surge in self.surges(calendar.between(first, last), 2 * len(later)):
                yield surge.having(first=calendar.labels[first], last=calendar.labels[last])


def band_counts(calendar: Calendar, banding: Banding) -> Array:
    """By period and band, with weights whose mean is 1."""
    bands, weights = len(banding.labels), calendar.rows.weights_or_ones
    cells = calendar.period.astype(np.intp) * bands + banding.codes(calendar.rows)
    return np.bincount(cells, weights / weights.mean(), len(calendar.labels) * bands).reshape(-1, bands)


def surge_tests(problem: Problem, base: Rows, current: Rows, options: StatisticsOptions) -> list[SurgeTest]:
    """The model's own answers come first."""
    found = [*_decisions(problem, base, current), *_highest_scores(problem, base, current)]
    tests = sum(len(phrases) for _, phrases in found)
    return [SurgeTest(banding, phrases, base, tests, options) for banding, phrases in found]


def clearest(by_test: Sequence[Sequence[Surge]]) -> Surge | None:
    """Of the first test that saw any. A rise comes before the fall that makes room for it."""
    surges = next((surges for surges in by_test if surges), ())
    return min(surges, key=lambda surge: (surge.after < surge.before, surge.p_value), default=None)
