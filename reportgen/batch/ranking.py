"""Ranking the models that can be compared, and saying which cannot be told apart from the leader."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import comb

from reportgen.batch.jobs import Outcome
from reportgen.errors import ReportError
from reportgen.report.records import Difference, Estimate, split_average
from reportgen.stats.metrics.catalog import METRICS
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
class Standings:
    metric: str
    reason: str
    ranks: dict[str, int]  # best first
    unranked: dict[str, str]  # with the reason


def _value(outcome: Outcome, metric: str) -> float | None:
    return outcome.metrics.get(metric, Estimate()).value


def _default_metric(outcomes: list[Outcome]) -> tuple[str, str]:
    binary = "prevalence" in outcomes[0].metrics
    choices = _FOR_MANY_CLASSES if not binary else _FOR_IMBALANCE if outcomes[0].imbalanced else _FOR_BALANCE
    metric, why = max(choices, key=lambda choice: sum(_value(each, choice[0]) is not None for each in outcomes))
    return metric, f"It is the default here because {why}."


def rank(outcomes: Mapping[str, Outcome], rank_by: str | None) -> Standings:
    # The rows that most models share set the standard, so one model on easier rows cannot lead.
    times = Counter(outcome.fingerprint for outcome in outcomes.values())
    standard = max(outcomes.values(), key=lambda outcome: (times[outcome.fingerprint], outcome.rows))
    comparable = {label: each for label, each in outcomes.items() if each.fingerprint == standard.fingerprint}
    metric, reason = (rank_by, "") if rank_by else _default_metric(list(comparable.values()))
    if metric not in standard.metrics and f"{metric}_macro" in standard.metrics:
        raise ReportError(f"--rank-by must say which average: {metric}_macro or {metric}_weighted.")
    if metric in ("accuracy", "error_rate") and standard.imbalanced:
        reason = "Take care: the classes are imbalanced, so it rewards ignoring the rare ones."
    sign = 1 if METRICS[split_average(metric)[0]].better == "lower" else -1
    values = {label: sign * value for label, each in comparable.items() if (value := _value(each, metric)) is not None}
    ranks: dict[str, int] = {}
    first_at: dict[float, int] = {}
    for place, label in enumerate(sorted(values, key=values.__getitem__), 1):
        ranks[label] = first_at.setdefault(round(values[label], 14), place)

    def why_not(label: str, outcome: Outcome) -> str:
        if label in comparable:
            why = outcome.metrics.get(metric, Estimate()).undefined or "Its file lacks what that needs."
            return f"Its {metric} is undefined. {why}"
        if outcome.rows != standard.rows:
            return f"Evaluated on different rows: {outcome.rows:,}, where the ranked models have {standard.rows:,}."
        return "Evaluated on different rows: its ids, true labels, classes or row order differ from the ranked models'."

    return Standings(
        metric, reason, ranks, {label: why_not(label, o) for label, o in outcomes.items() if label not in ranks}
    )


def corrected(differences: Mapping[str, Difference | None]) -> dict[str, Difference]:
    """The differences that have a test, with Holm's correction.

    It runs over every pair of models: the leader is picked on these rows, so any pair might have been tested.
    """
    tested = {label: found for label, found in differences.items() if found and found.p_value is not None}
    return dict(zip(tested, with_holm(list(tested.values()), comb(len(tested) + 1, 2)), strict=True))
