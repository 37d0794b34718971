"""The adverse-impact tables, from every row that has a decision: beside a model's figures, or without the truth."""

import math

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.impact import LEAST_SHARE, Exemption, ImpactGroup, ImpactReading, ImpactTable
from reportgen.analyses.parity import results as _parity  # noqa: F401  (it registers the impact ratio)
from reportgen.errors import ReportError, suggestion
from reportgen.options import StatisticsOptions
from reportgen.read.dataset import Dataset
from reportgen.read.table.labels import label_key, match_keys
from reportgen.records import Estimate, Group, MetricInfo
from reportgen.report.report import ReportData
from reportgen.rows import Array, Grouping, Predictions, Problem, Rows
from reportgen.settings import Options
from reportgen.stats.arithmetic import amount, kish, ratio_or
from reportgen.stats.intervals import Interval, estimates, for_clusters, wilson
from reportgen.stats.metrics import glossary
from reportgen.stats.parts import Rates
from reportgen.stats.significance import fisher_between, holm
from reportgen.wording import listing, quote, typed

_OF_DECISIONS = ("demographic_parity", "impact_ratio")


def _rates(rows: Rows, codes: Array, groups: int, favourable: int) -> Rates:
    assert rows.predicted is not None
    return Rates(rows, rows.predicted == favourable, codes, groups)


def _sizes(rates: Rates, confidence: float) -> Array:
    """The number of independent, evenly weighted rows that would say as much."""
    # Σψ² is too small when, by chance, no heavy row is on the rarer side.
    size = np.minimum(rates.even_rows, kish(rates.totals.weight, rates.totals.square))
    return size / rates.effect.widening(confidence)


def _limits(rates: Rates, confidence: float) -> tuple[Array, Array]:
    return wilson(rates.rate, _sizes(rates, confidence), confidence)


def _rivalry(rates: Rates, other: int) -> Array:
    """The correlation of each rate with another group's where it is negative, and otherwise 0.

    It is negative where a cluster's rows compete, as the applicants for one post do. That widens a gap's interval.
    """
    return np.clip(rates.correlation_with(other), -1, 0)


def _least_ratio(top: Array, top_low: Array, bottom: Array, bottom_high: Array, correlation: Array) -> Array:
    """The lower limit of a ratio, from the limits of its two parts (Donner and Zou's MOVER)."""
    product = top * bottom - correlation * (top - top_low) * (bottom_high - bottom)
    of_top, of_bottom = top_low * (2 * top - top_low), bottom_high * (2 * bottom - bottom_high)
    return ratio_or(of_top, product + np.sqrt(np.maximum(product**2 - of_top * of_bottom, 0)), 0)


def _ratio_limits(rates: Rates, judged: Array, confidence: float) -> Interval:
    """Any of the `judged` groups may be the highest in truth, so a ratio is the least of its ratios to each.

    The upper limit is the least of several, which must then hold all at once (Bonferroni).
    """
    at_once = 1 - (1 - confidence) / max(len(judged) - 1, 1)
    (low, high), (wide_low, wide_high) = _limits(rates, confidence), _limits(rates, at_once)
    least, inverse_of_most = np.full(rates.count, np.inf), np.zeros(rates.count)
    for other in judged:
        rate, rivalry = rates.rate[other], _rivalry(rates, other)
        lower = _least_ratio(rates.rate, low, rate, high[other], rivalry)
        inverse = _least_ratio(rate, wide_low[other], rates.rate, wide_high, rivalry)
        lower[other] = inverse[other] = 1
        least, inverse_of_most = np.minimum(least, lower), np.maximum(inverse_of_most, inverse)
    return Interval(least, ratio_or(1, inverse_of_most, np.inf), "ratio-to-highest")


def _p_values(rates: Rates, tested: list[int], highest: int, confidence: float) -> list[float]:
    """Fisher's test of each group against the highest, with no correction."""
    sizes, rivalry = _sizes(rates, confidence), _rivalry(rates, highest)
    pairs = np.array([tested, [highest] * len(tested)], dtype=np.intp)
    return list(fisher_between(rates.rate[pairs], sizes[pairs] / (1 - rivalry[tested])).tolist())


def _estimates(values: Array, interval: Interval, rates: Rates) -> list[Estimate]:
    found = estimates(
        np.where(rates.totals.weight > 0, values, np.nan),
        for_clusters(interval, rates.rows.clusters is not None),
        "Its rows have no weight.",
    )
    return [record for record in found.records(Estimate) if record]


def _selection_rates(rates: Rates, confidence: float) -> list[Estimate]:
    return _estimates(rates.rate, Interval(*_limits(rates, confidence), "wilson"), rates)


