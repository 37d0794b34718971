"""The questions. They read each part's intervals alone, so a new kind of part or of task gets them unasked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from reportgen.analyses import ANALYSES
from reportgen.analyses.analysis import Part, Partition, Question
from reportgen.records import Estimate, PartGap, PartKind, split_average
from reportgen.report.findings.facts import ChanceTest, against_chance, is_off_risk
from reportgen.report.report import ReportData
from reportgen.report.simultaneous import simultaneous

_USEFUL = 0.2  # of the way from guessing to perfect: a ROC AUC of 0.6
_KEPT = 0.8  # of the others' edge over guessing. Parts always differ a little, so only a large gap counts.
_THREE_STANDARD_ERRORS = 0.0027  # the level of the other tests of calibration
_WITH_OWN_TRIVIAL = ("balanced_accuracy", "r2", "d2")  # guessing gets more in some parts, as with fewer classes
_LOSSES = {"d2": ("mae", 1), "r2": ("rmse", 2)}  # each skill is 1 less this power of its loss over a constant's


@dataclass(frozen=True)
class _Figure:
    """One part's figure, or a pool's."""

    label: str
    rows: float
    weight: float
    value: float
    low: float
    high: float
    trivial: float

    @property
    def sums(self) -> tuple[float, ...]:
        below, above = self.weight * (self.value - self.low), self.weight * (self.high - self.value)
        return self.weight, self.weight * self.value, below**2, above**2, self.weight * self.trivial


def _figures(parts: Sequence[Part], metric: str, trivial: float) -> list[_Figure]:
    """Of the parts that have it with an interval. `trivial` serves where a part states none."""
    figures = []
    for part in parts:
        found = part.metrics.get(metric, Estimate())
        if part.weight and found.value is not None and found.low is not None and found.high is not None:
            own = found.trivial if metric in _WITH_OWN_TRIVIAL and found.trivial is not None else trivial
            figures.append(_Figure(part.label, part.rows, part.weight, found.value, found.low, found.high, own))
    return figures


def _from_sums(label: str, rows: float, sums: Sequence[float]) -> _Figure:
    weight, value, below, above, trivial = sums
    low, high = value - math.sqrt(max(below, 0)), value + math.sqrt(max(above, 0))
    return _Figure(label, rows, weight, value / weight, low / weight, high / weight, trivial / weight)


def _sums(figures: Sequence[_Figure]) -> list[float]:
    return [math.fsum(column) for column in zip(*(figure.sums for figure in figures), strict=True)]


def _pooled(label: str, figures: Sequence[_Figure]) -> _Figure:
    return _from_sums(label, sum(figure.rows for figure in figures), _sums(figures))


def _with_the_others(figures: Sequence[_Figure]) -> Iterator[tuple[_Figure, _Figure]]:
    total = _sums(figures)
    for figure in figures:
        rest = [whole - own for whole, own in zip(total, figure.sums, strict=True)]
        if rest[0] > 1e-9 * total[0]:
            yield figure, _from_sums("", math.inf, rest)


@dataclass(frozen=True)
class _Asked:
    """One question of one partition. `tests` counts the parts of every partition that gets this question."""

    report: ReportData
    partition: Partition
    tests: int

    def limits(self, figure: _Figure, metric: str, error: float = 0) -> tuple[float, float]:
        found = Estimate(value=figure.value, low=figure.low, high=figure.high)
        wider = simultaneous(found, self.report.info(metric), self.tests, self.report.confidence, error)
        return wider.low or 0, wider.high or 0

    def gap(self, figure: _Figure, metric: str, against: float, kind: PartKind | None = None) -> PartGap:
        kind = kind or self.partition.kind
        return PartGap(kind=kind, label=figure.label, metric=metric, value=figure.value, against=against)


def _latest(figures: Sequence[_Figure], edge: float) -> Sequence[_Figure]:
    """The last periods that together look most like guessing, and least like the whole."""
    evidence = list(accumulate(each.weight * (each.trivial + edge / 2 - each.value) for each in reversed(figures)))
    return figures[-1 - evidence.index(max(evidence)) :]


def _at_chance(asked: _Asked, whole: ChanceTest) -> list[PartGap]:
    """The limits must also rule out useful skill: a small part is merely unknown."""
    report, partition, metric = asked.report, asked.partition, whole.metric
    if partition.kind == "class":
        metric = split_average(metric)[0]
        if report.info(metric).family == "labels":  # a rare class's balanced accuracy is near a half in a good model
            return []
    figures = [each for each in _figures(partition.parts, metric, whole.chance) if each.trivial < 1]
    edge, barely = (report.value(whole.metric) or 0) - whole.chance, report.limits.barely_better

    def is_at_chance(figure: _Figure) -> bool:
        if figure.rows < report.limits.small_group:  # its interval is too rough
            return False
        shows_no_skill = figure.low <= figure.trivial or figure.high <= figure.trivial + barely
        useful = figure.trivial + min(_USEFUL * (1 - figure.trivial), edge / 2)
        return shows_no_skill and asked.limits(figure, metric)[1] < useful

    # Small parts may show together what none shows alone.
    pool: Sequence[_Figure] = ()
    if partition.kind == "period" and figures:
        pool = _latest(figures, edge)
    elif partition.kind == "group" and len(figures) > 1:
        is_skilled = any(asked.limits(each, metric)[0] > each.trivial + barely for each in figures)
        pool = () if is_skilled else figures
    gaps = []
    if pool and is_at_chance(pooled := _pooled(partition.column or pool[0].label, pool)):
        is_latest = partition.kind == "period" and len(pool) < len(figures)
        if partition.kind == "period" and not is_latest:
            pooled = _pooled("period", pool)
        gaps.append(asked.gap(pooled, metric, pooled.trivial, "latest periods" if is_latest else "each group"))
        figures = figures[: -len(pool)]
    return gaps + [asked.gap(each, metric, each.trivial) for each in figures if is_at_chance(each)]


def _at_chance_by_loss(asked: _Asked, whole: ChanceTest) -> list[PartGap]:
    """Of a regression's periods, whose own skills have hindsight. Their losses are put on the whole's scale instead."""
    loss, power = _LOSSES[whole.metric]
    unit = asked.report.metrics[loss].trivial or 1

    def skill(amount: float | None) -> float | None:
        return None if amount is None else 1 - (amount / unit) ** power

    def amount(skill: float) -> float:
        return unit * (1 - skill) ** (1 / power)

    def rescaled(part: Part) -> Part:
        own = part.metrics.get(loss, Estimate())
        found = Estimate(value=skill(own.value), low=skill(own.high), high=skill(own.low), trivial=skill(own.trivial))
        return replace(part, metrics={whole.metric: found})

    partition = replace(asked.partition, parts=list(map(rescaled, asked.partition.parts)))
    gaps = _at_chance(replace(asked, partition=partition), whole)
    return [gap.having(metric=loss, value=amount(gap.value), against=amount(gap.against)) for gap in gaps]


def _behind(asked: _Asked, whole: ChanceTest) -> list[PartGap]:
    metric, floor = whole.metric, whole.chance
    if asked.partition.kind == "class":
        metric, floor = "recall", 0
    gaps = []
    for own, others in _with_the_others(_figures(asked.partition.parts, metric, floor)):
        if own.value - floor >= _KEPT * (others.value - floor):
            continue
        margins = asked.limits(own, metric)[1] - own.value, others.value - asked.limits(others, metric)[0]
        if others.value - own.value > math.hypot(*margins):
            gaps.append(asked.gap(own, metric, others.value))
    return gaps


def _off_risk(asked: _Asked) -> list[PartGap]:
    p_values = {part.label: part.calibration_p for part in asked.partition.parts}

    def is_beyond_chance(figure: _Figure) -> bool:
        if (p := p_values[figure.label]) is not None:
            return p * asked.tests < _THREE_STANDARD_ERRORS
        low, high = asked.limits(figure, "oe_ratio", _THREE_STANDARD_ERRORS)
        return not low <= 1 <= high

    off = [
        (own, others)
        for own, others in _with_the_others(_figures(asked.partition.parts, "oe_ratio", 1))
        if is_off_risk(own.value, others.value, asked.report) and is_beyond_chance(own)
    ]
    off.sort(key=lambda pair: -pair[0].weight * abs(pair[0].value - 1))  # by the events that it gets wrong
    return [asked.gap(own, "oe_ratio", others.value) for own, others in off]


def _most_runs_beat_chance(report: ReportData, whole: ChanceTest) -> bool:
    """One failed run can widen the interval of the mean until it reaches chance."""
    lows = [run.metrics[whole.metric].low or 0 for run in report.repeats]
    return 2 * sum(low > whole.chance for low in lows) > len(lows)


def with_part_gaps(report: ReportData) -> ReportData:
    if not report.has_truth:
        return report
    partitions = [partition for analysis in ANALYSES for partition in analysis.partitions(report)]

    def asking(question: Question) -> list[_Asked]:
        found = [partition for partition in partitions if question in partition.questions]
        tests = sum(len(partition.parts) for partition in found)
        return [_Asked(report, partition, tests) for partition in found]

    report = report.having(parts_off_risk=[gap for asked in asking("risk") for gap in _off_risk(asked)])
    whole = against_chance(report)
    if whole is None or not (whole.clearly_above or _most_runs_beat_chance(report, whole)):
        return report
    at_chance = []
    for asked in asking("chance"):
        by_loss = asked.partition.kind == "period" and whole.metric in _LOSSES
        at_chance += (_at_chance_by_loss if by_loss else _at_chance)(asked, whole)
    named = {(gap.kind, gap.label) for gap in at_chance}
    behind = [gap for asked in asking("others") for gap in _behind(asked, whole) if (gap.kind, gap.label) not in named]
    return report.having(
        parts_at_chance=sorted(at_chance, key=lambda gap: gap.kind != "latest periods"),
        parts_behind=sorted(behind, key=lambda gap: gap.value - gap.against),
    )
