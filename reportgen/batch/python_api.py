"""`reportgen.compare`: a leaderboard in this process, with no folder."""

from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from reportgen.addresses import is_location
from reportgen.analyses.comparison.differences import unpaired_differences
from reportgen.analyses.measurement import measure_runs
from reportgen.analyses.study import open_inputs
from reportgen.api import MAY_BE_TABLES, Report, StrPath, build, check_outputs, framed
from reportgen.batch import ranking
from reportgen.batch.ranking import Contenders, Outcome, Rival, against, leaderboard_of, outcome_of, reading_as_in
from reportgen.errors import ReportError
from reportgen.options import flag
from reportgen.pipeline import parsed_gates
from reportgen.read.locations.local import Guard
from reportgen.records import Difference
from reportgen.render.formats import Renderer, save_documents
from reportgen.render.leaderboard import leaderboard_rows
from reportgen.report.gates import gates_of
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.stored import looks_like_report
from reportgen.rows import Predictions
from reportgen.settings import BatchOptions, Options, resolve
from reportgen.wording import counted, listing, quote

if TYPE_CHECKING:
    import pandas as pd

_OF_THE_BOARD = ("rank_by", "title", "paper", "templates", "output")
_OF_GATES = ("gate", "slice_gate", "fail_on")


class ComparedModels(Leaderboard):
    """Several models side by side, as plain data. Its fields are those of a batch's index.json."""

    _guards: list[Guard] = PrivateAttr(default=[])
    _stored: list[Path] = PrivateAttr(default=[])
    _templates: Path | None = PrivateAttr(default=None)

    def save(self, *paths: StrPath) -> None:
        """Write the leaderboard to each path: .html, .pdf, .json, .md or .csv."""
        targets = [Path(path) for path in paths]
        check_outputs(targets, self._stored)
        for guard in self._guards:
            guard.check(targets)
        if any(target.suffix.lower() == ".xml" for target in targets):
            raise ReportError("A leaderboard has no JUnit form. End its name with .html, .pdf, .json, .md or .csv.")
        save_documents(Renderer(self, self._templates), targets)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each model, best first, as in the CSV output."""
        import pandas as pd

        return pd.DataFrame(leaderboard_rows(self))

    def _repr_html_(self) -> str:
        return framed(Renderer(self, self._templates).html(), "Model leaderboard")

    def __repr__(self) -> str:
        return f"<Leaderboard: {counted(len(self.models), 'model')}, ranked by {self.rank_by}>"

    def __str__(self) -> str:
        return Renderer(self, None).summary()


def _stored(data: Any) -> Report | None:
    if is_location(data) and looks_like_report(Path(data)):
        return Report.load(data)
    return data if isinstance(data, Report) else None


def _built(label: str, data: Any, options: Mapping[str, Any]) -> Report:
    try:
        return build(data, **{**options, "name": label})
    except ReportError as error:
        raise ReportError(f"Cannot evaluate {quote(label)}. {error}") from None


def _runs_of(report: Report) -> list[Predictions]:
    assert report._built_from is not None
    inputs, options = report._built_from
    with ExitStack() as cleanup:
        own = replace(inputs, baseline=None, reference=None)
        opened = open_inputs(own, reading_as_in(report, options).for_reading(), cleanup)
        return list(opened.dataset(compared=True).runs().values())


def _first_run(report: Report) -> Predictions | None:
    """None unless the rows are still at hand, and still give the report's figures. A table may have been changed."""
    if report._built_from is None:
        return None
    try:
        runs = _runs_of(report)
    except ReportError:
        return None
    again = measure_runs({str(number): run for number, run in enumerate(runs)}, report._built_from[1])
    shared = again.results.metrics.keys() & report.metrics.keys()
    is_same = all(abs((again.results.value(name) or 0) - (report.value(name) or 0)) < 1e-12 for name in shared)
    return runs[0] if is_same and again.results.rows == report.rows else None


def _reports(models: Mapping[str, Any], options: BatchOptions, for_build: Mapping[str, Any]) -> dict[str, Report]:
    """Paths and tables get the positive class that most of the models have. Reports get only the gates."""
    stored = {label: report for label, data in models.items() if (report := _stored(data))}
    idle = [flag(name) for name in for_build if name not in (*_OF_GATES, "config", "output")]
    if len(stored) == len(models) and idle:
        raise ReportError(f"These reports are already built, so {listing(idle)} cannot apply. Give it to build().")
    reports = {label: stored.get(label) or _built(label, data, for_build) for label, data in models.items()}
    positive = Counter(report.positive for report in reports.values()).most_common(1)[0][0]
    for label, report in reports.items():
        if label not in stored and None not in (positive, report.positive) and report.positive != positive:
            reports[label] = _built(label, models[label], {**for_build, "positive": positive})
    if options.gate or options.slice_gate or options.fail_on:
        for label, report in stored.items():
            checks = parsed_gates(options, report.comparison is not None, report.own_metrics)
            gates = gates_of(report, checks, options.fail_on)
            reports[label] = report.having(gates=gates)
    return reports


