"""Each output format, by its extension."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.errors import ReportError
from reportgen.outputs import write_files
from reportgen.render import pdf, tables, terminal
from reportgen.report.leaderboard import Leaderboard
from reportgen.report.records import ReportData
from reportgen.report.stored import ATTACHMENT

# GitHub's limit on a comment is 65,536; the rest is room for a link and a marker.
_COMMENT_CHARACTERS = 60_000
_SUMMARY_CHARACTERS = 1500  # of findings, which is about what page one holds beside the rest


@dataclass
class Renderer:
    """Makes the documents of one report or leaderboard. Charts are drawn once for all of them."""

    data: ReportData | Leaderboard
    templates: Path | None
    warnings: list[str] = field(default_factory=list)
    _charts: dict[str, Any] = field(default_factory=dict)

    def _fill(self, name: str, **context: Any) -> str:
        from markupsafe import Markup

        from reportgen.render.templating import blaming_templates, environment_for

        environment = environment_for(self.templates, markdown=name.endswith(".md"))
        is_report = isinstance(self.data, ReportData)
        context |= {"report" if is_report else "board": self.data, "chart": self._chart}
        with blaming_templates(self.templates):
            if is_report and name.endswith(".html"):
                # A section is any file in sections/ that has something to say; its name gives its place.
                files = environment.list_templates(
                    filter_func=lambda n: n.startswith("sections/") and n.endswith(".html")
                )
                modules = ((Path(file).stem, environment.get_template(file).make_module(context)) for file in files)
                context["sections"] = [
                    {
                        "id": (key := stem.lstrip("0123456789-")),
                        "title": getattr(module, "title", key),
                        "body": Markup(module),
                    }
                    for stem, module in modules
                    if str(module).strip()
                ]
            return environment.get_template(name if is_report else f"batch/index{Path(name).suffix}").render(context)

    def _chart(self, name: str, *arguments: Any) -> Any:
        from reportgen.render.charts import draw

        key = repr((name, *arguments))
        if key not in self._charts:
            self._charts[key] = draw(name, self.data, arguments, key)
        return self._charts[key]

    def html(self) -> str:
        return self._fill("report.html", medium="screen", in_summary=None)

    def _printed(self) -> Iterator[str]:
        """The page for paper, with ever fewer findings spelt out in its summary."""
        findings = self.data.findings if isinstance(self.data, ReportData) else []
        sizes = [len(finding.message + finding.advice) + 110 for finding in findings]
        fitting = sum(sum(sizes[: count + 1]) <= _SUMMARY_CHARACTERS for count in range(len(sizes)))
        return (self._fill("report.html", medium="print", in_summary=count) for count in range(fitting, -1, -1))

    def pdf(self) -> bytes:
        is_report = isinstance(self.data, ReportData)
        created = self.data.provenance.created if isinstance(self.data, ReportData) else self.data.created
        attachment = ATTACHMENT if is_report else "index.json", self.json().encode()
        return pdf.to_pdf(self._printed(), attachment, created, self.warnings)

    def json(self) -> str:
        return self.data.model_dump_json() + "\n"

    def markdown(self) -> str:
        for most in (40, 10, 2):
            # GitHub counts UTF-16 units, and bytes are never fewer.
            if len((text := self._fill("report.md", most=most)).encode()) < _COMMENT_CHARACTERS:
                return text
        return text.encode()[:_COMMENT_CHARACTERS].decode(errors="ignore").rpartition("\n")[0] + "\n\n(cut short)\n"

    def csv(self) -> str:
        if isinstance(self.data, Leaderboard):
            return tables.to_csv(tables.leaderboard_rows(self.data))
        return tables.to_csv(tables.metric_rows(self.data), tables.METRIC_COLUMNS)

    def junit(self) -> str:
        return self._fill("junit.xml")

    def summary(self) -> str:
        assert isinstance(self.data, ReportData)
        return terminal.summary(self.data)


FORMATS: dict[str, Callable[[Renderer], str | bytes]] = {
    ".html": Renderer.html,
    ".pdf": Renderer.pdf,
    ".json": Renderer.json,
    ".md": Renderer.markdown,
    ".csv": Renderer.csv,
    ".xml": Renderer.junit,
}


def check_format(target: Path) -> None:
    if target.suffix.lower() not in FORMATS:
        raise ReportError(
            f"Cannot tell which format {target} should have. End its name with one of {' '.join(FORMATS)}."
        )


def save_documents(renderer: Renderer, targets: Sequence[Path]) -> None:
    contents: dict[Path, bytes] = {}
    no_pango = None
    for target in targets:
        try:
            content = FORMATS[target.suffix.lower()](renderer)
            contents[target] = content.encode() if isinstance(content, str) else content
        except pdf.NoPango as error:
            no_pango = error
    write_files(contents)
    if no_pango:
        written = f"Wrote {', '.join(map(str, contents))}, but no PDF. " if contents else ""
        raise ReportError(f"{written}{no_pango}")
