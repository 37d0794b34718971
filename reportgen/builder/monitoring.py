"""Step 2, continued: the model beside its reference, and over time."""

from typing import Any

from reportgen.options import Options
from reportgen.predictions import Model
from reportgen.report.records import Reading, Results
from reportgen.report.records.stability import ThresholdChoice
from reportgen.stats.drift.periods import over_time
from reportgen.stats.drift.psi import PSI
from reportgen.stats.drift.reference import ReferenceSample, TwoSamples, against_reference
from reportgen.stats.drift.time_tests import TimeTests
from reportgen.stats.metrics.catalog import glossary


def with_choice(results: Results, choice: ThresholdChoice) -> Results:
    short = {"short_threshold": choice.short_threshold}
    points = [
        point.model_copy(update=short) if point.label == "in-use" else point for point in results.operating_points
    ]
    return results.model_copy(update={"threshold_choice": choice, "operating_points": points})


def monitored(
    results: Results, model: Model, reference: ReferenceSample | None, reading: Reading, options: Options
) -> Results:
    if reference is None and not options.time:
        return results
    statistics, yardstick, psi = options.for_statistics(), None, None
    added: dict[str, Any] = {}
    # A cut that nobody chose moves with the event rate, and says nothing of the model that its scores do not.
    by_labels = model.problem.has_labels and not reading.threshold_assumed
    if reference is not None:
        samples = TwoSamples(model, reference, statistics)
        # A threshold that was chosen on the reference flatters it.
        added["reference"] = against_reference(samples, results, by_labels and results.threshold_choice is None)
        yardstick, psi = samples.yardstick, added["reference"].shift.psi
    if options.time:
        added["periods"], added["over_time"] = over_time(model, TimeTests(by_labels, yardstick), statistics)
        psi = psi or next(period.metrics["psi"] for period in reversed(added["periods"]) if period.metrics)
    added["metrics"] = results.metrics | {PSI.name: psi}
    added["glossary"] = results.glossary | glossary({PSI.name}, model.problem, statistics)
    return results.model_copy(update=added)
