"""One data set's leaderboard: the models' ranks, and which cannot be told apart from the leader."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import comb
from typing import Any

from reportgen.analyses.comparison.differences import difference_in
from reportgen.analyses.measurement import Measured
from reportgen.analyses.runs.means import mean_precision_recall, mean_roc
from reportgen.errors import ReportError
from reportgen.functions import is_a_loss
from reportgen.options import OPERATING_POINTS, StatisticsOptions
from reportgen.provenance import now
from reportgen.read.account import PooledDatasets
from reportgen.read.pairs import fingerprint, pair_up
from reportgen.records import Difference, Estimate, Finding, Gate, Metrics, Record, split_average
from reportgen.report.findings.facts import is_imbalanced
from reportgen.report.findings.rules import findings_of
from reportgen.report.gates import check_metric, with_current_findings
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.report import ReportData
from reportgen.report.verdict import verdict_of
from reportgen.rows import Predictions
from reportgen.settings import BatchOptions, Options
from reportgen.stats.metrics import METRICS, ModelMetric, metrics_of
from reportgen.stats.pairing import run_of
from reportgen.stats.significance import with_holm
from reportgen.version import __version__


class Outcome(Record):
    rows: int
    runs: int | None
    fingerprint: str  # equal for models that were evaluated on the same rows
    imbalanced: bool
    ranks_by: tuple[str, str] | None = None  # as in Traits
    threshold_assumed: bool = False
    metrics: Metrics
    findings: list[Finding]
    gates: list[Gate]
    best_of: int = 1  # as its report has it
    warnings: list[str] = []
    pooled: PooledDatasets | None = None
    digests: dict[str, str] = {}  # of its documents, by their names


def outcome_of(report: ReportData, model: Predictions | None) -> Outcome:
    is_mostly_one_value = any(finding.code == "mostly-one-value" for finding in report.findings)
    return Outcome(
        rows=report.rows,
        runs=len(report.repeats) or None,
        fingerprint="" if model is None else fingerprint(model),
        imbalanced=is_imbalanced(report),
        ranks_by=_FOR_ONE_VALUE if is_mostly_one_value else report.traits.ranks_by,
        threshold_assumed=report.reading.threshold_assumed,
        metrics=report.metrics,
        findings=report.findings,
        gates=report.gates,
        best_of=report.best_of,
    )


def as_best_of(report: ReportData, models: int | None) -> ReportData:
    """The report that --best-of would have given. That changes no figure, so the rows are not needed."""
    options: dict[str, Any] = report.provenance.options | {"best_of": models}
    report = report.having(provenance=report.provenance.having(options=options))
    report = report.having(findings=findings_of(report, tuple(options.get("ignore", ()))))
    report = report.having(gates=with_current_findings(report))
    return report.having(verdict=verdict_of(report))


def judged_as(outcome: Outcome, report: ReportData) -> Outcome:
    return outcome.having(findings=report.findings, gates=report.gates, best_of=report.best_of)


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
_FOR_ONE_VALUE = ("rmse", "the target is mostly one value, and absolute errors reward always answering that")
_HIGHER_BY_NAME = "Higher is taken to be better. If lower is, end the function's name in _loss."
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
        built_in = METRICS.get(split_average(self.metric)[0])
        lower_is_better = built_in.better == "lower" if built_in else is_a_loss(self.metric)
        return -1 if lower_is_better else 1


@dataclass(frozen=True)
class Standings:
    criterion: Criterion
    ranks: dict[str, int]  # best first
    unranked: dict[str, str]  # with the reason

    def best_of(self, label: str, stated: int | None) -> int | None:
        """A model's --best-of. A leader was picked from all that are ranked, or from more if the user says so."""
        is_picked = self.ranks.get(label) == 1 and len(self.ranks) > (stated or 1)
        return len(self.ranks) if is_picked else stated


def check_rank_by(options: BatchOptions, stored_metrics: Sequence[str] = ()) -> None:
    metric, own = options.rank_by, [*(function.name for function in options.metric), *stored_metrics]
    if metric is None or metric in own:
        return
    if split_average(metric)[0] in own:
        raise ReportError(f"A metric of your own has no averages. Give --rank-by {split_average(metric)[0]}.")
    check_metric(metric, [*(each.name for each in metrics_of(ModelMetric)), *own], "given to --rank-by")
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
    if rank_by is None and (defaults := [each.ranks_by for each in outcomes if each.ranks_by]):
        stated = max(dict.fromkeys(defaults), key=lambda default: sum(default[0] in each.metrics for each in outcomes))
        return Criterion(stated[0], f"It is the default here because {stated[1]}.")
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
    if split_average(rank_by)[0] not in METRICS:
        reason = "Its name says that lower is better." if is_a_loss(rank_by) else _HIGHER_BY_NAME
        return Criterion(rank_by, reason)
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


class LeaderTest(Record):
    """A model minus the leader, before any correction."""

    difference: Difference | None


@dataclass(frozen=True)
class Rival:
    label: str
    runs: Sequence[Predictions]
    report: ReportData
    metric: str
    options: StatisticsOptions

    @cached_property
    def measured(self) -> Measured:
        return Measured([run_of(model, self.options, [self.metric]) for model in self.runs], self.report)


