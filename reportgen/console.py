"""Talking to the terminal. Users' text is printed as text: no markup, no control characters."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from reportgen.wording import printable

_PATIENCE = 1.0  # seconds before a bar appears


def say(*lines: str, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    try:
        print(*map(printable, lines), sep="\n", file=stream, flush=True)
    except BrokenPipeError:
        # A reader such as `head` has seen enough; the reports are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function to call with a stage and the share done. It draws only on a terminal, and only for slow work."""
    started = monotonic()
    bar: Any = None

    def update(stage: str, done: float) -> None:
        nonlocal bar
        if bar is None and sys.stderr.isatty() and monotonic() - started > _PATIENCE:
            bar = _start_bar()
        if bar is not None:
            bar.update(bar.task_ids[0], description=stage, completed=min(done, 1))

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()


def _start_bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True, markup=False, highlight=False, emoji=False), transient=True)
    bar.add_task("", total=1)
    bar.start()
    return bar
