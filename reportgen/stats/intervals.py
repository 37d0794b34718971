"""Estimates as arrays, and the interval methods that belong to no one metric. docs/methods.md gives the reasons."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from reportgen.records import Difference, Estimate
from reportgen.rows import Array
from reportgen.stats.arithmetic import kish, ratio, ratio_or
from reportgen.stats.clusters import INDEPENDENT, DesignEffect
from reportgen.stats.metrics import Metric
from reportgen.stats.significance import score_limits, z_value

AnyEstimate = TypeVar("AnyEstimate", bound=Estimate)


class Interval(NamedTuple):
    """Limits and their method, or arrays of them."""

    low: Any
    high: Any
    method: Any


NO_INTERVAL = Interval(math.nan, math.nan, "")


def chosen(holds: Array, interval: Interval, otherwise: Interval) -> Interval:
    """The first interval for the parts in which a condition holds, and the second for the rest."""
    low, high = np.where(holds, interval.low, otherwise.low), np.where(holds, interval.high, otherwise.high)
    return Interval(low, high, np.where(holds, np.array(interval.method, object), np.array(otherwise.method, object)))


def renamed(name: Callable[..., str], *methods: Any) -> Any:
    """A method's name, or an array of them, as a function of others."""
    return np.frompyfunc(cache(name), len(methods), 1)(*methods)


def with_t(method: str, *sources: str | None) -> str:
    """The name of a method whose limits rest on Student's quantile: always, or if those of any source do."""

    def has_t(name: str | None) -> bool:
        return "t" in (name or "").split("-")

    inherits = not sources or any(map(has_t, sources))
    return f"{method}-t" if inherits and not has_t(method) else method


def for_clusters(interval: Interval, clustered: bool = True) -> Interval:
    if not clustered:
        return interval
    return interval._replace(method=renamed(lambda method: f"{with_t(method)}-clustered", interval.method))


@dataclass(frozen=True)
class Estimates:
    """One figure of many parts, or of many parts and classes, in arrays of one shape.

    A value of NaN is undefined if it has a reason. Without one, the figure does not apply there.
    """

    value: Array
    low: Array
    high: Array
    method: Array
    undefined: Array
    error: Array  # the standard error, where one is stated
    trivial: Array
    p_value: Array
    effect: DesignEffect

    @property
    def applies(self) -> Array:
        return ~np.isnan(self.value) | np.not_equal(self.undefined, np.array(None))

    def of_last_class(self) -> "Estimates":
        """By part alone. Of binary data, that class is the positive one."""
        *arrays, effect = vars(self).values()
        value, low, high, method, undefined, error, trivial, p_value = (each[:, -1] for each in arrays)
        effect = DesignEffect(effect.ratio[:, -1], effect.degrees[:, -1])
        return Estimates(value, low, high, method, undefined, error, trivial, p_value, effect)

    def only_where(self, holds: Array) -> "Estimates":
        if holds.all():
            return self
        undefined = np.where(holds, self.undefined, np.array(None))
        return replace(self, value=np.where(holds, self.value, np.nan), undefined=undefined)

    def records(self, kind: type[AnyEstimate]) -> list[AnyEstimate | None]:
        figures = np.array([self.value, self.low, self.high, self.error, self.trivial, self.p_value]).reshape(6, -1)
        numbers = np.where(np.isfinite(figures), figures, np.array(None)).tolist()
        found: list[AnyEstimate | None] = []
        for value, low, high, error, trivial, p, method, reason in zip(
            *numbers, self.method.flat, self.undefined.flat, strict=True
        ):
            if value is None:
                found.append(None if reason is None else kind(undefined=reason, trivial=trivial))
                continue
            fields = {
                "value": value,
                "low": low,
                "high": high,
                "method": method,
                "standard_error": error,
                "trivial": trivial,
            }
            if kind is Difference:
                fields["p_value"] = p
            found.append(kind.model_validate(fields))
        return found


def estimates(
    value: Array,
    interval: Interval,
    undefined: Any = None,
    *,
    error: Any = np.nan,
    trivial: Any = np.nan,
    p_value: Any = np.nan,
    effect: DesignEffect = INDEPENDENT,
) -> Estimates:
    """Each interval is made to contain its value."""
    has_interval = np.isfinite(interval.low) & np.isfinite(interval.high) & np.isfinite(value)

    def full(values: Any) -> Array:
        return np.full(value.shape, values, dtype=float)

    return Estimates(
        value=value,
        low=np.where(has_interval, np.minimum(interval.low, value), np.nan),
        high=np.where(has_interval, np.maximum(interval.high, value), np.nan),
        method=np.where(has_interval, np.array(interval.method, object), np.array(None)),
        undefined=np.where(np.isnan(value), np.array(undefined, object), np.array(None)),
        error=full(error),
        trivial=full(trivial),
        p_value=np.where(has_interval, p_value, np.nan),
        effect=DesignEffect(full(effect.ratio), full(effect.degrees)),
    )


