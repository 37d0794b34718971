"""Step 3: the model beside its baseline, which is either predictions or a stored report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from reportgen.builder.baseline import Baseline
from reportgen.builder.opening import Opened
from reportgen.errors import ReportError
from reportgen.inputs.dataset import Progress
from reportgen.inputs.join.pairing import pair_up
from reportgen.inputs.settle.renaming import with_current_names
from reportgen.inputs.table.labels import label_key, match_keys
from reportgen.options import StatisticsOptions
from reportgen.predictions import Model, Pair
from reportgen.report.findings.changes import finding_changes
from reportgen.report.records import Comparison, Reading, ReportData, Results
from reportgen.report.records.comparison import CommonRows
from reportgen.stats.compare.comparison import compare_paired, compare_unpaired
from reportgen.stats.runs.recipe import Recipe, measure_runs
from reportgen.wording import counted, quote


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    theirs: Results
    their_reading: Reading

    def with_finding_changes(self, report: ReportData) -> ReportData:
        assert report.comparison is not None
        changes = finding_changes(report, self.theirs, self.their_reading)
        return report.model_copy(
            update={"comparison": report.comparison.model_copy(update={"finding_changes": changes})}
        )


def _with_the_models_slices(pair: Pair) -> Model:
    """The baseline of a pair."""
    groupings, codes = pair.model.problem.groupings, pair.model.rows.groups
    slices = [index for index, grouping in enumerate(groupings) if grouping.kind == "slice"]
    return replace(
        pair.baseline,
        problem=replace(pair.baseline.problem, groupings=tuple(groupings[index] for index in slices)),
        rows=replace(pair.baseline.rows, groups=tuple(codes[index] for index in slices)),
    )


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
        classes = [change.model_copy(update={"roc": None, "precision_recall": None}) for change in comparison.classes]
        comparison = comparison.model_copy(update={"classes": classes, "risks": None})
    return comparison.model_copy(update={"common_rows": common, "notes": [note, *comparison.notes]})


def compare_with_predictions(
    baseline: Baseline,
    models: Mapping[str, Model],
    reading: Reading,
    measured: Callable[[], Recipe],
    options: StatisticsOptions,
    progress: Progress,
) -> Compared:
    """`models` are the model's runs. `measured` waits for their figures, so that the baseline is read meanwhile."""
    first = next(iter(models.values()))
    dataset = baseline.dataset(first.problem, progress)

    def paired(model: Model, other: Model) -> Pair:
        return pair_up(model, other, baseline.file_names, common_rows=baseline.options.common_rows)

    runs = dataset.runs()
    pairs = {label: paired(first, run) for label, run in runs.items()}
    pair, common = next(iter(pairs.values())), None
    if pair.left_out[0]:
        common = {label: paired(model, next(iter(runs.values()))).model for label, model in models.items()}
    del runs  # they may be a second copy of the baseline's rows, in another order
    theirs = measure_runs({label: _with_the_models_slices(each) for label, each in pairs.items()}, options)
    own = measure_runs(common, options) if common else measured()

    comparison = compare_paired(own, theirs, pair.translation, baseline.name, options)
    from_reading = {
        "reading": dataset.reading,
        "same_columns": comparison.identical and baseline.in_same_file and dataset.reading.columns == reading.columns,
        "notes": [*baseline.notes(pair.baseline.problem, dataset.reading), *comparison.notes],
    }
    comparison = comparison.model_copy(update=from_reading)
    if any(pair.left_out):
        comparison = _on_common_rows(comparison, own.results, pair.left_out)
    return Compared(comparison, theirs.results, dataset.reading)


def _kind(results: Results) -> str:
    if results.positive is None:
        return results.task
    return f"{results.task} with the positive class {quote(results.positive)}"


def compare_with_report(opened: Opened, results: Results) -> Compared:
    assert opened.stored_baseline is not None
    stored = with_current_names(opened.stored_baseline, opened.options)
    own_positive, their_positive = (label_key(each.positive or "") for each in (results, stored))
    same_positive = results.positive is None or match_keys([own_positive], [their_positive])
    if stored.task != results.task or not same_positive:
        raise ReportError(
            f"The baseline {quote(opened.baseline_name)} is {_kind(stored)}, and this report is {_kind(results)}. "
            "Build both alike, with --positive."
        )
    return Compared(compare_unpaired(results, stored, opened.baseline_name), stored, stored.reading)
