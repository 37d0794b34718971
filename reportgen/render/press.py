"""A second process that makes the pages. It loads matplotlib and WeasyPrint, a quarter of a small run, meanwhile."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from reportgen.render import pdf
from reportgen.render.formats import Documents, Press, Renderer, make_documents
from reportgen.report.records import ReportData
from reportgen.workers import Workers, cores, open_workers

# Past this many classes and groups, sending a report over costs more than it saves.
_MOST_PARTS = 300


def _load_libraries(suffixes: set[str]) -> None:
    gc.disable()  # it makes one small report, and little garbage
    import_module("reportgen.render.templating")
    import_module("reportgen.render.charts")
    if ".pdf" in suffixes:
        pdf.load_weasyprint()


def _is_large(subject: object) -> bool:
    return isinstance(subject, ReportData) and len(subject.classes) + len(subject.slices) > _MOST_PARTS


def _made_by(workers: Workers, renderer: Renderer, targets: Sequence[Path]) -> Documents:
    if _is_large(renderer.subject):
        return make_documents(renderer, targets)
    return next(workers.in_order(partial(make_documents, renderer), [targets]))


@contextmanager
def open_press(targets: Sequence[Path]) -> Iterator[Press]:
    """For the command alone: a spawned process would import a Python caller's script again."""
    suffixes = {target.suffix.lower() for target in targets}
    press: Press = make_documents
    with ExitStack() as stack:
        if suffixes & {".html", ".pdf"} and cores() > 1:
            with suppress(OSError, NotImplementedError):  # a sandbox may allow no further process
                workers = stack.enter_context(open_workers(None, 1))
                workers.submit(0, _load_libraries, suffixes)
                press = partial(_made_by, workers)
        yield press
