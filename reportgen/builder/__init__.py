"""A report in four steps: open the inputs, measure the model, compare it with its baseline, and judge."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from reportgen.builder.comparing import compare_with_predictions, compare_with_report
from reportgen.builder.cutting import choose_threshold, explained, with_threshold
from reportgen.builder.judging import judge, parsed_gates
from reportgen.builder.measuring import measure_dataset, measure_model
from reportgen.builder.monitoring import monitored, with_choice
from reportgen.builder.opening import Inputs, name_of, open_inputs
from reportgen.builder.referencing import reference_sample
from reportgen.builder.validating import needs_every_row, validated
from reportgen.inputs.dataset import Progress, no_progress
from reportgen.options import Options
from reportgen.predictions import Model
from reportgen.provenance import card_of, provenance_of
from reportgen.report.records import ReportData
from reportgen.stats.analyses.operating_points import check_goals
from reportgen.workers import open_workers


@dataclass(frozen=True)
class Built:
    report: ReportData
    model: Model | None  # the rows, if they were needed or asked for
    doubt: str | None  # why the scores may be the other class's, if nothing showed whose they are


def build_report(inputs: Inputs, options: Options, progress: Progress = no_progress, keep_rows: bool = False) -> Built:
    gates, card = parsed_gates(options, inputs.baseline is not None), card_of(options.card)
    statistics, comparison = options.for_statistics(), None
    with ExitStack() as cleanup:
        background = ThreadPoolExecutor(2)
        cleanup.callback(background.shutdown, wait=False, cancel_futures=True)
        opened = open_inputs(inputs, options.for_reading(), cleanup)
        records = [background.submit(record) for record in opened.recorders]
        workers = cleanup.enter_context(open_workers(options.scheduler)) if options.scheduler else None
        compared = keep_rows or opened.baseline is not None
        dataset = opened.dataset(compared=compared, workers=workers, progress=progress)
        check_goals(dataset.scheme.problem, statistics)
        if choice := choose_threshold(opened, dataset, options):
            opened = with_threshold(opened, dataset, choice, options)
            dataset = explained(opened.dataset(compared=compared, workers=workers, progress=progress), choice)
        reference = reference_sample(opened, dataset, options)

        model = dataset.whole() if compared or options.cluster or reference or needs_every_row(options) else None
        if model is None:
            results = measure_dataset(dataset, statistics, workers, progress).results
        elif opened.baseline is None:
            results = measure_model(model, statistics).results
        else:
            measuring = background.submit(measure_model, model, statistics)
            comparison = compare_with_predictions(opened, model, measuring.result, statistics, progress)
            results = measuring.result().results
        if choice is not None:
            results = with_choice(results, choice)
        if model is not None:
            results = validated(results, model, options, reference.model if reference else None)
            results = monitored(results, model, reference, dataset.reading, options)
        if opened.stored_baseline is not None:
            comparison = compare_with_report(opened, results)
        files = [record.result() for record in records]

    name = options.name or card.name or name_of(inputs.predictions, "model")
    report = ReportData(
        **vars(results),
        title=options.title or ("Model audit" if options.audit else "Model evaluation"),
        name=name,
        audit=options.audit,
        paper=options.paper,
        comparison=comparison,
        reading=dataset.reading,
        limits=options.limits,
        card=card,
        provenance=provenance_of(files, options.model_copy(update={"name": name})),
    )
    return Built(judge(report, gates, options), model, dataset.scheme.choice.doubt)
