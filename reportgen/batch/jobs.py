"""What a worker does for one model, locally or on a cluster."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from reportgen.batch.discovery import STATE_FOLDER
from reportgen.batch.long_file import ModelRows
from reportgen.builder import build_report
from reportgen.builder.opening import Inputs, open_inputs
from reportgen.errors import ReportError
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.formats.files import Input, open_input
from reportgen.inputs.join.pairing import fingerprint, pair_up
from reportgen.options import Options
from reportgen.outputs import write_files
from reportgen.predictions import Model
from reportgen.render.formats import Renderer, save_documents
from reportgen.report.findings.facts import is_imbalanced
from reportgen.report.records import Difference, Finding, Gate, InputFile, Metrics, Record, ReportData
from reportgen.report.stored import load_report
from reportgen.stats.compare.comparison import paired_differences
from reportgen.stats.metrics.score_figures import measure_scores
from reportgen.stats.results import Measurement
from reportgen.stats.tally.tally import tally_model

REPORTS_FOLDER = "models"


@dataclass(frozen=True)
class Job:
    label: str
    slug: str
    path: Path
    options: Options
    folder: Path
    formats: tuple[str, ...]
    key: str = ""  # changes when anything that the reports depend on does
    share: ModelRows | None = None
    recorded: InputFile | None = None
    voted: bool = False  # the positive class comes from the other models, not from the user

    def output(self, suffix: str) -> Path:
        return self.folder / REPORTS_FOLDER / f"{self.slug}{suffix}"

    def state(self, kind: str) -> Path:
        return self.folder / STATE_FOLDER / f"{self.slug}.{kind}"

    def stored_report(self) -> ReportData:
        return load_report(self.output(".json"), ReportData)


class Outcome(Record):
    """The little of a report that the index needs. It is written last, so it also proves the job finished."""

    key: str
    sizes: list[int]  # of the outputs
    rows: int
    fingerprint: str
    imbalanced: bool
    metrics: Metrics
    findings: list[Finding]
    gates: list[Gate]
    warnings: list[str]


class LeaderTest(Record):
    """The paired difference between a model and the leader."""

    key: str
    difference: Difference | None


def _predictions(job: Job, cleanup: ExitStack) -> Input:
    if job.share:
        return Input(job.share.source(), recorded=job.recorded)
    return Input(open_input(job.path, job.options.for_reading(), cleanup).source, recorded=job.recorded)


def _dataset(job: Job, cleanup: ExitStack) -> Dataset:
    inputs = Inputs(_predictions(job, cleanup), job.options.truth_file)
    return open_inputs(inputs, job.options.for_reading(), cleanup).dataset(compared=True)


def positive_class(job: Job) -> str | None:
    with ExitStack() as cleanup:
        return _dataset(job, cleanup).scheme.problem.positive


def build_model(job: Job) -> Outcome:
    with ExitStack() as cleanup:
        inputs = Inputs(_predictions(job, cleanup), job.options.truth_file, job.options.baseline)
        built = build_report(inputs, job.options, keep_rows=True)
    if job.voted and built.doubt:
        raise ReportError(built.doubt)
    assert built.model is not None
    report = built.report
    if job.share:
        # The other models' rows were read too, and left out by the recorded --where.
        totals = {name: getattr(report.reading, name) + job.share.other_rows for name in ("rows_read", "rows_filtered")}
        report = report.model_copy(update={"reading": report.reading.model_copy(update=totals)})
    renderer, targets = (Renderer(report, job.options.templates), [job.output(suffix) for suffix in job.formats])
    job.state("outcome").unlink(missing_ok=True)
    save_documents(renderer, targets)
    outcome = Outcome(
        key=job.key,
        sizes=[target.stat().st_size for target in targets],
        rows=report.rows,
        fingerprint=fingerprint(built.model),
        imbalanced=is_imbalanced(report),
        metrics=report.metrics,
        findings=report.findings,
        gates=report.gates,
        warnings=renderer.warnings,
    )
    write_files({job.state("outcome"): outcome.model_dump_json().encode()})
    return outcome


def _rows(job: Job) -> Model:
    with ExitStack() as cleanup:
        return _dataset(job, cleanup).whole()


@dataclass(frozen=True)
class Match:
    job: Job
    leader: Job
    metric: str

    @property
    def key(self) -> str:
        return f"{self.job.key} {self.leader.key} {self.metric}"


def _measurement(job: Job, model: Model, metric: str) -> Measurement:
    """The stored figures, and only if the metric needs them, the scores' influences."""
    report, options = job.stored_report(), job.options.for_statistics()
    if report.info(metric).family == "labels":
        return Measurement(report, None)
    return Measurement(report, measure_scores(tally_model(model, options), model.problem, options))


def compare_with_leader(match: Match) -> LeaderTest:
    job, leader, metric = match.job, match.leader, match.metric
    pair = pair_up(_rows(job), _rows(leader), (job.label, leader.label))
    measurements = _measurement(job, pair.model, metric), _measurement(leader, pair.baseline, metric)
    differences, _ = paired_differences(pair, *measurements, job.options.for_statistics(), only=metric)
    result = LeaderTest(key=match.key, difference=differences.get(metric))
    write_files({job.state("leader-test"): result.model_dump_json().encode()})
    return result
