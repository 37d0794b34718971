"""The model beside its baseline, which is either predictions or a stored report, and the findings that they share."""

from dataclasses import dataclass, replace

from reportgen.analyses import Results
from reportgen.analyses.comparison import CommonRows, Comparison, FindingChanges
from reportgen.analyses.comparison.baseline import PairedBaseline
from reportgen.analyses.comparison.decision import compare_paired, compare_unpaired, concluded
from reportgen.analyses.comparison.differences import changes_within, with_directions
from reportgen.analyses.comparison.same_data import data_changes
from reportgen.analyses.impact.results import with_adverse_impact
from reportgen.analyses.measurement import Measured, measure_runs
from reportgen.analyses.parts.results import with_part_gaps
from reportgen.analyses.study import Opened, Study
from reportgen.errors import ReportError
from reportgen.read.survey.classes import with_current_names
from reportgen.read.table.labels import label_key, match_keys
from reportgen.records import Finding, Reading
from reportgen.report.findings.rules import SEVERITIES, findings_of
from reportgen.report.report import ReportData
from reportgen.wording import counted, listing, quote

# What validation adds is measured for the model alone, so its findings cannot be looked for in the baseline.
_MEASURED_FOR_BOTH = (
    *("task", "positive", "rows", "effective_rows", "clusters", "independent_rows", "lower_is_positive", "confidence"),
    *("metrics", "classes", "scale", "confusion", "curves", "operating_points", "top_rows", "repeats", "glossary"),
    *("slices", "disparities", "slice_gaps", "calibration_gaps", "folds", "net_benefit", "residuals"),
    *("deployment", "deployed_calibration", "adverse_impact", "favourable", "other_reading"),
)
_OF_GROUPS = ("slice-gap", "slice-miscalibrated", "part-at-chance")


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    theirs: Results
    their_reading: Reading


def _on_common_rows(comparison: Comparison, own: Results, left_out: tuple[int, int]) -> Comparison:
    only_here, only_there = left_out
    note = (
        f"The comparison is of the {counted(own.rows, 'row')} that both have. It leaves out {only_here:,} that only "
        f"this model has, and {only_there:,} that only the baseline has."
    )
    common = CommonRows(rows=own.rows, only_here=only_here, only_in_baseline=only_there, metrics=own.metrics)
    if only_here:
        note += f" Every figure outside the comparison is of all this model's {own.rows + only_here:,} rows."
        # The baseline's curves would be drawn beside curves of other rows.
        classes = [change.having(roc=None, precision_recall=None) for change in comparison.classes]
        comparison = comparison.having(classes=classes, risks=None)
    return comparison.having(common_rows=common, notes=[note, *comparison.notes])


def _with_predictions(other: PairedBaseline, own: Measured, reading: Reading) -> Compared:
    baseline, pair = other.baseline, other.pair
    if other.common:
        own = measure_runs(other.common, baseline.options)
    comparison = compare_paired(own, other.measured, pair.translation, baseline.name, baseline.options)
    comparison = comparison.having(
        reading=other.reading,
        same_columns=comparison.identical and baseline.in_same_file and other.reading.columns == reading.columns,
        notes=[*baseline.notes(pair.baseline.problem, other.reading), *comparison.notes],
    )
    for grouping, codes in zip(pair.model.problem.groupings, pair.model.rows.groups, strict=True):
        if grouping.kind in ("grade", "period"):
            changes = with_directions(changes_within(grouping, codes, pair, baseline.options), own.results)
            comparison = comparison.having(**{f"{grouping.kind}s": changes})
    if any(pair.left_out):
        comparison = _on_common_rows(comparison, own.results, pair.left_out)
    return Compared(comparison, other.measured.results, other.reading)


def _kind(results: Results) -> str:
    if results.positive is None:
        return results.task
    return f"{results.task} with the positive class {quote(results.positive)}"