def _overall_rate(rows: Rows, favourable: int, confidence: float) -> Estimate:
    return _selection_rates(_rates(rows, np.zeros(len(rows), dtype=np.intp), 1, favourable), confidence)[0]


def _exemptions(grouping: Grouping, rates: Rates, options: StatisticsOptions) -> list[Exemption | None]:
    def exemption(code: int, rows: float) -> Exemption | None:
        if code in grouping.unknown:
            return "unknown"
        if rows < max(options.limits.small_group, options.limits.private_group, 1):
            return "small"
        return "rare" if rows < LEAST_SHARE * all_rows else None

    sizes = np.bincount(rates.codes, None if rates.rows.weights is None else rates.rows.weights > 0, rates.count)
    all_rows = sizes.sum()
    return [exemption(code, rows) for code, rows in enumerate(sizes)]


def _table(grouping: Grouping, rates: Rates, labelled: int, options: StatisticsOptions) -> ImpactTable:
    """The first `labelled` rows have a true label. The p-values are not yet corrected."""
    exemptions, confidence = _exemptions(grouping, rates, options), options.confidence
    judged = np.flatnonzero([why is None for why in exemptions])
    highest, tests = None, {}
    if not len(judged):
        ratios = [Estimate(undefined="No group is large enough to compare the others with.")] * rates.count
    elif not rates.rate[judged].any():
        ratios = [Estimate(undefined="No row was selected in any group that is large enough.")] * rates.count
    else:
        highest = int(judged[rates.rate[judged].argmax()])
        ratios = _estimates(rates.rate / rates.rate[highest], _ratio_limits(rates, judged, confidence), rates)
        for code, ratio in enumerate(ratios):
            # A small share is no excuse where the rows are enough to show the gap.
            if exemptions[code] == "rare" and ratio.high is not None and ratio.high < options.limits.impact_ratio:
                exemptions[code] = None
        tested = [code for code, why in enumerate(exemptions) if why is None and code != highest]
        tests = dict(zip(tested, _p_values(rates, tested, highest, confidence), strict=True))
    rows, unlabelled = rates.totals.rows, np.bincount(rates.codes[labelled:], minlength=rates.count)
    selection_rates = _selection_rates(rates, confidence)
    groups = [
        ImpactGroup(
            label=grouping.labels[code],
            by=grouping.name,
            rows=int(rows[code]),
            unlabelled=int(unlabelled[code]),
            selected=amount(rates.hits[code]),
            metrics={"selection_rate": selection_rates[code], "impact_ratio": ratios[code]},
            exempt=exemptions[code],
            p_value=tests.get(code),
        )
        for code in np.flatnonzero(rows).tolist()
    ]
    private = options.limits.private_group
    withheld = dict.fromkeys(("selection_rate", "impact_ratio"), Estimate(undefined=f"Withheld: under {private} rows."))
    groups = [each.having(selected=None, metrics=withheld) if each.rows < private else each for each in groups]
    return ImpactTable(by=grouping.name, highest=None if highest is None else grouping.labels[highest], groups=groups)


def _corrected(tables: list[ImpactTable]) -> list[ImpactTable]:
    """Holm's correction counts every pair of groups, because the data chose which one is the highest."""
    pairs = sum(math.comb(len(table.judged), 2) for table in tables)
    raw = [group.p_value for table in tables for group in table.groups if group.p_value is not None]
    adjusted = iter(holm(raw, pairs))

    def corrected(group: ImpactGroup) -> ImpactGroup:
        return group if group.p_value is None else group.having(p_value=next(adjusted))

    return [table.having(groups=list(map(corrected, table.groups))) for table in tables]


def _impact_tables(model: Predictions, favourable: int, options: StatisticsOptions) -> list[ImpactTable]:
    rows = model.as_deployed().every_row  # rejected applicants have no outcome
    tables = [
        _table(grouping, _rates(rows, codes, len(grouping.labels), favourable), len(model.rows), options)
        for grouping, codes in zip(model.problem.groupings, rows.groups, strict=True)
        if grouping.protected
    ]
    return _corrected(tables)


