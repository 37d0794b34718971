"""Is this model better than its baseline: overall, and in each class, group and period?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reportgen.analyses import Results
from reportgen.analyses.comparison import ClassChange, Comparison, GroupChange
from reportgen.analyses.comparison.differences import (
    are_identical,
    baseline_risks,
    by_direction,
    changed_rows,
    paired_differences,
    paired_group_changes,
    supported,
    unpaired_class_changes,
    unpaired_differences,
    unpaired_group_changes,
)
from reportgen.analyses.comparison.findings import matters
from reportgen.analyses.measurement import Measured
from reportgen.options import StatisticsOptions
from reportgen.records import ClassResult, Difference, Metrics, PartGap, PartKind
from reportgen.report.findings.facts import loses_a_fifth
from reportgen.report.findings.labels import cut_is_assumed_and_poor
from reportgen.report.report import ReportData
from reportgen.rows import Array, Pair
from reportgen.stats.contrast import Differences, p_from_limits, without_p
from reportgen.stats.significance import holm
from reportgen.wording import counted, quote

_ROUGH_BELOW = 30
_FAR_STEPS = 0.5  # short of this, an ordered class has only traded hits for near misses
# These move with the classes' shares, so on a sample of other shares they can point the wrong way.
_IN_DEPLOYMENT = {"f1": "deployed_f1", "log_loss": "deployed_log_loss", "average_precision": None}


def deciding_metrics(results: Results) -> list[str]:
    twins = _IN_DEPLOYMENT if results.deployment else {}
    return list(filter(None, (twins.get(name, name) for name in results.traits.deciding)))


def _roughness(classes: Sequence[ClassResult], has_runs: bool) -> list[str]:
    smallest = min((result for result in classes if result.rows), key=lambda result: result.examples, default=None)
    if smallest is None or smallest.examples >= _ROUGH_BELOW:
        return []
    exception = "" if has_runs else ", other than McNemar's"
    return [
        f"{quote(smallest.label)} counts for only {counted(smallest.examples, 'row')}. Under {_ROUGH_BELOW}, "
        f"the paired intervals and p-values are rough{exception}."
    ]


def _what_is_compared(own_runs: int, their_runs: int) -> str:
    if own_runs == their_runs == 1:
        return (
            "This compares two fitted models, not two recipes: training again with another seed can change the "
            "result. To allow for that, give several runs with --repeat."
        )
    if min(own_runs, their_runs) > 1:
        return (
            f"This compares two recipes, by the means of {own_runs:,} runs and of the baseline's {their_runs:,}. "
            "It allows for the noise of both training and rows."
        )
    if their_runs == 1:
        return f"The baseline has one run, so its training is taken to vary as these {own_runs:,} runs do."
    return f"This model has one run, so its training is taken to vary as the baseline's {their_runs:,} runs do."


def _p_value(found: Difference, confidence: float) -> float | None:
    """An unpaired difference stores none, since its limits give it back."""
    if found.p_value is not None or found.value is None or found.low is None or found.high is None:
        return found.p_value
    return float(p_from_limits(found.value, found.low, found.high, confidence))


def _verdict(gains: bool, loses: bool) -> str:
    if gains and loses:
        return "mixed"
    if gains or loses:
        return "better" if gains else "worse"
    return "indistinguishable"


def decided_by(tested: Sequence[str], comparison: Comparison, own: Results) -> Comparison:
    """With the verdict that these of its differences give, after Holm's correction."""

    def p_value(found: Difference) -> float:
        p = found.p_value if comparison.paired else _p_value(found, own.confidence)
        return 1 if p is None else p

    adjusted = zip(tested, holm([p_value(comparison.differences[name]) for name in tested]), strict=True)
    better, worse = by_direction([name for name, p in adjusted if p < 1 - own.confidence], comparison.differences, own)
    verdict = _verdict(bool(better), bool(worse))
    return comparison.having(verdict=verdict, tested=list(tested), better=better, worse=worse)


def _comparison(
    name: str,
    own: Results,
    other: Results,
    differences: Differences,
    classes: list[ClassChange],
    notes: list[str],
    paired: bool,
) -> Comparison:
    testable = [name for name, found in differences.items() if found.p_value is not None]
    # Marks that are all 0 or 1 can meet grades between only on the latter's terms.
    ours, theirs = ([name for name in deciding_metrics(side) if name in testable] for side in (own, other))
    tested = ours or theirs
    runs = len(own.repeats) or 1, len(other.repeats) or 1
    if 2 in runs:
        notes = [*notes, "With two runs, only a very large change can be told from chance. Give three or more."]
    if tested:
        last_note = _what_is_compared(*runs)
    else:
        last_note = (
            "The two share no metric that could decide between them. Save the same kind of prediction from both: "
            "labels, or scores."
        )
    # Limits alone give an unpaired p-value back, unless few runs make its tails heavy.
    keeps_p = paired or own.repeats or other.repeats
    undecided = Comparison(
        baseline=name,
        paired=paired,
        verdict="indistinguishable",
        tested=[],
        better=[],
        worse=[],
        baseline_metrics=other.metrics,
        differences=differences if keeps_p else without_p(differences),
        classes=classes,
        notes=[*notes, last_note],
        baseline_runs=len(other.repeats) or None,
    )
    return decided_by(tested, undecided, own)


