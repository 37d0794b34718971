"""A second process that makes the pages. It loads matplotlib and WeasyPrint, a quarter of a small run, meanwhile.

It is not one of `workers.py`: those start later, and run the caller's main script again.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

from reportgen.process import cores
from reportgen.render import pdf
from reportgen.render.formats import Documents, Press, Renderer, make_documents
from reportgen.report.records import ReportData

# A report of very many classes or groups is slow to send over, and would be held twice.
_MOST_PARTS = 300


def _serve(suffixes: Sequence[str]) -> None:
    gc.disable()  # it makes one small report, and little garbage
    for module in ("reportgen.api", "reportgen.render.templating", "reportgen.render.charts"):
        import_module(module)
    if ".pdf" in suffixes:
        pdf.load_weasyprint()
    pickle.dump(make_documents(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # the command is waiting, so nothing is freed first


def _is_large(subject: object) -> bool:
    return isinstance(subject, ReportData) and len(subject.classes) + len(subject.slices) > _MOST_PARTS


def _made_by(helper: "subprocess.Popen[bytes]", renderer: Renderer, targets: Sequence[Path]) -> Documents:
    """Whatever stops the helper, such as a faulty template, then happens here and gets its usual message."""
    if not _is_large(renderer.subject):
        answer, _ = helper.communicate(pickle.dumps((renderer, targets)))
        if helper.returncode == 0:
            documents: Documents = pickle.loads(answer)
            return documents
    return make_documents(renderer, targets)


@contextmanager
def open_press(targets: Sequence[Path]) -> Iterator[Press]:
    suffixes = {target.suffix.lower() for target in targets} & {".html", ".pdf"}
    if not suffixes or cores() < 2:
        yield make_documents
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *suffixes],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    ) as helper:
        try:
            yield partial(_made_by, helper)
        finally:
            helper.kill()


if __name__ == "__main__":
    _serve(sys.argv[1:])
