"""Step 3: the model beside its baseline, which is either predictions or a stored report."""

from collections.abc import Callable

from reportgen.builder.opening import Opened
from reportgen.errors import ReportError
from reportgen.inputs.dataset import Progress, open_dataset
from reportgen.inputs.join.pairing import pair_up
from reportgen.inputs.settle.renaming import with_current_names
from reportgen.inputs.table.labels import label_key, match_keys
from reportgen.inputs.table.table import Source
from reportgen.options import NO_COLUMN, ReadingOptions, StatisticsOptions
from reportgen.predictions import Model
from reportgen.report.records import Comparison, Results
from reportgen.stats.compare.comparison import compare_paired, compare_unpaired
from reportgen.stats.results import Measurement
from reportgen.stats.runs.recipe import Recipe, measure_runs
from reportgen.stats.runs.row_variance import Run
from reportgen.wording import quote


def _baseline_options(options: ReadingOptions, baseline: Source, positive: str | None) -> ReadingOptions:
    """A baseline is read like the model and has its positive class, but only its overall figures are needed."""
    changes = {"positive": positive, "slice": (), "show": (), "fold": NO_COLUMN}
    if options.cluster and baseline.find(options.cluster) is None:
        changes["cluster"] = None  # pairing gives it the model's
    return options.model_copy(update=changes)


def compare_with_predictions(
    opened: Opened,
    model: Model,
    measurement: Callable[[], Measurement],
    options: StatisticsOptions,
    progress: Progress,
) -> Comparison:
    """`measurement` waits for the model's figures, so that the baseline is read in the meantime."""
    assert opened.baseline is not None
    reading = _baseline_options(opened.baseline_options, opened.baseline, model.problem.positive)
    theirs = open_dataset(opened.baseline, opened.truth, reading, compared=True, progress=progress)
    if opened.options.positive is None and theirs.scheme.choice.doubt:
        raise ReportError(theirs.scheme.choice.doubt)
    pair = pair_up(model, theirs.whole(), (opened.predictions.name, opened.baseline.name))
    before, now = measure_runs({"": pair.baseline}, options), measurement()
    own = Recipe([Run(model, now.scores)], now.results.model_copy(update={"slices": []}))
    comparison = compare_paired(own, before, pair.translation, opened.baseline_name, options)
    return comparison.model_copy(update={"reading": theirs.reading})


def _kind(results: Results) -> str:
    if results.positive is None:
        return results.task
    return f"{results.task} with the positive class {quote(results.positive)}"


def compare_with_report(opened: Opened, results: Results) -> Comparison:
    assert opened.stored_baseline is not None
    stored = with_current_names(opened.stored_baseline, opened.options)
    own_positive, their_positive = (label_key(each.positive or "") for each in (results, stored))
    same_positive = results.positive is None or match_keys([own_positive], [their_positive])
    if stored.task != results.task or not same_positive:
        raise ReportError(
            f"The baseline {quote(opened.baseline_name)} is {_kind(stored)}, and this report is {_kind(results)}. "
            "Build both alike, with --positive."
        )
    return compare_unpaired(results, stored, opened.baseline_name)
