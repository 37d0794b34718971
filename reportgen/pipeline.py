"""From inputs to a report: read the rows, measure the model, let each analysis add its part, and judge."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace

from reportgen.analyses import ANALYSES
from reportgen.analyses.comparison.baseline import baseline_of, has_baseline, paired_baseline
from reportgen.analyses.drift.periods import immature_periods
from reportgen.analyses.drift.reference import reference_sample
from reportgen.analyses.impact.results import without_truth
from reportgen.analyses.measurement import Measured, measure_dataset, measure_runs
from reportgen.analyses.mistakes.row_file import write_rows
from reportgen.analyses.needs import check_needs, check_repeats, check_without_truth, idle_options
from reportgen.analyses.study import Inputs, Opened, Study, open_inputs
from reportgen.analyses.thresholds.choice import choose_threshold, explained, with_its_own_cut
from reportgen.git import Checkout, current_checkout
from reportgen.outputs import Staging
from reportgen.provenance import card_of, provenance_of
from reportgen.read.account import PooledDatasets
from reportgen.read.dataset import Dataset
from reportgen.read.survey.reader import Progress, no_progress
from reportgen.report.findings.rules import check_codes, findings_of
from reportgen.report.gates import Check, gates_of, parse_gates
from reportgen.report.report import ReportData
from reportgen.report.verdict import headline_of, verdict_of
from reportgen.rows import Predictions
from reportgen.settings import Options
from reportgen.stats.metrics import ModelMetric, metrics_of
from reportgen.stats.own_metrics import check_functions
from reportgen.workers import Workers, open_workers


@dataclass(frozen=True)
class Built:
    report: ReportData
    model: Predictions | None  # the rows (of the first run), if they were needed or asked for
    doubt: str | None  # why the scores may be the other class's, if nothing showed whose they are
    pooled: PooledDatasets | None


def parsed_gates(options: Options, has_baseline: bool, stored_metrics: Sequence[str] = ()) -> list[Check]:
    """Done before reading, so that a misspelt gate or finding costs no time."""
    check_codes(options.ignore)
    check_functions(options.metric, [name for analysis in ANALYSES for name in analysis.gateable])
    names = [metric.name for metric in (*metrics_of(ModelMetric), *options.metric)]
    return parse_gates(options, [*names, *stored_metrics], has_baseline)


def _study(
    inputs: Inputs,
    opened: Opened,
    options: Options,
    keep_rows: bool,
    workers: Workers | None,
    background: Executor,
    progress: Progress,
) -> tuple[Study, Dataset]:
    """The inputs read at the threshold that the report will use, and the model measured."""
    if baseline := baseline_of(inputs, opened, options):
        opened = replace(opened, set_aside=baseline.columns_to_pass_over)
    compared = keep_rows or baseline is not None
    dataset = opened.dataset(compared=compared, workers=workers, progress=progress)
    if not dataset.rows:
        check_without_truth(options, inputs)
    check_needs(options, dataset.codebook.problem)
    if choice := choose_threshold(opened, dataset, options):
        opened = replace(opened, options=opened.options.having(threshold=choice.threshold))
        baseline = baseline and with_its_own_cut(baseline, dataset, choice, options)
        dataset = explained(opened.dataset(compared=compared, workers=workers, progress=progress), choice)
    reference = reference_sample(opened, dataset, options)

    is_clustered = dataset.clusters is not None  # a log's epochs are, unasked
    runs = dataset.runs() if compared or reference or is_clustered or options.needing("every row") else {}
    as_read, immature = runs, None
    if options.time and (immature := immature_periods(next(iter(runs.values())), options.limits.mature_share)):
        runs = {label: immature.left_out_of(run) for label, run in runs.items()}
    model, paired = next(iter(runs.values()), None), None
    if model is None:
        measured = measure_dataset(dataset, options, workers, progress)
    elif not dataset.rows:
        measured = Measured((), without_truth(dataset, model, options))
    elif baseline is None:
        measured = measure_runs(runs, options)
    else:
        measuring = background.submit(measure_runs, runs, options)
        paired = paired_baseline(baseline, as_read, immature, progress)
        measured = measuring.result()
    return Study(
        options, opened, dataset.codebook.problem, measured, model, paired, reference, choice, immature
    ), dataset


def judge(report: ReportData, gates: Sequence[Check], options: Options) -> ReportData:
    """Findings, gates and the verdict read the report's figures and nothing else."""
    report = report.having(findings=findings_of(report, options.ignore))
    report = report.having(gates=gates_of(report, gates, options.fail_on))
    return report.having(verdict=verdict_of(report), headline=headline_of(report))


def build_report(
    inputs: Inputs,
    options: Options,
    progress: Progress = no_progress,
    keep_rows: bool = False,
    checkout: Checkout | None = None,
    staging: Staging | None = None,
) -> Built:
    """The file of --rows is written only where there is a `staging` for it."""
    options = options.with_functions_read()
    gates, card = parsed_gates(options, has_baseline(inputs, options)), card_of(options.card)
    check_repeats(options)
    with ExitStack() as cleanup:
        background = ThreadPoolExecutor(2)
        cleanup.callback(background.shutdown, wait=False, cancel_futures=True)
        opened = open_inputs(inputs, options.for_reading(), cleanup)
        records = [background.submit(record) for record in opened.recorders]
        asking_git = background.submit(lambda: checkout or current_checkout())
        workers = cleanup.enter_context(open_workers(options.scheduler)) if options.scheduler else None
        study, dataset = _study(inputs, opened, options, keep_rows, workers, background, progress)
        if staging and options.rows:
            with staging.open(options.rows) as file:
                write_rows(file, options.rows, study, dataset, progress)
        files, commit = [record.result() for record in records], asking_git.result()

    name = options.name or card.name or opened.model_name
    report = ReportData(
        **vars(study.measured.results),
        title=options.title or ("Model audit" if options.audit else "Model evaluation"),
        name=name,
        audit=options.audit,
        paper=options.paper,
        reading=dataset.reading.having(unused=[*dataset.reading.unused, *idle_options(study)]),
        limits=options.limits,
        card=card,
        provenance=provenance_of(files, options.having(name=name), commit),
    )
    for analysis in ANALYSES:
        report = analysis.compute(study, report)
    return Built(judge(report, gates, options), study.rows, dataset.codebook.choice.doubt, dataset.pooled)