def from_records(records: Sequence[Estimate | None]) -> Estimates:
    given = [record or Estimate() for record in records]
    numbers = [(each.value, each.low, each.high, each.standard_error, each.trivial) for each in given]
    value, low, high, error, trivial = np.array(numbers, dtype=float).reshape(-1, 5).T
    interval = Interval(low, high, [each.method for each in given])
    return estimates(value, interval, [each.undefined for each in given], error=error, trivial=trivial)


def by_part(figures: Mapping[str, Estimates], count: int, kind: type[AnyEstimate]) -> list[dict[str, AnyEstimate]]:
    """Records, which are made last: for each of so many parts, its figures by name."""
    parts: list[dict[str, AnyEstimate]] = [{} for _ in range(count)]
    for name, found in figures.items():
        for part, record in zip(parts, found.records(kind), strict=True):
            if record is not None:
                part[name] = record
    return parts


def estimate(value: Any, interval: Interval) -> Estimate:
    """One defined estimate."""
    (record,) = estimates(np.array([value], dtype=float), interval).records(Estimate)
    assert record is not None
    return record


def wilson(share: Any, size: Any, confidence: float) -> tuple[Any, Any]:
    pull = ratio(z_value(confidence) ** 2, size)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.where(share <= 0, 0, centre - half), np.where(share >= 1, 1, centre + half)


def size_for(share: Array, variance: Array, otherwise: Any) -> Array:
    """The number of trials at which a proportion would have this variance."""
    varies = (variance > 0) & (share > 1e-12) & (share < 1 - 1e-12)
    return np.where(varies, share * (1 - share) / variance, otherwise)


def uneven_size(hits: Array, misses: Array, hit_square: Array, miss_square: Array) -> Array:
    """The number of even trials at which a proportion of weighted rows would have its variance, Σψ²."""
    share = ratio_or(hits, hits + misses, 0)
    spread = (1 - share) ** 2 * hit_square + share**2 * miss_square
    return np.where(
        hits * misses > 0, ratio_or(hits * misses, spread, 0), kish(hits + misses, hit_square + miss_square)
    )


def on_logit_scale(share: Array, reach: Array) -> tuple[Array, Array]:
    """A margin around a share strictly between 0 and 1, carried to the log-odds and back."""
    stretch = np.exp(np.minimum(reach / (share * (1 - share)), 700))
    return share / (share + (1 - share) * stretch), share / (share + (1 - share) / stretch)


def on_log_scale(value: Array, reach: Array) -> tuple[Array, Array]:
    stretch = np.exp(np.minimum(reach / value, 50))
    return value / stretch, value * stretch


def to_unit(value: Any, metric: Metric) -> Any:
    """A bounded metric on a scale of 0 to 1."""
    return (value - metric.lowest) / metric.span


def from_unit(ends: tuple[Any, Any], method: str, metric: Metric) -> Interval:
    low, high = (metric.lowest + end * metric.span for end in ends)
    return Interval(low, high, method)


def within_bounds(interval: Interval, metric: Metric) -> Interval:
    lowest, highest = metric.bounds
    return Interval(np.maximum(interval.low, lowest), np.minimum(interval.high, highest), interval.method)


def newcombe_variance(auc: Any, positives: Any, negatives: Any) -> Any:
    shared = np.maximum((positives + negatives) / 2 - 1, 0)
    return auc * (1 - auc) * (1 + shared * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / (positives * negatives)


def newcombe(auc: Array, positives: Array, negatives: Array, confidence: float, wanted: Array) -> Array:
    """Newcombe's score interval for an AUC. It takes a search, so only the parts that are `wanted` get it."""
    z_squared, limits, wanted = z_value(confidence) ** 2, np.full((2, *auc.shape), np.nan), wanted & ~np.isnan(auc)
    auc, sides = auc[wanted], (positives[wanted], negatives[wanted])
    if len(auc):
        limits[:, wanted] = score_limits(lambda t: (auc - t) ** 2 <= z_squared * newcombe_variance(t, *sides), auc, 0.0)
    return limits


def averaged_margin(reach: Array, margins: Array, reaches: Array) -> Array:
    """How far the interval of an average extends on one side. Classes lie along the last axis.

    `reach` is its normal margin. `margins` are its classes' own on that side and `reaches` their normal ones, both
    times each class's share. Where one class dominates, this gives that class's margin. Where many take part it tends
    to `reach`, yet classes that show no error still leave doubt.
    """
    squares = margins**2
    skew = ratio_or((squares * (margins - reaches)).sum(axis=-1), squares.sum(axis=-1), 0)
    # A class's short side is short partly because it is small, which an average of several is not.
    dominance = ratio_or(squares.max(axis=-1), squares.sum(axis=-1), 0)
    return np.maximum(reach + np.where(skew > 0, skew, skew * dominance), 0)
