"""Step 1, continued: the opened inputs become data sets, cut at the threshold that the report will use."""

from dataclasses import dataclass, replace

from reportgen.builder.baseline import Baseline, baseline_of, has_baseline
from reportgen.builder.cutting import choose_threshold, explained, with_its_own_cut
from reportgen.builder.opening import Inputs, Opened
from reportgen.builder.referencing import reference_sample
from reportgen.builder.validating import check_without_truth
from reportgen.inputs.dataset import Dataset, Progress
from reportgen.options import Options
from reportgen.report.records.stability import ThresholdChoice
from reportgen.stats.analyses.operating_points import check_goals
from reportgen.stats.drift.reference import ReferenceSample
from reportgen.workers import Workers


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    baseline: Baseline | None  # a stored report is none
    reference: ReferenceSample | None
    choice: ThresholdChoice | None
    compared: bool  # with a baseline here, or by the caller with other models


def prepare(
    inputs: Inputs, opened: Opened, options: Options, keep_rows: bool, workers: Workers | None, progress: Progress
) -> Prepared:
    if baseline := baseline_of(inputs, opened, options):
        opened = replace(opened, set_aside=baseline.columns_to_pass_over)
    compared = keep_rows or baseline is not None
    dataset = opened.dataset(compared=compared, workers=workers, progress=progress)
    if not dataset.rows:
        check_without_truth(options, has_baseline(inputs, options), inputs.reference is not None)
    check_goals(dataset.scheme.problem, options.for_statistics())
    if choice := choose_threshold(opened, dataset, options):
        opened = replace(opened, options=opened.options.model_copy(update={"threshold": choice.threshold}))
        baseline = baseline and with_its_own_cut(baseline, dataset, choice, options)
        dataset = explained(opened.dataset(compared=compared, workers=workers, progress=progress), choice)
    return Prepared(dataset, baseline, reference_sample(opened, dataset, options), choice, compared)
