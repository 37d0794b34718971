"""Talking to the terminal. Users' text is printed as text: no markup, no control characters."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any, TextIO

from reportgen.errors import ReportError
from reportgen.wording import printable

_PATIENCE = 1.0  # seconds before a bar appears


def _print(text: str, stream: TextIO | None) -> str | None:
    """Why it could not be written, if anyone still wants it. A reader such as `head` has simply seen enough."""
    if stream is None:
        return None
    try:
        stream.write(text)
        stream.flush()
    except OSError as failure:
        # What is left in the buffer would fail again as Python exits.
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        return None if isinstance(failure, BrokenPipeError) else failure.strerror or str(failure)
    return None


def _text_of(lines: Iterable[str]) -> str:
    return "\n".join(map(printable, lines)) + "\n"


def say(*lines: str, error: bool = False) -> None:
    """The reports are still wanted if this fails."""
    reason = _print(_text_of(lines), sys.stderr if error else sys.stdout)
    if reason and not error:
        say(f"Warning: cannot write to standard output: {reason}. Only what is printed there is lost.", error=True)


def answer(*lines: str) -> None:
    """For a command whose whole result is what it prints."""
    if reason := _print(_text_of(lines), sys.stdout):
        raise ReportError(f"Cannot write to standard output: {reason}. Send it elsewhere.")


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function to call with a stage and the share done. It draws only on a terminal, and only for slow work."""
    started = monotonic()
    bar: Any = None

    def update(stage: str, done: float) -> None:
        nonlocal bar
        if bar is None and on_terminal() and monotonic() - started > _PATIENCE:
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
