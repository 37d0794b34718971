"""Settings for a process that is reportgen's own: the command, or a worker. The Python API leaves them alone."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_REMINDERS, _PAUSE = 80, 0.25  # so tidying up may take 20 seconds


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def tune_process() -> None:
    # Matrices here are small, so extra BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A worker starts as `python -c`, which would import a signal.py or token.py that lies in the working folder.
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    # Pydantic would search every installed package for plugins, which could also send what they see elsewhere.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Imports, charts and PDF layout make many objects that stay alive, so frequent collections find nothing.
    gc.set_threshold(700_000, 5, 5)
    atexit.register(gc.freeze)


class Interrupted(BaseException):
    """In place of KeyboardInterrupt, to which Click gives an exit status of its own."""


def _is_stopping() -> bool:
    error = sys.exception()
    while error is not None and not isinstance(error, Interrupted):
        error = error.__context__
    return error is not None


def _interrupt(*_: object) -> None:
    if not _is_stopping():
        raise Interrupted


def _remind(wakeups: int, status: int) -> None:
    """Python handles a signal between two of its own steps, so one that comes just before a read of a pipe waits as
    long as the read does. An exception raised within a finalizer is dropped. So the signal is sent until it is heard.
    """
    while (number := os.read(wakeups, 1)[0]) not in _STOPS:
        pass
    for _ in range(_REMINDERS):
        time.sleep(_PAUSE)
        signal.pthread_kill(threading.main_thread().ident or 0, number)
    os._exit(status)


def stop_on_signals(status: int) -> None:
    """Ctrl-C, SIGTERM and SIGHUP raise Interrupted. If tidying up then hangs, the process ends with this status."""
    for stop in _STOPS:
        is_under_nohup = stop.name == "SIGHUP" and signal.getsignal(stop) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(stop, _interrupt)
    if hasattr(signal, "pthread_kill"):
        wakeups, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        threading.Thread(target=_remind, args=(wakeups, status), daemon=True).start()


@contextmanager
def holding_back_ctrl_c() -> Iterator[None]:
    """A process that is started meanwhile is deaf to it from its first step, and so prints no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def ignore_signals() -> None:
    """For a process that is on its way out."""
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)