def compare_paired(
    own: Measured, theirs: Measured, translation: Array, name: str, options: StatisticsOptions
) -> Comparison:
    differences, classes = paired_differences(own, theirs, translation, options)
    notes = _roughness(own.results.classes, has_runs=len(own.runs) + len(theirs.runs) > 2)
    comparison = _comparison(name, own.results, theirs.results, differences, classes, notes, paired=True)
    has_one_run_each = len(own.runs) == len(theirs.runs) == 1
    pair = Pair(own.runs[0].model, theirs.runs[0].model, translation) if has_one_run_each else None
    return comparison.having(
        risks=baseline_risks(own.results, theirs.results, pair),
        changes=changed_rows(own.runs, theirs.runs),
        identical=are_identical(own.runs, theirs.runs, translation),
        groups=paired_group_changes(own, theirs, translation, options),
    )


def compare_unpaired(own: Results, other: Results, name: str) -> Comparison:
    differences, notes = unpaired_differences(own, other)
    comparison = _comparison(name, own, other, differences, unpaired_class_changes(own, other), notes, paired=False)
    return comparison.having(groups=unpaired_group_changes(own, other), risks=baseline_risks(own, other))


@dataclass(frozen=True)
class PartChange:
    kind: PartKind
    label: str
    before: Metrics
    differences: Mapping[str, Difference]  # those to test

    def gap(self, metric: str) -> PartGap:
        before = self.before[metric].value or 0
        value = before + (self.differences[metric].value or 0)
        return PartGap(kind=self.kind, label=self.label, metric=metric, value=round(value, 14), against=before)


def _improves(gap: PartGap, report: ReportData) -> bool:
    return (gap.value > gap.against) == (report.info(gap.metric).better == "higher")


def _is_traded(change: PartChange, gap: PartGap, report: ReportData) -> bool:
    """Moving a threshold swaps one kind of error for the other. Short of a collapse, that is no gain and no loss."""
    info = report.info(gap.metric)
    if report.task != "binary" or info.family != "labels":
        return False
    if loses_a_fifth(min(gap.value, gap.against), max(gap.value, gap.against), info):
        return False
    recall, fpr = (change.differences.get(name, Difference()).value for name in ("recall", "fpr"))
    return recall is None or fpr is None or (recall > fpr) != _improves(gap, report)


def clear_changes(
    changes: Sequence[PartChange], report: ReportData, level: float
) -> tuple[list[PartGap], list[PartGap]]:
    """The parts that gained and those that lost, each by its largest change, with Holm's correction over them all."""
    tests = [
        (change, name, p)
        for change in changes
        for name, found in change.differences.items()
        if (p := _p_value(found, report.confidence)) is not None
    ]
    gaps = []
    for (change, name, _), p in zip(tests, holm([p for *_, p in tests]), strict=True):
        gap = change.gap(name)
        is_large = matters(gap.against, gap.value, report.info(name), report)
        if p < level and is_large and not _is_traded(change, gap, report):
            gaps.append(gap)
    sides: dict[bool, dict[tuple[str, str], PartGap]] = {True: {}, False: {}}
    for gap in sorted(gaps, key=lambda gap: -round(abs(gap.value - gap.against), 12)):
        sides[_improves(gap, report)].setdefault((gap.kind, gap.label), gap)
    return list(sides[True].values()), list(sides[False].values())


def _steps_off(report: ReportData) -> dict[str, float]:
    """Of ordered classes: how far each one's rows are from their predictions, on average."""
    steps: dict[str, float] = defaultdict(float)
    for cell in report.confusion if report.scale else ():
        steps[report.classes[cell.truth].label] += cell.share * abs(cell.predicted - cell.truth)
    return steps


def _changes(comparison: Comparison, report: ReportData, baseline: ReportData) -> Iterator[PartChange]:
    by_labels = bool(report.scale) or any(report.info(name).family == "labels" for name in comparison.tested)

    def deciding(differences: Mapping[str, Difference], names: Sequence[str]) -> dict[str, Difference]:
        known = (name for name in names if name in differences)
        return {name: differences[name] for name in known if by_labels or report.info(name).family != "labels"}

    rare = {result.label for result in report.classes if result.examples < report.limits.small_group}
    now, before = _steps_off(report), _steps_off(baseline)
    for each in comparison.classes:
        has_moved_far = each.label in before and abs(now[each.label] - before[each.label]) >= _FAR_STEPS
        names = ("recall",) if has_moved_far else report.traits.of_classes
        found = supported(deciding(each.differences, names), each.label in rare)
        yield PartChange("class", each.label, each.baseline, found)
    kinds: dict[PartKind, list[GroupChange]] = {"grade": comparison.grades, "period": comparison.periods}
    # A lone run's groups lack the training noise, which a stored report keeps for no group.
    if comparison.paired or bool(report.repeats) == bool(comparison.baseline_runs):
        kinds["group"] = comparison.groups
    for kind, groups in kinds.items():
        for group in groups:
            yield PartChange(kind, group.label, group.baseline, deciding(group.differences, list(group.differences)))


def _with_parts(comparison: Comparison, report: ReportData, baseline: ReportData) -> Comparison:
    # The whole has been tested already, so its parts get half as much room for false alarms.
    better, worse = clear_changes(list(_changes(comparison, report, baseline)), report, (1 - report.confidence) / 2)
    verdict = _verdict(bool(comparison.better or better), bool(comparison.worse or worse))
    return comparison.having(verdict=verdict, parts_better=better, parts_worse=worse)


def concluded(comparison: Comparison, report: ReportData, baseline: ReportData) -> Comparison:
    """With its verdict. A cut that nobody chose, and that suits either model poorly, must not decide that."""
    if cut_is_assumed_and_poor(report) or cut_is_assumed_and_poor(baseline):
        of_scores = [name for name in comparison.tested if report.info(name).family != "labels"]
        comparison = decided_by(of_scores or comparison.tested, comparison, report)
    return _with_parts(comparison, report, baseline)
