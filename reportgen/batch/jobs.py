"""What a worker does, locally or on a cluster. It writes nothing, so one that outlives its batch does no harm."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from reportgen.batch.candidates import INDEX, Candidate
from reportgen.batch.folder import digest_of
from reportgen.batch.hints import pooled_datasets
from reportgen.batch.leader_tests import LeaderTest, Rival, against, reading_as_in
from reportgen.batch.long_file import ModelRows
from reportgen.batch.opening import predictions_of
from reportgen.batch.outcome import Outcome, outcome_of
from reportgen.builder import build_report
from reportgen.builder.opening import Inputs, open_inputs
from reportgen.errors import ReportError, describe
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.formats.files import Input
from reportgen.inputs.locations.located import changed
from reportgen.options import Options
from reportgen.render.formats import FORMATS, Renderer
from reportgen.report.records import InputFile, Record, ReportData


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    options: Options
    formats: tuple[str, ...]
    voted: bool  # the positive class comes from the other models, not from the user
    inputs: tuple[InputFile, ...] = ()  # as they were when the key was made, the predictions first
    key: str = ""  # changes when anything that the reports depend on does
    share: ModelRows | None = None


def _inputs(job: Job, cleanup: ExitStack) -> Inputs:
    options = job.options
    if job.share:
        predictions = Input(job.share.source(), recorded=job.inputs[0])
    else:
        predictions = predictions_of(job.candidate, options.for_reading(), cleanup)
    beside = job.candidate.location
    return Inputs(predictions, options.truth_file, options.baseline, reference=options.reference, beside=beside)


def _confirm(job: Job, read: Iterable[InputFile]) -> None:
    """What is stored under a key must come from the bytes that made the key."""
    expected = {file.role: file.sha256 for file in job.inputs}
    for file in read:
        if file.sha256 != expected.get(file.role, file.sha256):
            raise changed(file.name)


def _dataset(job: Job, cleanup: ExitStack) -> Dataset:
    inputs = replace(_inputs(job, cleanup), baseline=None, reference=None)
    opened = open_inputs(inputs, job.options.for_reading(), cleanup)
    _confirm(job, (record() for record in opened.recorders))
    return opened.dataset(compared=True)


class Vote(Record):
    positive: str | None


def positive_class(job: Job) -> Vote:
    with ExitStack() as cleanup:
        return Vote(positive=_dataset(job, cleanup).scheme.problem.positive)


def documents_of(renderer: Renderer, path: str, formats: Sequence[str]) -> dict[str, bytes]:
    contents = {path + suffix: FORMATS[suffix](renderer) for suffix in formats}
    return {name: content.encode() if isinstance(content, str) else content for name, content in contents.items()}


def build_model(job: Job) -> tuple[Outcome, dict[str, bytes]]:
    """The outcome, and the documents by their paths from the output folder."""
    with ExitStack() as cleanup:
        inputs = _inputs(job, cleanup)
        built = build_report(inputs, job.options, keep_rows=True)
        pooled = None if job.candidate.dataset else pooled_datasets(inputs.predictions.source, job.options)
    report, runs = built.report, job.candidate.runs
    _confirm(job, report.provenance.inputs)
    if job.voted and built.doubt:
        raise ReportError(built.doubt)
    if runs and len(report.repeats) != len(runs):
        raise ReportError(f"The paths of its {len(runs)} runs do not tell them apart. Give each run one file.")
    if job.share:
        # The other models' rows were read too, and left out by the recorded --where.
        totals = {name: getattr(report.reading, name) + job.share.other_rows for name in ("rows_read", "rows_filtered")}
        report = report.model_copy(update={"reading": report.reading.model_copy(update=totals)})
    renderer = Renderer(report, job.options.templates, leaderboard=f"../{INDEX}.html")
    documents = documents_of(renderer, job.candidate.path, job.formats)
    digests = {name: digest_of(content) for name, content in documents.items()}
    found = {"warnings": renderer.warnings, "pooled": pooled, "digests": digests}
    return outcome_of(report, built.model).model_copy(update=found), documents


@dataclass(frozen=True)
class Comparisons:
    """Several models against one leader, whose rows are then read only once. Each job comes with its JSON report."""

    leader: tuple[Job, bytes]
    others: Sequence[tuple[Job, bytes]]
    metric: str


def _rival(job: Job, stored: bytes, metric: str) -> Rival:
    report = ReportData.model_validate_json(stored)
    with ExitStack() as cleanup:
        runs = _dataset(replace(job, options=reading_as_in(report, job.options)), cleanup).runs()
    return Rival(job.candidate.label, list(runs.values()), report, metric, job.options.for_statistics())


def compare_with_leader(group: Comparisons) -> list[LeaderTest | str]:
    """Each model's test, or why it has none."""
    leader = _rival(*group.leader, group.metric)
    results: list[LeaderTest | str] = []
    for job, stored in group.others:
        try:
            results.append(against(leader, _rival(job, stored, group.metric)))
        except ReportError as error:
            results.append(describe(error))
    return results
