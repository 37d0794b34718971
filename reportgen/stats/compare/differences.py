"""A difference between two models' figures, with whatever is known of its uncertainty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.report.records import ClassChange, ClassResult, Difference, Metrics, Results
from reportgen.stats.uncertainty.influence import Noise
from reportgen.stats.uncertainty.intervals import Interval, estimate
from reportgen.stats.uncertainty.significance import student_p


@dataclass(frozen=True)
class Uncertainty:
    low: float
    high: float
    method: str
    p_value: float | None = None
    standard_error: float | None = None


Uncertainties = dict[str, Uncertainty]
Differences = dict[str, Difference]


def minus(first: float, second: float) -> float:
    """Sums taken in another row order differ in their last digits, which is no difference."""
    return 0.0 if math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-15) else first - second


def normal_uncertainty(value: float, noise: Noise, confidence: float, method: str = "paired-influence") -> Uncertainty:
    value = value if abs(value) > 1e-14 else 0
    reach = noise.reach(confidence)
    p = student_p(value, noise.error, noise.effect.degrees)
    return Uncertainty(value - reach, value + reach, method, p, noise.error)


def differences_of(own: Metrics, other: Metrics, uncertainties: Uncertainties) -> Differences:
    differences = {}
    for name in (name for name in own if name in other):
        first, second, known = own[name].value, other[name].value, uncertainties.get(name)
        if first is None or second is None:
            side = "this model" if first is None else "the baseline"
            reason = own[name].undefined or other[name].undefined
            differences[name] = Difference(undefined=f"Undefined for {side}. {reason}")
        elif known is not None:
            interval = Interval(known.low, known.high, known.method)
            result = estimate(minus(first, second), interval, standard_error=known.standard_error)
            differences[name] = Difference(**vars(result), p_value=None if result.low is None else known.p_value)
    return differences


def by_direction(names: Sequence[str], differences: Differences, results: Results) -> tuple[list[str], list[str]]:
    """Those of the metrics that got better, and those that got worse."""

    def improved(name: str) -> bool:
        return ((differences[name].value or 0) > 0) == (results.info(name).better == "higher")

    return [name for name in names if improved(name)], [name for name in names if not improved(name)]


def class_change(ours: ClassResult, theirs: ClassResult, differences: Differences) -> ClassChange:
    return ClassChange(
        label=ours.label,
        baseline=theirs.metrics,
        differences=differences,
        roc=theirs.roc,
        precision_recall=theirs.precision_recall,
    )


def without_p(differences: Differences) -> Differences:
    return {name: difference.model_copy(update={"p_value": None}) for name, difference in differences.items()}
