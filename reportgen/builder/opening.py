"""Step 1: the predictions, the truth and the baseline, each opened as what it is."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from reportgen.inputs.dataset import Dataset, Progress, no_progress, open_dataset
from reportgen.inputs.formats.files import file_record, open_input, stem
from reportgen.inputs.table.table import Source
from reportgen.options import ReadingOptions
from reportgen.report.records import InputFile, ReportData
from reportgen.report.stored import load_report, looks_like_report
from reportgen.workers import Workers

Role = Literal["predictions", "truth", "baseline", "reference"]


@dataclass(frozen=True)
class Inputs:
    """Each is a path, a table in memory or an opened Input. A baseline may also be a report."""

    predictions: Any
    truth: Any = None
    baseline: Any = None
    baseline_name: str | None = None
    baseline_options: ReadingOptions | None = None  # where it is not to be read as the predictions are
    reference: Any = None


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

    def dataset(self, *, compared: bool, workers: Workers | None = None, progress: Progress = no_progress) -> Dataset:
        tables = self.predictions, self.truth
        return open_dataset(
            *tables, self.options, compared=compared, set_aside=self.set_aside, workers=workers, progress=progress
        )


def name_of(data: Any, otherwise: str) -> str:
    return stem(Path(data)) if isinstance(data, str | os.PathLike) else otherwise


def table_name(role: Role) -> str:
    """For data in memory, which has no name of its own and no digest."""
    return f"the {role} table"


def open_inputs(inputs: Inputs, options: ReadingOptions, cleanup: ExitStack) -> Opened:
    recorders: list[Callable[[], InputFile]] = []

    def source_of(role: Role, data: Any) -> Source:
        found = open_input(data, options, cleanup, table_name(role))
        recorders.append(partial(found.record, role))
        return found.source

    predictions = source_of("predictions", inputs.predictions)
    truth = None if inputs.truth is None else source_of("truth", inputs.truth)
    baseline = stored = None
    if isinstance(inputs.baseline, ReportData):
        stored = inputs.baseline
    elif isinstance(inputs.baseline, str | os.PathLike) and looks_like_report(path := Path(inputs.baseline)):
        stored = load_report(path, ReportData)
        recorders.append(partial(file_record, "baseline", path.name, (path,)))
    elif inputs.baseline is not None:
        baseline = source_of("baseline", inputs.baseline)
    reference = None if inputs.reference is None else source_of("reference", inputs.reference)
    if reference is not None:
        options = options.model_copy(update={"reference_where": ()})  # no row here is the reference's
    baseline_name = inputs.baseline_name or name_of(inputs.baseline, "baseline")
    baseline_options = inputs.baseline_options or options
    return Opened(
        predictions,
        truth,
        baseline,
        stored,
        baseline_name,
        options,
        baseline_options,
        recorders,
        reference,
        name_of(inputs.reference, "reference"),
    )
