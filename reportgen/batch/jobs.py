"""Each model's job, and what a worker does with it. A worker writes nothing, so one left running does no harm."""

import json
import pickle
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.addresses import Location
from reportgen.analyses.study import Inputs, open_inputs
from reportgen.batch.candidates import INDEX, Candidate, ModelRows, absolute, located, predictions_of
from reportgen.batch.discovery import filled
from reportgen.batch.folder import digest_of
from reportgen.batch.ranking import LeaderTest, Outcome, Rival, against, outcome_of, reading_as_in
from reportgen.errors import ReportError, describe
from reportgen.git import Checkout, current_checkout
from reportgen.pipeline import build_report
from reportgen.provenance import card_of, recorded_options
from reportgen.read.dataset import Dataset
from reportgen.read.detect.sample import Sample, blocks_with
from reportgen.read.locations import Copies
from reportgen.read.locations.local import Stamp, changed, file_digest, stamp_of
from reportgen.read.locations.revisions import is_revision
from reportgen.read.sources import BY_FILE, Input
from reportgen.read.table.cells import as_text
from reportgen.records import InputFile, Record
from reportgen.render.formats import Renderer
from reportgen.render.templates import built_in_folder, template_files
from reportgen.report.report import ReportData
from reportgen.settings import BatchOptions, Options
from reportgen.version import __version__

OTHER_INPUTS = {"truth": "truth_file", "baseline": "baseline", "reference": "reference"}  # each role's option
_FEW_CELLS = 200_000  # rows times classes; up to here, finding the columns takes longer than reading them


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    options: Options
    formats: tuple[str, ...]
    voted: bool  # the positive class comes from the other models, not from the user
    copies: Copies
    checkout: Checkout  # of the user's working folder, which need not be the worker's
    inputs: tuple[InputFile, ...]  # as they were when the key was made, the predictions first
    key: str = ""  # changes when anything that the reports depend on does
    share: ModelRows | None = None
    rows: bytes | None = None  # as its report read them, pickled, which saves reading a small file again


def _other_locations(options: Options) -> dict[str, Location]:
    return {role: location for role, name in OTHER_INPUTS.items() if (location := getattr(options, name))}


def _inputs(job: Job, cleanup: ExitStack, roles: Iterable[str] = OTHER_INPUTS) -> Inputs:
    if job.share:
        predictions = Input(job.share.source(), recorded=job.inputs[0])
    else:
        predictions = predictions_of(job.candidate, job.options.for_reading(), job.copies, cleanup)
    beside = dict.fromkeys(("baseline", "reference"), job.candidate.location)
    others: dict[str, Any] = {
        role: job.copies.locate(location, cleanup, beside.get(role))
        for role, location in _other_locations(job.options).items()
        if role in roles
    }
    return Inputs(predictions, **others)


def confirm_inputs(job: Job, read: Iterable[InputFile]) -> None:
    """What is stored under a key must come from the bytes that made the key."""
    expected = {file.role: file.sha256 for file in job.inputs}
    for file in read:
        if file.sha256 != expected.get(file.role, file.sha256):
            raise changed(file.name)


def _dataset(job: Job, cleanup: ExitStack) -> Dataset:
    inputs = _inputs(job, cleanup, roles=["truth"])
    opened = open_inputs(inputs, job.options.for_reading(), cleanup)
    confirm_inputs(job, (record() for record in opened.recorders))
    return opened.dataset(compared=True)


class Vote(Record):
    positive: str | None


def positive_class(job: Job) -> Vote:
    with ExitStack() as cleanup:
        return Vote(positive=_dataset(job, cleanup).codebook.problem.positive)


def documents_of(renderer: Renderer, path: str, formats: Sequence[str]) -> dict[str, bytes]:
    return {path + suffix: renderer.content(suffix) for suffix in formats}


def rendered(job: Job, report: ReportData, outcome: Outcome) -> tuple[Outcome, dict[str, bytes]]:
    """The outcome, and the documents by their paths from the output folder."""
    renderer = Renderer(report, job.options.templates, leaderboard=f"../{INDEX}.html")
    documents = documents_of(renderer, job.candidate.path, job.formats)
    digests = {name: digest_of(content) for name, content in documents.items()}
    return outcome.having(warnings=renderer.warnings, digests=digests), documents


def build_model(job: Job) -> tuple[Outcome, dict[str, bytes], bytes | None]:
    """The outcome, the documents by their paths from the output folder, and a small model's rows."""
    with ExitStack() as cleanup:
        built = build_report(_inputs(job, cleanup), job.options, keep_rows=True, checkout=job.checkout)
    report, runs = built.report, job.candidate.runs
    confirm_inputs(job, report.provenance.inputs)
    if job.voted and built.doubt:
        raise ReportError(built.doubt)
    if runs and len(report.repeats) != len(runs):
        raise ReportError(f"The paths of its {len(runs)} runs do not tell them apart. Give each run one file.")
    if job.share:
        # The other models' rows were read too, and left out by the recorded --where.
        totals = {name: getattr(report.reading, name) + job.share.other_rows for name in ("rows_read", "rows_filtered")}
        report = report.having(reading=report.reading.having(**totals))
    is_small = not report.repeats and report.reading.rows_read * len(report.classes) <= _FEW_CELLS
    rows = pickle.dumps(built.model) if is_small else None
    return *rendered(job, report, outcome_of(report, built.model).having(pooled=built.pooled)), rows


