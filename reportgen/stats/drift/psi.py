"""The population stability index, with its interval and its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array, Predictions
from reportgen.report.records.stability import BandShare, Shift
from reportgen.stats.arithmetic import kish
from reportgen.stats.drift.banding import Banding
from reportgen.stats.drift.samples import weights_of
from reportgen.stats.metrics.catalog import Metric, register
from reportgen.stats.uncertainty.clusters import ENOUGH_CLUSTERS, for_clusters, occupancy
from reportgen.stats.uncertainty.intervals import Interval, estimate, z_value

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


def mix_of(rows: Predictions, banding: Banding) -> Mix:
    """The rows must have some weight."""
    codes, weights, bands = banding.codes(rows), weights_of(rows), len(banding.labels)
    weights = weights / weights.sum()
    shares = np.bincount(codes, rows.weights, bands).astype(float)
    shares /= shares.sum()
    size = float(len(rows) if rows.weights is None else kish(1.0, weights @ weights))
    if rows.clusters is None and rows.weights is None:
        return Mix(shares, size)
    if rows.clusters is None:
        return Mix(shares, size, *_rao_scott(shares, np.diag(np.bincount(codes, weights**2, bands)), size))
    cluster = np.unique(rows.clusters, return_inverse=True)[1]
    among = occupancy(np.bincount(cluster))
    if among.clusters < ENOUGH_CLUSTERS:
        return Mix(shares, size, among.rows_together, clustered=True)
    table = np.bincount(cluster * bands + codes, weights, among.clusters * bands).reshape(-1, bands)
    products = table.T @ table * among.clusters / (among.clusters - 1)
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
class Yardstick:
    """The rows that others are measured against."""

    bandings: Sequence[Banding]
    mixes: Sequence[Mix]
    confidence: float

    def shift(self, rows: Predictions, tests: int = 1) -> Shift:
        """In the banding that shows most. `tests` is the number of samples that are tested like this one."""
        shifts = [
            _shift(banding, base, mix_of(rows, banding), self.confidence)
            for banding, base in zip(self.bandings, self.mixes, strict=True)
        ]
        # By the lower limit, since noise inflates a banding with many bands more than one with few.
        largest = max(shifts, key=lambda shift: (shift.psi.low, shift.psi.value))
        psi = largest.psi.model_copy(update={"high": max(shift.psi.high or 0 for shift in shifts)})
        return largest.model_copy(update={"psi": psi, "p_value": min(largest.p_value * len(shifts) * tests, 1)})


def yardstick_of(base: Predictions, bandings: Sequence[Banding], confidence: float) -> Yardstick:
    return Yardstick(bandings, [mix_of(base, banding) for banding in bandings], confidence)
