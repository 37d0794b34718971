"""The model beside its reference, and over time."""

from reportgen.analyses.drift.over_time import TimeTests, over_time
from reportgen.analyses.drift.shifts import PSI
from reportgen.analyses.drift.two_samples import TwoSamples, against_reference, composition
from reportgen.analyses.study import Study
from reportgen.report.report import ReportData
from reportgen.stats.metrics import glossary


def with_drift(report: ReportData, study: Study) -> ReportData:
    reference, options, base_sample, psi = study.reference, study.options, None, None
    if options.audit or reference:
        groups = composition(report, study.problem, study.rows, reference.model if reference else None)
        report = report.having(composition=list(groups))
    # A cut that nobody chose moves with the event rate, and says nothing of the model that its scores do not.
    by_labels = study.problem.has_labels and not report.reading.threshold_assumed
    if reference is not None:
        samples = TwoSamples(study.model, reference, options)
        # A threshold that was chosen on the reference flatters it.
        beside = against_reference(samples, report, by_labels and report.threshold_choice is None)
        report, base_sample, psi = report.having(reference=beside), samples.base_sample, beside.shift.psi
    if options.time:
        model, immature = (study.immature.as_read, study.immature.periods) if study.immature else (study.model, [])
        target = report.residuals.target if report.residuals else None
        periods, together = over_time(model, TimeTests(by_labels, base_sample, immature, target), options)
        report = report.having(periods=periods, over_time=together)
        psi = psi or next(period.metrics[PSI.name] for period in reversed(periods) if period.metrics)
    if psi is None:
        return report
    return report.having(
        metrics=report.metrics | {PSI.name: psi},
        glossary=report.glossary | glossary({PSI.name}, study.problem, options),
    )