@dataclass(frozen=True)
class Comparisons:
    """Several models against one leader, whose rows are then read only once. Each job comes with its JSON report."""

    leader: tuple[Job, bytes]
    others: Sequence[tuple[Job, bytes]]
    metric: str


def _rival(job: Job, stored: bytes, metric: str) -> Rival:
    report = ReportData.model_validate_json(stored)
    if job.rows:
        runs = [pickle.loads(job.rows)]
    else:
        with ExitStack() as cleanup:
            runs = list(_dataset(replace(job, options=reading_as_in(report, job.options)), cleanup).runs().values())
    return Rival(job.candidate.label, runs, report, metric, job.options)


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


def _own_options(candidate: Candidate, options: BatchOptions, positive: str | None) -> Options:
    values = {name: getattr(options, name) for name in Options.model_fields}
    values |= {name: absolute(filled(values[name], candidate)) for name in OTHER_INPUTS.values()}
    times = {name: time for name in ("training_time", "prediction_time") if (time := getattr(candidate, name))}
    values |= {
        "name": candidate.title,
        "title": None,
        "positive": positive,
        "where": (*options.where, *(f"{column}={value}" for column, value in candidate.picks)),
        "templates": absolute(options.templates),
        "card": options.card.having(**times, logo=absolute(options.card.logo)),
        "scheduler": None,
        "output": (),
    }
    if candidate.runs:
        values["repeat"] = BY_FILE
    elif candidate.repeat is not None and options.repeat == BY_FILE:
        values["repeat"] = None  # a model with a single run
    return Options.model_validate(values | candidate.overrides)


def _stamp_if_any(path: Path) -> Stamp | None:
    try:
        return stamp_of(path)
    except (OSError, ValueError):  # missing, or no possible path
        return None


def _pictures_digest(job: Job) -> str:
    """Of every place where --image may look. No file is opened: they are many, and a cell is not trusted."""
    with ExitStack() as cleanup:
        opened = open_inputs(_inputs(job, cleanup, roles=["truth"]), job.options.for_reading(), cleanup)
        sample = Sample(opened.predictions, opened.truth)
        column = sample.named(str(job.options.image), "--image")
        blocks = blocks_with(sample.source_of(column), [column.name])
        paths = {path for block in blocks for path in as_text(block.columns[column.name]).to_pylist() if path}
    folders = dict.fromkeys(filter(None, (opened.folder, Path.cwd())))
    stamps = [_stamp_if_any(folder / path) for path in sorted(paths) for folder in folders]
    return digest_of(json.dumps(stamps).encode())


class Planner:
    """Keys go by content, not by date, so that a copied or touched file is not rebuilt."""

    def __init__(self, options: BatchOptions, formats: tuple[str, ...], copies: Copies) -> None:
        options = options.with_functions_read()
        self._options, self._formats, self._copies, self._checkout = options, formats, copies, current_checkout()
        self._records: dict[object, InputFile] = {}  # many models may share a file
        self._picture_digests: dict[object, str] = {}
        folders = filter(None, (built_in_folder(), options.templates))
        templates = [(path.relative_to(f).as_posix(), file_digest(path)) for f in folders for path in template_files(f)]
        shared = [__version__, templates, card_of(options.card).logo, formats, options.positive is None]
        shared += [function.digest() for function in options.metric]
        self._shared = digest_of(json.dumps(shared).encode())

    def _predictions(self, candidate: Candidate) -> InputFile:
        if candidate.files not in self._records:
            with ExitStack() as cleanup:
                self._records[candidate.files] = located(candidate, self._copies, cleanup).record("predictions")
        return self._records[candidate.files]

    def other_input(self, role: str, location: Location, predictions: Location | None = None) -> InputFile:
        beside = predictions if isinstance(location, str) and is_revision(location) else None
        which = role, absolute(location), beside
        if which not in self._records:
            with ExitStack() as cleanup:
                self._records[which] = self._copies.locate(location, cleanup, beside).record(role)
        return self._records[which]

    def _pictures(self, job: Job) -> str:
        which = job.candidate.files, job.options.truth_file
        if which not in self._picture_digests:
            self._picture_digests[which] = _pictures_digest(job)
        return self._picture_digests[which]

    def job(self, candidate: Candidate, positive: str | None) -> Job:
        options, inputs = _own_options(candidate, self._options, positive), [self._predictions(candidate)]
        others = _other_locations(options)
        inputs += [self.other_input(role, location, candidate.location) for role, location in others.items()]
        copies, voted = self._copies.for_worker([*candidate.files, *others.values()]), self._options.positive is None
        job = Job(candidate, options, self._formats, voted, copies, self._checkout, tuple(inputs))
        own = [
            candidate.path,
            # A new commit that leaves a file as it was changes no report.
            [file.model_dump(exclude={"commit"}) for file in inputs],
            recorded_options(options),
            options.card.model_dump(exclude={"logo"}),
            options.image and self._pictures(job),
        ]
        return replace(job, key=digest_of(json.dumps([self._shared, *own]).encode()))
