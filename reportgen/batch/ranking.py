"""Ranking the models that can be compared, and saying which cannot be told apart from the leader."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

from reportgen.batch.outcome import Outcome
from reportgen.errors import ReportError
from reportgen.report.gates import check_metric
from reportgen.report.records import Difference, Estimate, split_average
from reportgen.stats.metrics.catalog import METRICS, ModelMetric, metrics_of
from reportgen.stats.uncertainty.significance import with_holm

# The first that every model has is used. Accuracy is never among them.
_FOR_IMBALANCE = (
    (
        "average_precision",
        "the classes are imbalanced, and it judges how well the rare class is found at every threshold",
    ),
    (
        "f1",
        "the classes are imbalanced, not every model has scores, "
        "and it rewards finding the positives without false alarms",
    ),
)
_FOR_BALANCE = (
    ("roc_auc", "the classes are balanced, and it judges the scores at every threshold"),
    ("balanced_accuracy", "not every model has scores, and it counts both classes equally"),
)
_FOR_MANY_CLASSES = (
    ("f1_macro", "it counts every class equally, however rare"),
    ("roc_auc_macro", "not every model has predicted labels, and it counts every class equally"),
)


@dataclass(frozen=True)
class Criterion:
    metric: str
    reason: str = ""

    @property
    def sign(self) -> int:
        """A figure times this is higher for a better model."""
        return -1 if METRICS[split_average(self.metric)[0]].better == "lower" else 1


@dataclass(frozen=True)
class Standings:
    criterion: Criterion
    ranks: dict[str, int]  # best first
    unranked: dict[str, str]  # with the reason


def check_rank_by(metric: str | None) -> None:
    if metric is None:
        return
    check_metric(metric, [each.name for each in metrics_of(ModelMetric)], "given to --rank-by")
    if METRICS[split_average(metric)[0]].better == "neither":
        raise ReportError(f"Neither a higher nor a lower {metric} is better, so it cannot rank. Choose another.")


def _value(outcome: Outcome, metric: str) -> float | None:
    return outcome.metrics.get(metric, Estimate()).value


def _comparable(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    """The rows that most models share set the standard, so one model on easier rows cannot lead."""
    times = Counter(outcome.fingerprint for outcome in outcomes.values())
    standard = max(outcomes.values(), key=lambda outcome: (times[outcome.fingerprint], outcome.rows))
    return {label: each for label, each in outcomes.items() if each.fingerprint == standard.fingerprint}


def criterion_for(datasets: Sequence[Mapping[str, Outcome]], rank_by: str | None) -> Criterion:
    """One metric for all the data sets, so that a model's figures can be set side by side."""
    outcomes = [outcome for each in datasets if each for outcome in _comparable(each).values()]
    imbalanced = any(outcome.imbalanced for outcome in outcomes)
    if rank_by is None:
        binary = all("prevalence" in outcome.metrics for outcome in outcomes)
        choices = _FOR_MANY_CLASSES if not binary else _FOR_IMBALANCE if imbalanced else _FOR_BALANCE
        metric, why = max(choices, key=lambda choice: sum(_value(each, choice[0]) is not None for each in outcomes))
        if imbalanced and not all(outcome.imbalanced for outcome in outcomes):
            why = why.replace("are imbalanced", "are imbalanced in some data sets")
        return Criterion(metric, f"It is the default here because {why}.")
    if any(rank_by not in each.metrics and f"{rank_by}_macro" in each.metrics for each in outcomes):
        raise ReportError(f"--rank-by must say which average: {rank_by}_macro or {rank_by}_weighted.")
    if rank_by in ("accuracy", "error_rate") and imbalanced:
        return Criterion(rank_by, "Take care: the classes are imbalanced, so it rewards ignoring the rare ones.")
    return Criterion(rank_by)


def places(values: Mapping[str, float]) -> dict[str, int]:
    """From the lowest value up. Ties share the first of their places."""
    ranks: dict[str, int] = {}
    first_at: dict[float, int] = {}
    for place, label in enumerate(sorted(values, key=values.__getitem__), 1):
        ranks[label] = first_at.setdefault(round(values[label], 14), place)
    return ranks


def rank(outcomes: Mapping[str, Outcome], criterion: Criterion) -> Standings:
    comparable, metric = _comparable(outcomes), criterion.metric
    standard = next(iter(comparable.values()))
    values = {label: _value(each, metric) for label, each in comparable.items()}
    ranks = places({label: -criterion.sign * value for label, value in values.items() if value is not None})

    def why_not(label: str, outcome: Outcome) -> str:
        if label in comparable:
            why = outcome.metrics.get(metric, Estimate()).undefined or "Its file lacks what that needs."
            return f"Its {metric} is undefined. {why}"
        if outcome.rows != standard.rows:
            return f"Evaluated on different rows: {outcome.rows:,}, where the ranked models have {standard.rows:,}."
        return "Evaluated on different rows: its ids, true labels, classes or row order differ from the ranked models'."

    return Standings(
        criterion, ranks, {label: why_not(label, o) for label, o in outcomes.items() if label not in ranks}
    )


def corrected(differences: Mapping[str, Difference | None]) -> dict[str, Difference]:
    """The differences that have a test, with Holm's correction.

    It runs over every pair of models: the leader is picked on these rows, so any pair might have been tested.
    """
    tested = {label: found for label, found in differences.items() if found and found.p_value is not None}
    return dict(zip(tested, with_holm(list(tested.values()), comb(len(tested) + 1, 2)), strict=True))
