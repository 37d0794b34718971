"""What a report is made from: the predictions, the truth, the baseline and the reference, each opened as what it is."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reportgen.addresses import Location, is_location, location_of
from reportgen.analyses.measurement import Measured
from reportgen.analyses.mistakes import Pictures
from reportgen.analyses.thresholds import ThresholdChoice
from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.dataset import Dataset, open_dataset
from reportgen.read.locations import locate
from reportgen.read.locations.local import Located, is_stream
from reportgen.read.sources import Input, open_input
from reportgen.read.survey.reader import Progress, no_progress
from reportgen.read.table.blocks import Source
from reportgen.records import InputFile
from reportgen.report.report import ReportData
from reportgen.report.stored import load_report, looks_like_report
from reportgen.rows import Predictions, Problem
from reportgen.settings import Options
from reportgen.stats.own_metrics import own_metrics
from reportgen.workers import Workers

if TYPE_CHECKING:
    from reportgen.analyses.comparison.baseline import PairedBaseline
    from reportgen.analyses.drift.periods import Immature
    from reportgen.analyses.drift.reference import ReferenceSample

Role = Literal["predictions", "truth", "baseline", "reference"]


@dataclass(frozen=True)
class Inputs:
    """Each is a location, a table in memory or an opened Input. A baseline may also be a report."""

    predictions: Any
    truth: Any = None
    baseline: Any = None
    baseline_name: str | None = None
    baseline_options: ReadingOptions | None = None  # where it is not to be read as the predictions are
    reference: Any = None
    reference_name: str | None = None
    pictures: Pictures | None = None  # taken as they are, so that no file that a cell names is opened


@dataclass(frozen=True)
class Opened:
    predictions: Source
    truth: Source | None
    baseline: Source | None
    stored_baseline: ReportData | None
    baseline_name: str
    options: ReadingOptions
    baseline_options: ReadingOptions
    recorders: list[Callable[[], InputFile]]  # each hashes one input, which may take a while
    reference: Source | None = None
    reference_name: str = ""
    set_aside: tuple[str, ...] = ()  # the baseline's columns in the model's file
    model_name: str = "model"
    folder: Path | None = None  # the predictions', if they are on this machine
    pictures: Pictures | None = None

    def dataset(self, *, compared: bool, workers: Workers | None = None, progress: Progress = no_progress) -> Dataset:
        tables = self.predictions, self.truth
        found = open_dataset(
            *tables, self.options, compared=compared, set_aside=self.set_aside, workers=workers, progress=progress
        )
        return with_own_metrics(found, self.options, all_needed=True)


def with_own_metrics(dataset: Dataset, options: ReadingOptions, all_needed: bool = False) -> Dataset:
    problem = dataset.codebook.problem
    problem = replace(problem, metrics=own_metrics(options.metric, problem, all_needed))
    return replace(dataset, codebook=replace(dataset.codebook, problem=problem))


@dataclass(frozen=True)
class Study:
    """All that has been read and measured, as each analysis is given it."""

    options: Options
    opened: Opened
    problem: Problem
    measured: Measured
    rows: Predictions | None  # of the first run, if anything needs them all at once
    baseline: "PairedBaseline | None"  # a stored report is none
    reference: "ReferenceSample | None"
    choice: ThresholdChoice | None  # where --threshold names an operating point
    immature: "Immature | None" = None  # the periods that `rows` and `measured` leave out

    @property
    def model(self) -> Predictions:
        """For an analysis whose option needs "every row"."""
        assert self.rows is not None
        return self.rows


def table_name(role: Role) -> str:
    """For data in memory, which has no name of its own and no digest."""
    return f"the {role} table"


def _predictions_location(inputs: Inputs) -> Location | None:
    given = inputs.predictions
    if isinstance(given, Input):
        given = given.source.location
    return location_of(given) if is_location(given) else None


def _folder_of(location: Location | None) -> Path | None:
    """A folder of parts is its own, and a glob's is the one in which its pattern begins."""
    if not isinstance(location, Path) or is_stream(location):
        return None
    return next((folder for folder in (location, *location.parents) if folder.is_dir()), None)


def _located(inputs: Inputs, cleanup: ExitStack) -> dict[Role, Any]:
    """Every location is found before any file is parsed, so that a wrong one costs no time."""
    given: dict[Role, Any] = {
        "predictions": inputs.predictions,
        "truth": inputs.truth,
        "baseline": inputs.baseline,
        "reference": inputs.reference,
    }
    beside = dict.fromkeys(("baseline", "reference"), _predictions_location(inputs))
    return {
        role: locate(data, cleanup, beside.get(role)) if is_location(data) else data
        for role, data in given.items()
        if data is not None or role == "predictions"
    }


def _stored_report(baseline: Any) -> ReportData | None:
    if isinstance(baseline, ReportData):
        return baseline
    if not isinstance(baseline, Located) or baseline.has_parts or not looks_like_report(baseline.files[0].path):
        return None
    try:
        return load_report(baseline.files[0].path, ReportData)
    except ReportError as error:
        # The file may be a copy, whose path would mean nothing.
        raise ReportError(str(error).replace(str(baseline.files[0].path), baseline.given)) from None


def open_inputs(inputs: Inputs, options: ReadingOptions, cleanup: ExitStack) -> Opened:
    """Closing `cleanup` raises if a file has changed meanwhile, so the recorders are called before that."""
    found = _located(inputs, cleanup)
    stored = _stored_report(found.get("baseline"))
    sources: dict[Role, Source] = {}
    recorders: list[Callable[[], InputFile]] = []
    for role, data in found.items():
        if role != "baseline" or stored is None:
            opened = open_input(data, options, cleanup, table_name(role))
            sources[role] = opened.source
            recorders.append(partial(opened.record, role))
        elif isinstance(data, Located):
            recorders.append(partial(data.record, role))
    if "reference" in sources:
        options = options.having(reference_where=())  # no row here is the reference's
    names = {role: data.stem for role, data in found.items() if isinstance(data, Located)}
    return Opened(
        predictions=sources["predictions"],
        truth=sources.get("truth"),
        baseline=sources.get("baseline"),
        stored_baseline=stored,
        baseline_name=inputs.baseline_name or names.get("baseline", "baseline"),
        options=options,
        baseline_options=inputs.baseline_options or options,
        recorders=recorders,
        reference=sources.get("reference"),
        reference_name=inputs.reference_name or names.get("reference", "reference"),
        model_name=names.get("predictions", "model"),
        folder=_folder_of(_predictions_location(inputs)),
        pictures=inputs.pictures,
    )