def _outcomes(reports: Mapping[str, Report]) -> tuple[dict[str, Outcome], list[str]]:
    """Also the models whose rows are not at hand. They count as on the same rows as models with their class sizes."""
    outcomes = {label: outcome_of(report, _first_run(report)) for label, report in reports.items()}
    sizes = {
        label: repr((report.positive, report.rows, sorted((c.label, c.rows) for c in report.classes if c.rows)))
        for label, report in reports.items()
    }
    without_rows = [label for label, outcome in outcomes.items() if not outcome.fingerprint]
    for label in without_rows:
        alike = [each.fingerprint for other, each in outcomes.items() if sizes[other] == sizes[label]]
        fingerprint = max(filter(None, alike), key=alike.count, default=sizes[label])
        outcomes[label] = outcomes[label].having(fingerprint=fingerprint)
    return outcomes, without_rows


def _differences(
    reports: Mapping[str, Report], standings: ranking.Standings, without_rows: list[str]
) -> dict[str, Difference | None]:
    (leader, *others), metric = standings.ranks, standings.criterion.metric

    def rival(label: str) -> Rival:
        report = reports[label]
        assert report._built_from is not None
        return Rival(label, _runs_of(report), report, metric, report._built_from[1])

    first = None if leader in without_rows else rival(leader)
    differences = {}
    for label in others:
        if first is None or label in without_rows:
            differences[label] = unpaired_differences(reports[label], reports[leader])[0].get(metric)
        else:
            differences[label] = against(first, rival(label)).difference
    return differences


def _check_alike(reports: Mapping[str, Report]) -> float:
    """The level of all their intervals."""
    levels = {report.confidence for report in reports.values()}
    if len(levels) > 1:
        raise ReportError("These reports have intervals at different levels. Build them with one --confidence.")
    return levels.pop()


def compare(models: Mapping[str, Any], *, config: StrPath | None = None, **options: Any) -> ComparedModels:
    """Rank models by name, and test each against the leader.

    A model is a Report, the path of a stored one, or predictions in any form that `build` takes. `rank_by` names the
    metric. Gates apply to every model, and `build`'s other options to those that are not yet reports.
    """
    if not isinstance(models, Mapping) or not models:
        raise ReportError("compare() takes the models by name, as in compare({'forest': a, 'linear': b}).")
    named = {str(label): data for label, data in models.items()}
    if len(named) < len(models):
        raise ReportError("Two of the models have names that are written alike. Give each its own.")
    settings = {name: value for name, value in options.items() if name not in MAY_BE_TABLES}
    resolved = resolve(BatchOptions, settings, Path(config) if config else None)
    if for_batches := [flag(name) for name in options if name not in (*Options.model_fields, *_OF_THE_BOARD)]:
        raise ReportError(f"compare() does not take {listing(for_batches)}. Use `reportgen batch`.")
    named = {label: _stored(data) or data for label, data in named.items()}
    built = [data for data in named.values() if isinstance(data, Report)]
    ranking.check_rank_by(resolved, [name for report in built for name in report.own_metrics])
    for_build = {name: value for name, value in options.items() if name not in _OF_THE_BOARD}
    reports = _reports(named, resolved, {**for_build, "config": config, "output": ()})
    resolved = resolved.having(confidence=_check_alike(reports), pdf=False)

    outcomes, without_rows = _outcomes(reports)
    standings = ranking.rank(outcomes, ranking.criterion_for([outcomes], resolved.rank_by))
    for label, report in reports.items():
        best_of = standings.best_of(label, report.best_of)
        if best_of != report.best_of:
            outcomes[label] = ranking.judged_as(outcomes[label], ranking.as_best_of(report, best_of))
    differences = _differences(reports, standings, without_rows) if standings.ranks else {}
    notes = []
    if without_rows and len(reports) > 1:
        notes.append(
            f"The rows of {listing(map(quote, without_rows))} were not at hand, or have changed. Only the class sizes "
            "show that the data is the same, and those tests are unpaired, which makes them less sharp."
        )
    entries = [
        Entry(label=label, training_time=report.card.training_time, prediction_time=report.card.prediction_time)
        for label, report in reports.items()
    ]
    board = leaderboard_of(Contenders(entries, outcomes, reports.__getitem__, standings, differences), resolved, notes)
    comparison = ComparedModels.model_construct(**vars(board))
    comparison._guards = [report._guard for report in reports.values() if report._guard]
    comparison._stored = [report._stored_at.absolute() for report in reports.values() if report._stored_at]
    comparison._templates = resolved.templates
    comparison.save(*resolved.output)
    return comparison