def _with_report(opened: Opened, results: ReportData) -> Compared:
    assert opened.stored_baseline is not None
    stored = with_current_names(opened.stored_baseline, opened.options)
    own_positive, their_positive = (label_key(each.positive or "") for each in (results, stored))
    same_positive = results.positive is None or match_keys([own_positive], [their_positive])
    if stored.task != results.task or not same_positive:
        raise ReportError(
            f"The baseline {quote(opened.baseline_name)} is {_kind(stored)}, and this report is {_kind(results)}. "
            "Build both alike, with --positive."
        )
    comparison = compare_unpaired(results, stored, opened.baseline_name)
    if changes := data_changes(opened.stored_baseline, results):
        note = f"The baseline was evaluated on other data ({listing(changes)}), so a difference may come from the data."
        comparison = comparison.having(other_data=True, notes=[note, *comparison.notes])
    return Compared(comparison, stored, stored.reading)


def _judged_alone(report: ReportData, results: Results, reading: Reading) -> ReportData:
    """One side's figures, to be judged by the report's own limits."""
    figures = {name: getattr(results, name) for name in _MEASURED_FOR_BOTH}
    settings = {name: getattr(report, name) for name in ("title", "name", "limits", "card", "provenance")}
    return with_part_gaps(ReportData(**figures, **settings, reading=reading))


def _impact_question(report: ReportData) -> tuple[list[str], str | None]:
    return [table.by for table in report.adverse_impact], report.favourable


def _with_its_impact(baseline: ReportData, other: PairedBaseline, study: Study) -> ReportData:
    """Only where the pair holds every row that the model's own tables count."""
    pair = other.pair
    is_alike = pair.model.unlabelled is None and not pair.left_out[0] and pair.baseline.problem.has_labels
    if not (study.options.protected and is_alike) or baseline.repeats:
        return baseline
    problem = replace(pair.baseline.problem, groupings=pair.model.problem.groupings)
    rows = replace(pair.baseline.rows, groups=pair.model.rows.groups)
    return with_adverse_impact(baseline, replace(pair.baseline, problem=problem, rows=rows), study.options)


def _finding_changes(report: ReportData, there: ReportData) -> FindingChanges:
    """A finding is shared if the baseline has it as severely, and about the same classes or groups."""
    here = _judged_alone(report, report, report.reading)
    unlike: list[str] = []
    if {group.by for group in report.slices} != {group.by for group in there.slices}:
        unlike += _OF_GROUPS
    if _impact_question(report) != _impact_question(there):
        unlike.append("adverse-impact")
    now, before = (
        {found.code: found for found in findings_of(side, ()) if found.code not in unlike} for side in (here, there)
    )

    def is_shared(finding: Finding) -> bool:
        earlier = before.get(finding.code)
        if earlier is None or SEVERITIES.index(finding.severity) < SEVERITIES.index(earlier.severity):
            return False
        return set(finding.parts) <= set(earlier.parts) if finding.parts else finding.title == earlier.title

    reported = {finding.code: finding for finding in findings_of(report, ())}
    # Of a finding that also names what only the model was measured in, the baseline's cannot be said to be the same.
    now = {code: found for code, found in now.items() if code in reported and found.parts == reported[code].parts}
    gone = [finding for finding in before.values() if finding.code not in reported]
    return FindingChanges(
        new=[code for code in reported if code in now and not is_shared(now[code])],
        shared=[code for code in reported if code in now and is_shared(now[code])],
        gone=[finding.code for finding in gone],
        gone_titles=[finding.title for finding in gone],
    )


def with_comparison(report: ReportData, study: Study) -> ReportData:
    if study.baseline is None:
        compared = _with_report(study.opened, report)
    else:
        compared = _with_predictions(study.baseline, study.measured, report.reading)
    baseline = _judged_alone(report, compared.theirs, compared.their_reading)
    if study.baseline:
        baseline = _with_its_impact(baseline, study.baseline, study)
    comparison = concluded(compared.comparison, report, baseline)
    changes = _finding_changes(report.having(comparison=comparison), baseline)
    return report.having(comparison=comparison.having(finding_changes=changes))