def reading_as_in(report: ReportData, options: Options) -> Options:
    """Options that give the report's predicted labels, without choosing its threshold again."""
    point = report.point("in-use")
    if options.threshold not in OPERATING_POINTS or point is None:
        return options
    return options.having(threshold=point.threshold)


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value


def against(leader: Rival, other: Rival) -> LeaderTest:
    # The other model is put in the leader's order, so that the leader's scores are measured only once.
    pairs = [pair_up(leader.runs[0], run, (leader.label, other.label)) for run in other.runs]
    other = replace(other, runs=[pair.baseline for pair in pairs])
    found = difference_in(leader.metric, leader.measured, other.measured, pairs[0].translation, leader.options)
    if found is None:
        return LeaderTest(difference=None)
    turned = {"value": _negated(found.value), "low": _negated(found.high), "high": _negated(found.low)}
    return LeaderTest(difference=found.having(**turned))


_WITH_CURVES = 6
_MOST_COLUMNS = 6
_FOR_RISKS = ("brier", "log_loss", "oe_ratio", "ici")  # for models without predicted labels


@dataclass
class Contenders:
    """The models of one data set, and what is known of them so far. Everything goes by the models' labels."""

    entries: Sequence[Entry]  # with what was stated of each model, and its error if it has no outcome
    outcomes: Mapping[str, Outcome]
    report_of: Callable[[str], ReportData]  # called for the leading few only
    standings: Standings | None = None
    differences: dict[str, Difference | None] = field(default_factory=dict)  # from the leader, uncorrected


def _curves(report: ReportData) -> dict[str, Any]:
    if report.task == "binary":
        return {"roc": report.classes[1].roc, "precision_recall": report.classes[1].precision_recall}
    return {
        "roc": mean_roc([result.roc for result in report.classes]),
        "precision_recall": mean_precision_recall([result.precision_recall for result in report.classes]),
    }


def _standing(difference: Difference | None, confidence: float) -> str:
    if difference is None or difference.p_value is None:
        return "untested"
    return "behind" if difference.p_value < 1 - confidence else "indistinguishable"


def _entries(models: Contenders, leading: Mapping[str, ReportData], confidence: float) -> list[Entry]:
    """Best first, then those without a rank, then those without a report."""
    if models.standings is None:
        return list(models.entries)
    ranks, unranked, differences = models.standings.ranks, models.standings.unranked, corrected(models.differences)
    places = {label: place for place, label in enumerate(ranks)}

    def completed(entry: Entry) -> Entry:
        label, outcome = entry.label, models.outcomes.get(entry.label)
        if outcome is None:
            return entry
        found = {name: getattr(outcome, name) for name in ("rows", "runs", "metrics", "findings", "gates")}
        found["passed"] = all(gate.passed for gate in outcome.gates) if outcome.gates else None
        if label not in ranks:
            return entry.having(**found, unranked=unranked[label])
        found |= {"rank": ranks[label], "against_leader": differences.get(label)}
        found["standing"] = "leader" if places[label] == 0 else _standing(differences.get(label), confidence)
        return entry.having(**found, **(_curves(leading[label]) if label in leading else {}))

    entries = map(completed, models.entries)
    return sorted(entries, key=lambda entry: (places.get(entry.label, len(places)), entry.error is not None))


def _description(standings: Standings, leading: Sequence[ReportData]) -> dict[str, Any]:
    """What the leading models' reports say of the data and of the metrics."""
    first, criterion = leading[0], standings.criterion
    known = {name: result for report in reversed(leading) for name, result in report.metrics.items()}
    glossary = {name: info for report in reversed(leading) for name, info in report.glossary.items()}
    used = {split_average(name)[0] for name in known}
    wanted = dict.fromkeys(
        (
            criterion.metric,
            *first.own_metrics,
            *first.traits.on_leaderboards,
            *(() if "accuracy" in known else _FOR_RISKS),
        )
    )
    return {
        "task": first.task,
        "positive": first.positive,
        "rank_by": criterion.metric if standings.ranks else None,
        "rank_reason": criterion.reason,
        "columns": [name for name in wanted if name in known][:_MOST_COLUMNS],
        "trivial": {name: result.trivial for name, result in known.items() if result.trivial is not None},
        "glossary": {name: info for name, info in glossary.items() if name in used},
    }


def heading(options: BatchOptions, title: str) -> dict[str, Any]:
    """The fields that every index has."""
    stated = {name: getattr(options, name) for name in ("paper", "pdf", "confidence")}
    return stated | {"title": title, "created": now(), "version": __version__}


def leaderboard_of(
    models: Contenders, options: BatchOptions, notes: Sequence[str] = (), dataset: str | None = None
) -> Leaderboard:
    ranked = list(models.standings.ranks) if models.standings else []
    leading = {label: models.report_of(label) for label in ranked[:_WITH_CURVES] or list(models.outcomes)[:1]}
    entries = _entries(models, leading, options.confidence)
    title = options.title or "Model leaderboard"
    return Leaderboard(
        **heading(options, title if dataset is None else f"{title}: {dataset}"),
        **(_description(models.standings, list(leading.values())) if models.standings else {}),
        threshold_assumed=any(models.outcomes[label].threshold_assumed for label in ranked),
        sweep=options.sweep if any(options.sweep in entry.parameters for entry in entries if entry.rank) else None,
        dataset=dataset,
        notes=list(notes),
        models=entries,
    )
