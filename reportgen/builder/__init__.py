"""A report in four steps: open the inputs, measure the model, compare it with its baseline, and judge."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace

from reportgen.builder.baseline import baseline_of, has_baseline
from reportgen.builder.comparing import compare_with_predictions, compare_with_report
from reportgen.builder.cutting import choose_threshold, explained, with_its_own_cut
from reportgen.builder.judging import judge, parsed_gates
from reportgen.builder.measuring import measure_dataset
from reportgen.builder.monitoring import monitored, with_choice
from reportgen.builder.opening import Inputs, open_inputs
from reportgen.builder.referencing import reference_sample
from reportgen.builder.repeating import check_repeats
from reportgen.builder.validating import check_without_truth, needs_every_row, validated
from reportgen.inputs.dataset import Progress, no_progress
from reportgen.options import Options
from reportgen.predictions import Model
from reportgen.provenance import card_of, provenance_of
from reportgen.report.records import ReportData
from reportgen.stats.analyses.operating_points import check_goals
from reportgen.stats.impact.results import without_truth
from reportgen.stats.runs.recipe import measure_runs
from reportgen.workers import open_workers


@dataclass(frozen=True)
class Built:
    report: ReportData
    model: Model | None  # the rows (of the first run), if they were needed or asked for
    doubt: str | None  # why the scores may be the other class's, if nothing showed whose they are


def build_report(inputs: Inputs, options: Options, progress: Progress = no_progress, keep_rows: bool = False) -> Built:
    gates, card = parsed_gates(options, has_baseline(inputs, options)), card_of(options.card)
    check_repeats(options)
    statistics, against = options.for_statistics(), None
    with ExitStack() as cleanup:
        background = ThreadPoolExecutor(2)
        cleanup.callback(background.shutdown, wait=False, cancel_futures=True)
        opened = open_inputs(inputs, options.for_reading(), cleanup)
        records = [background.submit(record) for record in opened.recorders]
        workers = cleanup.enter_context(open_workers(options.scheduler)) if options.scheduler else None
        if baseline := baseline_of(inputs, opened, options):
            opened = replace(opened, set_aside=baseline.columns_to_pass_over)
        compared = keep_rows or baseline is not None
        dataset = opened.dataset(compared=compared, workers=workers, progress=progress)
        if not dataset.rows:
            check_without_truth(options, has_baseline(inputs, options), inputs.reference is not None)
        check_goals(dataset.scheme.problem, statistics)
        if choice := choose_threshold(opened, dataset, options):
            opened = replace(opened, options=opened.options.model_copy(update={"threshold": choice.threshold}))
            baseline = baseline and with_its_own_cut(baseline, dataset, choice, options)
            dataset = explained(opened.dataset(compared=compared, workers=workers, progress=progress), choice)
        reference = reference_sample(opened, dataset, options)

        runs = dataset.runs() if compared or reference or needs_every_row(options) else {}
        model = next(iter(runs.values()), None)
        if model is None:
            results = measure_dataset(dataset, statistics, workers, progress).results
        elif not dataset.rows:
            results = without_truth(model, statistics)
        elif baseline is None:
            results = measure_runs(runs, statistics).results
        else:
            measuring = background.submit(measure_runs, runs, statistics)
            against = compare_with_predictions(baseline, runs, dataset.reading, measuring.result, statistics, progress)
            results = measuring.result().results
        if choice is not None:
            results = with_choice(results, choice)
        if model is not None and dataset.rows:
            results = validated(results, model, options, reference.model if reference else None)
            results = monitored(results, model, reference, dataset.reading, options)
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
        reading=dataset.reading,
        limits=options.limits,
        card=card,
        provenance=provenance_of(files, options.model_copy(update={"name": name})),
    )
    report = judge(report, gates, options)
    return Built(against.with_finding_changes(report) if against else report, model, dataset.scheme.choice.doubt)
