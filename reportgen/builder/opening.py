"""Step 1: the predictions, the truth, the baseline and the reference, each opened as what it is."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from reportgen.addresses import Location, is_location, location_of
from reportgen.errors import ReportError
from reportgen.inputs.dataset import Dataset, Progress, no_progress, open_dataset
from reportgen.inputs.formats.files import Input, open_input
from reportgen.inputs.locations import Located, locate, stem
from reportgen.inputs.table.table import Source
from reportgen.options import ReadingOptions
from reportgen.report.records import InputFile, ReportData
from reportgen.report.stored import load_report, looks_like_report
from reportgen.workers import Workers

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
    beside: Location | None = None  # the path that git:REV stands for, if the predictions are opened already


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

    def dataset(self, *, compared: bool, workers: Workers | None = None, progress: Progress = no_progress) -> Dataset:
        tables = self.predictions, self.truth
        return open_dataset(
            *tables, self.options, compared=compared, set_aside=self.set_aside, workers=workers, progress=progress
        )


def name_of(data: Any, otherwise: str) -> str:
    return stem(data) if is_location(data) else otherwise


def table_name(role: Role) -> str:
    """For data in memory, which has no name of its own and no digest."""
    return f"the {role} table"


def _predictions_location(inputs: Inputs) -> Location | None:
    given = inputs.beside or inputs.predictions
    if isinstance(given, Input):
        given = given.source.location
    return location_of(given) if is_location(given) else None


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
        options = options.model_copy(update={"reference_where": ()})  # no row here is the reference's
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
        reference_name=names.get("reference", "reference"),
        model_name=names.get("predictions", "model"),
    )
