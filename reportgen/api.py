"""The Python API. The command line is a thin layer over it."""

import html
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Never, Self

from pydantic import PrivateAttr

from reportgen.addresses import is_location
from reportgen.errors import ReportWarning
from reportgen.options import Paper
from reportgen.outputs import Staging, check_target
from reportgen.render.formats import Renderer, check_format, save_documents
from reportgen.render.tables import METRIC_COLUMNS, metric_rows
from reportgen.report.report import ReportData
from reportgen.report.stored import blaming_stored, load_report
from reportgen.settings import Options, resolve
from reportgen.wording import counted, printable, quote
from reportgen.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.analyses.study import Inputs
    from reportgen.read.locations.local import Guard

StrPath = str | os.PathLike[str]
MAY_BE_TABLES = ("truth_file", "baseline", "reference")
_MOST_PARTS_TO_SEND = 300  # to a worker. Each takes a millisecond.


class Report(ReportData):
    """One model's evaluation, as plain data. Its fields are those of the JSON report."""

    # Where it came from is no part of the report. It keeps `save` off the inputs, and lets `compare` pair the rows.
    _guard: "Guard | None" = PrivateAttr(default=None)
    _built_from: "tuple[Inputs, Options] | None" = PrivateAttr(default=None)
    _templates: Path | None = PrivateAttr(default=None)
    _stored_at: Path | None = PrivateAttr(default=None)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a JSON report, or the one inside a PDF report."""
        report = load_report(Path(path), cls)
        report._stored_at = Path(path)
        return report

    def save(self, *paths: StrPath, templates: StrPath | None = None, paper: Paper | None = None) -> None:
        """Write the report to each path, in the format that its extension names."""
        chosen = resolve(Options, {"templates": templates or self._templates, "paper": paper or self.paper})
        save_report(self.having(paper=chosen.paper), [Path(path) for path in paths], chosen.templates)

    def to_frame(self) -> "pd.DataFrame":
        """Every metric in long form, as in the CSV output."""
        import pandas as pd

        with blaming_stored(self._stored_at):
            return pd.DataFrame(metric_rows(self), columns=METRIC_COLUMNS)

    def check(self) -> None:
        """Raise an AssertionError that names each failed gate and its value. For use in tests."""
        __tracebackhide__ = True  # pytest then points at the caller
        if not self.gates:
            message = "This report has no gates, so check() cannot fail. Add one, such as gate='recall >= 0.8'."
            warnings.warn(message, ReportWarning, stacklevel=2)
        if failed := [f"  {gate.label}: {gate.detail}" for gate in self.gates if not gate.passed]:
            heading = f"{quote(self.name)} fails {len(failed)} of {counted(len(self.gates), 'gate')}:"
            raise AssertionError("\n".join(map(printable, [heading, *failed])))

    def _repr_html_(self) -> str:
        with blaming_stored(self._stored_at):
            return framed(Renderer(self, self._templates).html(), "Evaluation report")

    def __getstate__(self) -> dict[Any, Any]:
        """The rows, and an address with its secrets, stay out of a pickle."""
        state = super().__getstate__()
        return state | {"__pydantic_private__": state["__pydantic_private__"] | {"_built_from": None}}

    def __repr__(self) -> str:
        return f"<Report {self.name!r}: {self.task}, {self.rows:,} rows, {len(self.findings)} findings>"

    def __str__(self) -> str:
        with blaming_stored(self._stored_at):
            return Renderer(self, None).summary()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ReportData) and vars(self) == vars(other)


def save_report(
    report: Report, targets: Sequence[Path], templates: Path | None, workers: Workers | None = None
) -> None:
    check_outputs(targets, ())
    if report._guard:
        report._guard.check(targets)
    is_quick_to_send = len(report.classes) + len(report.slices) + len(report.periods) <= _MOST_PARTS_TO_SEND
    renderer = Renderer(ReportData.model_construct(**vars(report)), templates)  # a worker need know no inputs
    with blaming_stored(report._stored_at):
        save_documents(renderer, targets, workers if is_quick_to_send else None)


def framed(page: str, title: str) -> str:
    """A page for a notebook, in a frame that keeps their styles apart."""
    # Such a frame inherits the notebook's address, so a link to a section would load the notebook.
    page = html.escape(page.replace("<head>", '<head><base href="about:srcdoc">', 1))
    return (
        f'<iframe srcdoc="{page}" sandbox="allow-scripts" title="{html.escape(title)}" '
        'style="width:100%;height:720px;border:0"></iframe>'
    )


def build(
    data: Any = None,
    *misplaced: Never,
    y_true: Any = None,
    y_score: Any = None,
    y_pred: Any = None,
    config: StrPath | None = None,
    **options: Any,
) -> Report:
    """Evaluate predictions: a path or an address, a data frame, a dict of arrays, or `y_true` with `y_score`, `y_pred`
    or both.

    Keyword arguments mirror the command line's options. `truth_file`, `baseline` and `reference` may be tables too,
    and `baseline` a Report. Bad input raises ReportError; a failed gate only makes `passed` false.
    """
    from reportgen.read.arrays import refuse_misplaced, table_of

    refuse_misplaced(data, misplaced)
    if data is None or any(each is not None for each in (y_true, y_score, y_pred)):
        arrays = {"y_true": y_true, "y_score": y_score, "y_pred": y_pred}
        data, options = table_of(arrays, data, options, config)
    tables = {key: options.pop(key) for key in MAY_BE_TABLES if _is_table(options.get(key))}
    resolved = resolve(Options, options, Path(config) if config else None)
    report = report_on(data, resolved, tables, config)
    report.save(*resolved.output)
    return report


def evaluate(model: Any, X: Any, y: Any, *, config: StrPath | None = None, **options: Any) -> Report:
    """Evaluate a fitted model on held-out rows. It needs `predict`, `predict_proba` or `decision_function`.

    Options are those of `build`, and may name columns of X. `baseline` may be another fitted model, and `reference`
    a pair (X, y).
    """
    from reportgen.read.arrays import predictions_of

    table, options = predictions_of(model, X, y, options, config)
    return build(table, config=config, **options)


def _is_table(value: Any) -> bool:
    return value is not None and not is_location(value)


def check_outputs(targets: Iterable[Path], inputs: Sequence[Path]) -> None:
    for target in targets:
        check_format(target)
        check_target(target, inputs)


def report_on(
    data: Any,
    options: Options,
    tables: dict[str, Any],
    config: StrPath | None,
    progress: Callable[[str, float], None] = lambda stage, done: None,
) -> Report:
    # These bring in NumPy and Arrow, which `render` may not need.
    from reportgen.analyses.study import Inputs
    from reportgen.pipeline import build_report
    from reportgen.read.locations.local import Guard

    truth, baseline, reference = (tables.get(name, getattr(options, name)) for name in MAY_BE_TABLES)
    given = {"predictions": data, "truth": truth, "baseline": baseline, "reference": reference}
    guard = Guard.of(given, (config, options.card.logo, options.templates))
    check_outputs(options.output, ())
    row_file = [options.rows] if options.rows else []
    guard.check([*options.output, *row_file])
    if options.templates:
        from reportgen.render.templates import check_overrides

        check_overrides(options.templates)
    inputs = Inputs(data, truth, baseline, reference=reference)
    with Staging() as staging:
        report = Report.model_construct(**vars(build_report(inputs, options, progress, staging=staging).report))
        guard = guard.knowing(report.provenance.inputs)
        guard.check([*options.output, *row_file])
    report._guard, report._templates = guard, options.templates
    report._built_from = inputs, options
    return report
