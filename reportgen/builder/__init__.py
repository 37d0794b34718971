"""A report in four steps: open the inputs, measure the model, compare it with its baseline, and judge."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from reportgen.builder.baseline import has_baseline
from reportgen.builder.comparing import Compared, compare_with_predictions, compare_with_report
from reportgen.builder.judging import judge, parsed_gates
from reportgen.builder.measuring import measure_dataset
from reportgen.builder.monitoring import monitored, with_choice
from reportgen.builder.opening import Inputs, open_inputs
from reportgen.builder.preparing import Prepared, prepare
from reportgen.builder.repeating import check_repeats
from reportgen.builder.validating import needs_every_row, validated
from reportgen.inputs.dataset import Progress, no_progress
from reportgen.options import Options
from reportgen.predictions import Model
from reportgen.provenance import card_of, provenance_of
from reportgen.report.records import ReportData, Results
from reportgen.stats.impact.results import without_truth
from reportgen.stats.runs.recipe import measure_runs
from reportgen.workers import Workers, open_workers


@dataclass(frozen=True)
class Built:
    report: ReportData
    model: Model | None  # the rows (of the first run), if they were needed or asked for
    doubt: str | None  # why the scores may be the other class's, if nothing showed whose they are


def _figures(
    data: Prepared, options: Options, workers: Workers | None, background: Executor, progress: Progress
) -> tuple[Results, Model | None, Compared | None]:
    """Steps 2 and 3. The rows are held in memory only where something needs them all at once."""
    dataset, statistics, against = data.dataset, options.for_statistics(), None
    runs = dataset.runs() if data.compared or data.reference or needs_every_row(options) else {}
    model = next(iter(runs.values()), None)
    if model is None:
        results = measure_dataset(dataset, statistics, workers, progress).results
    elif not dataset.rows:
        results = without_truth(model, statistics)
    elif data.baseline is None:
        results = measure_runs(runs, statistics).results
    else:
        measuring = background.submit(measure_runs, runs, statistics)
        against = compare_with_predictions(data.baseline, runs, dataset.reading, measuring.result, statistics, progress)
        results = measuring.result().results
    if data.choice is not None:
        results = with_choice(results, data.choice)
    if model is not None and dataset.rows:
        results = validated(results, model, options, data.reference.model if data.reference else None)
        results = monitored(results, model, data.reference, dataset.reading, options)
    return results, model, against


def build_report(inputs: Inputs, options: Options, progress: Progress = no_progress, keep_rows: bool = False) -> Built:
    gates, card = parsed_gates(options, has_baseline(inputs, options)), card_of(options.card)
    check_repeats(options)
    with ExitStack() as cleanup:
        background = ThreadPoolExecutor(2)
        cleanup.callback(background.shutdown, wait=False, cancel_futures=True)
        opened = open_inputs(inputs, options.for_reading(), cleanup)
        records = [background.submit(record) for record in opened.recorders]
        workers = cleanup.enter_context(open_workers(options.scheduler)) if options.scheduler else None
        data = prepare(inputs, opened, options, keep_rows, workers, progress)
        results, model, against = _figures(data, options, workers, background, progress)
        if opened.stored_baseline is not None:
            against = compare_with_report(opened, results)
        files = [record.result() for record in records]

    name = options.name or card.name or opened.model_name
    report = ReportData(
        **vars(results),
        title=options.title or ("Model audit" if options.audit else "Model evaluation"),
        name=name,
        audit=options.audit,
        paper=options.paper,
        comparison=against.comparison if against else None,
        reading=data.dataset.reading,
        limits=options.limits,
        card=card,
        provenance=provenance_of(files, options.model_copy(update={"name": name})),
    )
    report = judge(report, gates, options)
    return Built(against.with_finding_changes(report) if against else report, model, data.dataset.scheme.choice.doubt)
