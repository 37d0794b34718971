"""Adverse impact in a report: beside a model's figures, or alone where there is no truth."""

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions
from reportgen.predictions import Model, Problem
from reportgen.report.records import Group, MetricInfo, Results
from reportgen.report.records.impact import ImpactTable
from reportgen.stats.arithmetic import kish
from reportgen.stats.impact.tables import decided_rows, impact_tables, overall_rate
from reportgen.stats.metrics.catalog import glossary
from reportgen.wording import typed

_OF_DECISIONS = ("demographic_parity", "impact_ratio")


def check_decisions(problem: Problem) -> None:
    if problem.task != "binary":
        raise ReportError(
            f"--protected compares how often groups get one favourable outcome, and this data is {problem.task}. "
            "Name that outcome with --positive, or use --slice."
        )
    if not problem.has_labels:
        raise ReportError(
            "--protected needs decisions, and here there are only scores. Give the cut that you use with "
            "--threshold or a column of decisions with --predicted, or use --slice."
        )


def _glossary(problem: Problem, options: StatisticsOptions) -> dict[str, MetricInfo]:
    entries = glossary({"selection_rate", "impact_ratio"}, problem, options)
    wording = {
        "selection_rate": {"formula": "rows selected / rows"},
        "impact_ratio": {
            "meaning": "A group's selection rate as a share of the most selected group's.",
            "formula": "selection rate / highest selection rate",
        },
    }
    return {name: entries[name].model_copy(update=words) for name, words in wording.items()}


def _with_ratios(slices: list[Group], tables: list[ImpactTable]) -> list[Group]:
    """A group in which no row has a true label is listed too: it may be the one that is always rejected."""
    known = {group.label: group for group in slices}
    by_slicing: dict[str, list[Group]] = {}
    for group in slices:
        by_slicing.setdefault(group.by, []).append(group)
    for table in tables:
        by_slicing[table.by] = []
        for row in table.groups:
            group = known.get(row.label) or Group(label=row.label, by=table.by, rows=0, small=True, metrics={})
            metrics = group.metrics | {"impact_ratio": row.metrics["impact_ratio"]}
            by_slicing[table.by].append(group.model_copy(update={"metrics": metrics}))
    return [group for groups in by_slicing.values() for group in groups]


def with_adverse_impact(results: Results, model: Model, options: StatisticsOptions) -> Results:
    check_decisions(model.problem)
    tables = impact_tables(model, options)
    # Among the labelled rows alone, who was selected says little: often all of them were.
    partly_labelled = {table.by for table in tables if any(group.unlabelled for group in table.groups)}
    gaps = [gap for gap in results.disparities if not (gap.by in partly_labelled and gap.label in _OF_DECISIONS)]
    additions = {
        "adverse_impact": tables,
        "slices": _with_ratios(results.slices, tables),
        "disparities": gaps,
        "glossary": results.glossary | _glossary(model.problem, options),
    }
    return results.model_copy(update=additions)


def without_truth(model: Model, options: StatisticsOptions) -> Results:
    """No class has rows, and no metric of performance exists."""
    problem = model.problem
    check_decisions(problem)
    if plain := [
        grouping.name for grouping in problem.groupings if grouping.kind == "slice" and not grouping.protected
    ]:
        raise ReportError(f"--slice needs the truth. With --truth none, give {typed('--protected', plain[0])} instead.")
    rows, tables, small = decided_rows(model), impact_tables(model, options), options.limits.small_group
    return Results(
        task=problem.task,
        positive=problem.positive,
        rows=len(rows),
        effective_rows=None if rows.weights is None else float(kish(rows.weights.sum(), rows.weights @ rows.weights)),
        clusters=None if rows.clusters is None else int(rows.clusters.max()) + 1,
        lower_is_positive=problem.lower_is_positive,
        confidence=options.confidence,
        metrics={"selection_rate": overall_rate(rows, options.confidence)},
        classes=[],
        slices=[
            Group(label=group.label, by=table.by, rows=group.rows, small=group.rows < small, metrics=group.metrics)
            for table in tables
            for group in table.groups
        ],
        adverse_impact=tables,
        not_computed=["Nothing here says whether the decisions are right: that needs the true labels."],
        glossary=_glossary(problem, options),
    )