def _check_decisions(problem: Problem, options: Options) -> None:
    if problem.task != "binary" and not (problem.task == "multiclass" and options.favourable is not None):
        remedy = "Name that outcome with --favourable, or use" if problem.task == "multiclass" else "Use"
        raise ReportError(
            f"--protected compares how often groups get one favourable outcome, and this data is {problem.task}. "
            f"{remedy} --slice."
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
    return {name: entries[name].having(**words) for name, words in wording.items()}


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
            if row.selected is None:
                by_slicing[table.by].append(group.having(withheld=True))
            else:
                by_slicing[table.by].append(
                    group.having(metrics=group.metrics | {"impact_ratio": row.metrics["impact_ratio"]})
                )
    return [group for groups in by_slicing.values() for group in groups]


def _favourable(model: Predictions, options: Options) -> int | None:
    """Its index among the classes. Without the truth, a positive class that was given can mean nothing else."""
    classes, given = model.problem.classes, options.favourable
    if given is None:
        return 1 if options.positive is not None and not len(model.rows) else None
    renamed = {label_key(label): name for label, name in options.class_names()}
    keys = {label_key(label): index for index, label in enumerate(classes)}
    wanted = label_key(given if label_key(given) in keys else renamed.get(label_key(given), given))
    if found := match_keys([wanted], keys):
        return keys[found[wanted]]
    raise ReportError(f"--favourable {quote(given)} is no class of this data. {suggestion(given, classes, 'classes')}")


def _of_decisions_alone(report: ReportData, tables: list[ImpactTable], overall: Estimate) -> ReportData:
    slices = [
        Group(
            label=group.label,
            by=table.by,
            rows=group.rows,
            small=group.rows < report.limits.small_group,
            withheld=group.selected is None,
            metrics={} if group.selected is None else group.metrics,
        )
        for table in tables
        for group in table.groups
    ]
    return report.having(metrics={"selection_rate": overall}, slices=slices)


def with_adverse_impact(results: ReportData, model: Predictions, options: Options) -> ReportData:
    _check_decisions(model.problem, options)
    classes, stated = model.problem.classes, _favourable(model, options)
    favourable = 1 if stated is None else stated
    tables = _impact_tables(model, favourable, options)
    if stated is None:
        other = ImpactReading(favourable=classes[0], tables=_impact_tables(model, 0, options))
        results = results.having(other_reading=other)
    else:
        results = results.having(favourable=classes[stated])
    if not len(model.rows):
        results = _of_decisions_alone(results, tables, _overall_rate(model.every_row, favourable, options.confidence))
    # Among the labelled rows alone, who was selected says little: often all of them were.
    left_out = {
        (table.by, name) for table in tables for name in _OF_DECISIONS if any(g.unlabelled for g in table.groups)
    }
    if favourable != 1:  # that ratio is of the positive class
        left_out |= {(table.by, "impact_ratio") for table in tables}
    gaps = [gap for gap in results.disparities if (gap.by, gap.label) not in left_out]
    return results.having(
        adverse_impact=tables,
        slices=_with_ratios(results.slices, tables),
        disparities=gaps,
        glossary=results.glossary | _glossary(model.problem, options),
    )


def _check_without_truth(dataset: Dataset, options: Options) -> None:
    """There must be decisions, and no class is the rarer one."""
    problem, choice, source = dataset.codebook.problem, dataset.codebook.choice, dataset.name
    if problem.task == "multilabel":
        raise ReportError(f"Adverse impact needs one decision a row, and {source} is multilabel.")
    # Decisions that come from a cut also need to know whose the scores are.
    is_named = options.favourable is not None and problem.threshold is None
    if not is_named and (problem.task == "multiclass" or not choice.is_stated):
        option = "--favourable" if problem.threshold is None else "--positive"
        remedies = listing((typed(option, label) for label in dataset.codebook.classes.labels), last="or")
        raise ReportError(f"{source}: nothing shows which decision is the favourable one. Say which with {remedies}.")
    if not problem.has_labels:
        raise ReportError(f"{source} has scores and no decisions. Say who is selected with a number for --threshold.")


def without_truth(dataset: Dataset, model: Predictions, options: Options) -> Results:
    """No class has rows, and no metric of performance exists."""
    _check_without_truth(dataset, options)
    problem = model.problem
    if plain := [
        grouping.name for grouping in problem.groupings if grouping.kind == "slice" and not grouping.protected
    ]:
        raise ReportError(f"--slice needs the truth. With --truth none, give {typed('--protected', plain[0])} instead.")
    rows = model.every_row
    return Results(
        task=problem.task,
        positive=problem.positive,
        rows=len(rows),
        effective_rows=None if rows.weights is None else float(kish(rows.weights.sum(), rows.weights @ rows.weights)),
        clusters=None if rows.clusters is None else int(rows.clusters.max()) + 1,
        lower_is_positive=problem.lower_is_positive,
        confidence=options.confidence,
        metrics={},
        classes=[],
        not_computed=["Nothing here says whether the decisions are right: that needs the true labels."],
        glossary={},
    )
