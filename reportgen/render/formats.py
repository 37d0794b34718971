"""Each output format, by its extension."""

import math
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from reportgen.errors import ReportError, ReportWarning
from reportgen.outputs import write_files
from reportgen.records import Record
from reportgen.render import pdf
from reportgen.render.decimals import evened
from reportgen.render.documents import Document, document_of
from reportgen.workers import Workers, spare_worker

# GitHub's limit on a comment is 65,536; the rest is room for a link and a marker.
_COMMENT_CHARACTERS = 60_000
_SUMMARY_CHARACTERS = 1500  # of findings, which is about what page one holds beside the rest
_FINDING_TITLE_CHARACTERS = 110  # the room that a finding's first line takes


class Renderer:
    """Makes each format of one report or leaderboard. Charts are drawn once for all of them."""

    def __init__(self, subject: Record, templates: Path | None, leaderboard: str | None = None) -> None:
        """`leaderboard` is the relative address of the page that this one links back to."""
        self.subject = subject
        self.templates = templates
        self.leaderboard = leaderboard
        self.warnings: list[str] = []
        self._charts: dict[str, Any] = {}

    @cached_property
    def document(self) -> Document:
        """Not made before it is needed, so that a new renderer can be sent to a worker."""
        return document_of(self.subject)

    def _fill(self, extension: str, **context: Any) -> str:
        from reportgen.render.templates import blaming_templates, environment_for, sections_in

        environment = environment_for(self.templates, is_markdown=extension == ".md")
        context |= {self.document.variable: self.subject, "lead": self.document.lead(), "chart": self._chart}
        with blaming_templates(self.templates):
            if extension == ".html" and self.document.sections:
                context["sections"] = sections_in(self.document.sections, environment, context)
            # A user's base.html may not pass its page through `finished`.
            return evened(environment.get_template(self.document.templates[extension]).render(context))

    def _chart(self, name: str, *arguments: Any) -> Any:
        from reportgen.render.charts import draw

        key = repr((name, *arguments))
        if key not in self._charts:
            self._charts[key] = draw(name, self.subject, arguments, key)
        return self._charts[key]

    def _page(self, **context: Any) -> str:
        from reportgen.render.charts import chart_style

        with chart_style():
            return self._fill(".html", **context)

    def html(self) -> str:
        return self._page(medium="screen", in_summary=None, leaderboard=self.leaderboard)

    def _printed(self) -> Iterator[str]:
        """The page for paper, with ever fewer findings spelt out in its summary."""
        sizes = [len(found.message + found.advice) + _FINDING_TITLE_CHARACTERS for found in self.document.findings]
        fitting = sum(total <= _SUMMARY_CHARACTERS for total in accumulate(sizes))
        for count in range(fitting, -1, -1):
            yield self._page(medium="print", in_summary=count)

    def pdf(self) -> bytes:
        attachment = self.document.attachment, self.json().encode()
        return pdf.to_pdf(self._printed(), attachment, self.document.created, self.warnings)

    def json(self) -> str:
        return self.subject.model_dump_json() + "\n"

    def _comment_sizes(self) -> Iterator[tuple[int, float]]:
        """How long each list may be, and how many lines may then result, in the order in which they are tried."""
        if lines := self.document.comment_lines:
            yield from ((most, lines) for most in (20, 10, 7, 5, 4, 3, 2))
            # A user's template may never be brief, and should not lose its lists for that.
            yield 0, lines if self.templates else math.inf
        yield from ((most, math.inf) for most in (40, 10, 2))

    def markdown(self) -> str:
        for most, room in self._comment_sizes():
            text = self._fill(".md", most=most)
            # GitHub counts UTF-16 units, and bytes are never fewer.
            if text.count("\n") <= room and len(text.encode()) < _COMMENT_CHARACTERS:
                return text
        start = text.encode()[:_COMMENT_CHARACTERS].decode(errors="ignore")
        whole_lines = start.rpartition("\n")[0]
        return f"{whole_lines}\n\n(cut short)\n"

    def csv(self) -> str:
        return self.document.csv()

    def junit(self) -> str:
        return self._fill(".xml")

    def content(self, extension: str) -> bytes:
        made = FORMATS[extension](self)
        return made.encode() if isinstance(made, str) else made

    def summary(self) -> str:
        return "\n".join(self.document.summary())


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


def _load_libraries(with_pdf: bool) -> None:
    from reportgen.render.charts import chart_style
    from reportgen.render.templates import environment_for

    with chart_style():
        environment = environment_for(None)
        for name in environment.list_templates(filter_func=lambda name: name.startswith("sections/")):
            environment.get_template(name)
    if with_pdf:
        pdf.load_weasyprint()


def worker_for(extensions: Collection[str]) -> AbstractContextManager[Workers | None]:
    """Loading what draws a page takes longer than drawing it, and can be done while the figures are computed."""
    if ".html" in extensions or ".pdf" in extensions:
        return spare_worker(partial(_load_libraries, ".pdf" in extensions))
    return nullcontext()


def _made(renderer: Renderer, targets: Sequence[Path]) -> tuple[dict[Path, bytes], pdf.NoPango | None, list[str]]:
    contents, no_pango = {}, None
    for target in targets:
        try:
            contents[target] = renderer.content(target.suffix.lower())
        except pdf.NoPango as error:
            no_pango = error
    return contents, no_pango, renderer.warnings


def save_documents(renderer: Renderer, targets: Sequence[Path], workers: Workers | None = None) -> None:
    """Without Pango, the other formats are still written."""
    make = partial(_made, renderer)
    ((contents, no_pango, messages),) = workers.in_order(make, [targets]) if workers else [make(targets)]
    write_files(contents)
    if no_pango:
        written = f"Wrote {', '.join(map(str, contents))}, but no PDF. " if contents else ""
        raise ReportError(f"{written}{no_pango}")
    for message in messages:
        warnings.warn(message, ReportWarning, stacklevel=4)
