"""Assembling the leaderboard, and saying it on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.batch.discovery import Candidate
from reportgen.batch.jobs import REPORTS_FOLDER, Job, Outcome
from reportgen.batch.ranking import Standings
from reportgen.options import BatchOptions
from reportgen.provenance import now
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Difference, MetricInfo, split_average
from reportgen.version import __version__

_WITH_CURVES = 6
_COLUMNS = {
    "binary": ("recall", "precision", "f1", "roc_auc", "average_precision", "accuracy"),
    "multiclass": ("f1_macro", "balanced_accuracy", "roc_auc_macro", "accuracy", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "hamming_loss"),
}


def leaderboard_of(
    candidates: Sequence[Candidate],
    jobs: Mapping[str, Job],
    outcomes: Mapping[str, Outcome],
    errors: Mapping[str, str],
    standings: Standings | None,
    differences: Mapping[str, Difference],
    options: BatchOptions,
) -> Leaderboard:
    ranks = standings.ranks if standings else {}
    leading = list(ranks)[:_WITH_CURVES] or list(outcomes)[:1]
    described: dict[str, Any] = {}
    curves: dict[str, dict[str, Any]] = {}
    glossary: dict[str, MetricInfo] = {}
    for label in reversed(leading):
        report = jobs[label].stored_report()
        glossary |= report.glossary
        described = {"task": report.task, "positive": report.positive}
        if report.task == "binary" and label in ranks:
            curves[label] = {"roc": report.classes[1].roc, "precision_recall": report.classes[1].precision_recall}

    def entry(candidate: Candidate) -> Entry:
        label = candidate.label
        stated = {
            name: getattr(candidate, name) for name in ("label", "parameters", "training_time", "prediction_time")
        }
        if label not in outcomes or standings is None:
            return Entry(**stated, error=errors[label])
        outcome, difference = outcomes[label], differences.get(label)
        standing: Any = None if label not in ranks else "leader" if label == leading[0] else "untested"
        if difference and difference.p_value is not None:
            standing = "behind" if difference.p_value < 1 - options.confidence else "indistinguishable"
        return Entry(
            **stated,
            rank=ranks.get(label),
            unranked=standings.unranked.get(label),
            report=f"{REPORTS_FOLDER}/{candidate.slug}",
            rows=outcome.rows,
            metrics=outcome.metrics,
            findings=outcome.findings,
            gates=outcome.gates,
            passed=all(gate.passed for gate in outcome.gates) if outcome.gates else None,
            against_leader=difference,
            standing=standing,
            **curves.get(label, {}),
        )

    places = {label: place for place, label in enumerate(ranks)}
    entries = sorted(map(entry, candidates), key=lambda e: (places.get(e.label, len(places)), e.error is not None))
    if standings:
        known = {name: result for label in reversed(leading) for name, result in outcomes[label].metrics.items()}
        wanted = dict.fromkeys((standings.metric, *_COLUMNS[described["task"]]))
        columns = [name for name in wanted if name in known][:6]
        described |= {
            "rank_by": standings.metric if ranks else None,
            "rank_reason": standings.reason,
            "columns": columns,
            "trivial": {name: result.trivial for name, result in known.items() if result.trivial is not None},
            "glossary": {key: info for key, info in glossary.items() if key in {split_average(n)[0] for n in known}},
        }
    return Leaderboard(
        title=options.title or "Model leaderboard",
        created=now(),
        version=__version__,
        paper=options.paper,
        pdf=options.pdf,
        confidence=options.confidence,
        sweep=options.sweep if any(options.sweep in e.parameters for e in entries if e.rank) else None,
        models=entries,
        **described,
    )
