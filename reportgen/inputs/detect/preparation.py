"""The tables as detection needs them: their first rows settled, and with the columns that options stand for."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Literal

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.formats.first_row import settle_first_rows
from reportgen.inputs.table import cells
from reportgen.inputs.table.constants import with_column
from reportgen.inputs.table.table import Source
from reportgen.options import NO_COLUMN, ReadingOptions, flag

# A baseline may be one run where the model is several, and a reference needs no truth.
Purpose = Literal["model", "baseline", "reference"]
BY_FILE = "file"
FILE_COLUMN = "(file)"
_SHARD = re.compile(r"part-.*|part\.\d+\..+|\d+\.part")
_EXTENSION = re.compile(r"(\.[A-Za-z][A-Za-z0-9]*){1,2}$")
_FEWEST_SAMPLED_ROWS = 3


def _check_without_truth(truth: Source | None, options: ReadingOptions) -> None:
    if truth is not None:
        raise ReportError("--truth none says that there is no truth, and --truth-file gives it. Drop one.")
    if not options.protected:
        raise ReportError(
            "Without the truth, all that can be reported is adverse impact. Add --protected COL, or drop --truth none."
        )
    for name in ("grade", "time", "scan", "repeat"):
        if getattr(options, name):
            raise ReportError(f"{flag(name)} needs the truth, so it cannot be used with --truth none. Drop one.")


def _with_empty_truth(source: Source) -> Source:
    """--truth none names a column of empty cells, so that every row is one whose label has not arrived."""
    return replace(with_column(source, NO_COLUMN, [""] * len(source.parts)), lacks_truth=True)


def _runs_of_files(source: Source) -> list[str]:
    """Each part's run: its path without what all the paths share. A folder of shards is one run."""
    paths = [PurePosixPath(part.name) for part in source.parts]
    paths = [path.parent if _SHARD.fullmatch(path.name) else path for path in paths]
    if len({path.name for path in paths}) == 1 and len(set(paths)) > 1:
        paths = [path.parent for path in paths]  # seed-1/predictions.csv
    folders = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    names = ["/".join(path.parts[shared:]) or source.name for path in paths]
    stems = [_EXTENSION.sub("", name) for name in names]
    return stems if len(set(stems)) == len(set(names)) and all(stems) else names


def _sampled_from_one_run(source: Source, column: str) -> Source:
    """Detection expects an id to be different in every row, and a truth file to have as many rows."""
    codes, _ = cells.distinct(source.sample.columns[column])
    rows = np.flatnonzero(codes == codes[0])
    if not _FEWEST_SAMPLED_ROWS <= len(rows) < len(codes):
        return source
    return replace(source, sample=source.sample.take(rows), has_more=True)


def _with_runs(source: Source, given: str, purpose: Purpose) -> Source:
    if given == BY_FILE and len(source.parts) > 1:
        return replace(with_column(source, FILE_COLUMN, _runs_of_files(source)), run_column=FILE_COLUMN)
    if (column := source.find(given)) is not None:
        return replace(_sampled_from_one_run(source, column), run_column=column)
    if purpose != "model":
        return source
    if given == BY_FILE:
        raise ReportError(
            f"--repeat file needs a file for each run, and {source.name} is one file. Name their folder, or a pattern "
            "in quotes such as 'runs/seed*.csv'. If the runs are stacked, name their column with --repeat COL."
        )
    raise source.missing(given, "--repeat")


def prepared(
    source: Source, truth: Source | None, options: ReadingOptions, purpose: Purpose = "model"
) -> tuple[Source, Source | None]:
    source, truth = settle_first_rows(source, truth, options)
    if options.truths == (NO_COLUMN,) and (truth or source).find(NO_COLUMN) is None:
        if purpose != "reference":
            _check_without_truth(truth, options)
        source, truth = _with_empty_truth(source), None
    if options.repeat is not None:
        source = _with_runs(source, options.repeat, purpose)
    return source, truth
