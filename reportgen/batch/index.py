"""Assembling a leaderboard from the models' outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen.batch.outcome import Outcome
from reportgen.batch.ranking import Standings, corrected
from reportgen.options import BatchOptions
from reportgen.provenance import now
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Difference, ReportData, split_average
from reportgen.stats.runs.curves import mean_precision_recall, mean_roc
from reportgen.version import __version__

_WITH_CURVES = 6
_MOST_COLUMNS = 6
_COLUMNS = {
    "binary": ("recall", "precision", "f1", "roc_auc", "average_precision", "accuracy"),
    "multiclass": ("f1_macro", "balanced_accuracy", "roc_auc_macro", "accuracy", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "hamming_loss"),
}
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
            return entry.model_copy(update=found | {"unranked": unranked[label]})
        found |= {"rank": ranks[label], "against_leader": differences.get(label)}
        found["standing"] = "leader" if places[label] == 0 else _standing(differences.get(label), confidence)
        return entry.model_copy(update=found | (_curves(leading[label]) if label in leading else {}))

    entries = map(completed, models.entries)
    return sorted(entries, key=lambda entry: (places.get(entry.label, len(places)), entry.error is not None))


def _description(standings: Standings, leading: Sequence[ReportData]) -> dict[str, Any]:
    """What the leading models' reports say of the data and of the metrics."""
    first, criterion = leading[0], standings.criterion
    known = {name: result for report in reversed(leading) for name, result in report.metrics.items()}
    glossary = {name: info for report in reversed(leading) for name, info in report.glossary.items()}
    used = {split_average(name)[0] for name in known}
    wanted = dict.fromkeys((criterion.metric, *_COLUMNS[first.task], *(() if "accuracy" in known else _FOR_RISKS)))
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
        sweep=options.sweep if any(options.sweep in entry.parameters for entry in entries if entry.rank) else None,
        dataset=dataset,
        notes=list(notes),
        models=entries,
    )
