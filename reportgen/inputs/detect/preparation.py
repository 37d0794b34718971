"""The tables as detection needs them: their first rows settled, and with the columns that options stand for."""

from dataclasses import replace

from reportgen.errors import ReportError
from reportgen.inputs.formats.first_row import settle_first_rows
from reportgen.inputs.table.constants import with_column
from reportgen.inputs.table.table import Source
from reportgen.options import NO_COLUMN, ReadingOptions, flag


def _without_truth(source: Source, truth: Source | None, options: ReadingOptions) -> Source:
    """--truth none names a column of empty cells, so that every row is one whose label has not arrived."""
    if truth is not None:
        raise ReportError("--truth none says that there is no truth, and --truth-file gives it. Drop one.")
    if not options.protected:
        raise ReportError(
            "Without the truth, all that can be reported is adverse impact. Add --protected COL, or drop --truth none."
        )
    for name in ("grade", "time", "scan", "repeat"):
        if getattr(options, name):
            raise ReportError(f"{flag(name)} needs the truth, so it cannot be used with --truth none. Drop one.")
    return replace(with_column(source, NO_COLUMN, [""] * len(source.parts)), lacks_truth=True)


def prepared(source: Source, truth: Source | None, options: ReadingOptions) -> tuple[Source, Source | None]:
    source, truth = settle_first_rows(source, truth, options)
    if options.truths == (NO_COLUMN,) and (truth or source).find(NO_COLUMN) is None:
        source = _without_truth(source, truth, options)
    return source, truth
