"""The Python API. The command line is a thin layer over it."""

import html
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr

from reportgen.errors import ReportWarning
from reportgen.options import Options, Paper, resolve
from reportgen.outputs import check_target
from reportgen.render.formats import Renderer, check_format, save_documents
from reportgen.render.tables import METRIC_COLUMNS, metric_rows
from reportgen.report.records import ReportData
from reportgen.report.stored import blaming_stored, load_report

if TYPE_CHECKING:
    import pandas as pd

StrPath = str | os.PathLike[str]


class Report(ReportData):
    """One model's evaluation, as plain data. Its fields are those of the JSON report."""

    # Where it came from is no part of the report, but keeps `save` from overwriting an input.
    _inputs: tuple[Path, ...] = PrivateAttr(default=())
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
        targets = [Path(path) for path in paths]
        check_outputs(targets, self._inputs)
        chosen = resolve(Options, {"templates": templates or self._templates, "paper": paper or self.paper})
        with blaming_stored(self._stored_at):
            renderer = Renderer(self.model_copy(update={"paper": chosen.paper}), chosen.templates)
            save_documents(renderer, targets)
        for message in renderer.warnings:
            warnings.warn(message, ReportWarning, stacklevel=2)

    def to_frame(self) -> "pd.DataFrame":
        """Every metric in long form, as in the CSV output."""
        import pandas as pd

        with blaming_stored(self._stored_at):
            return pd.DataFrame(metric_rows(self), columns=METRIC_COLUMNS)

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        with blaming_stored(self._stored_at):
            page = Renderer(self, self._templates).html()
        # Such a frame inherits the notebook's address, so a link to a section would load the notebook.
        page = html.escape(page.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return (
            f'<iframe srcdoc="{page}" sandbox="allow-scripts" title="Evaluation report" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Report {self.name!r}: {self.task}, {self.rows:,} rows, {len(self.findings)} findings>"

    def __str__(self) -> str:
        with blaming_stored(self._stored_at):
            return Renderer(self, None).summary()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ReportData) and vars(self) == vars(other)


def build(data: Any, *, config: StrPath | None = None, **options: Any) -> Report:
    """Evaluate a prediction file, a folder of parts, a DataFrame or a dict of arrays.

    Keyword arguments mirror the command line's options. `truth_file` and `baseline` may be tables too,
    and `baseline` a Report. Bad input raises ReportError; a failed gate only makes `passed` false.
    """
    tables = {
        key: options.pop(key) for key in ("truth_file", "baseline", "reference") if not _is_path(options.get(key, ""))
    }
    resolved = resolve(Options, options, Path(config) if config else None)
    report = report_on(data, resolved, tables, config)
    report.save(*resolved.output)
    return report


def _is_path(value: Any) -> bool:
    return value is None or isinstance(value, str | os.PathLike)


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
    # This brings in NumPy and Arrow, which `render` may not need.
    from reportgen.builder import build_report
    from reportgen.builder.opening import Inputs

    inputs = Inputs(
        data,
        tables.get("truth_file", options.truth_file),
        tables.get("baseline", options.baseline),
        reference=tables.get("reference", options.reference),
    )
    named = (data, inputs.truth, inputs.baseline, inputs.reference, config, options.card.logo, options.templates)
    paths = tuple(Path(path).absolute() for path in named if path is not None and _is_path(path))
    check_outputs(options.output, paths)
    if options.templates:
        from reportgen.render.templating import check_overrides

        check_overrides(options.templates)
    report = Report.model_construct(**vars(build_report(inputs, options, progress).report))
    report._inputs, report._templates = paths, options.templates
    return report
