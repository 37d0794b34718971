"""Running jobs elsewhere: in local processes or on a Dask cluster, through one code path."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing.connection import wait as wait_for_exit
from typing import Any, TypeVar

from reportgen.errors import ReportError
from reportgen.process import tune_process

Job = TypeVar("Job")
Result = TypeVar("Result")
_DIED = "The worker process died, perhaps for lack of memory."


@dataclass
class Workers:
    """Lanes that each run one job at a time. A local lane is a pool of one, so a death costs only its job."""

    lanes: list[Executor]
    replacement: Callable[[], Executor] | None = None

    def run(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Result | BaseException]]:
        """Each job's number with its result or failure, as they finish."""
        waiting = enumerate(jobs)
        running: dict[Future[Result], tuple[int, int]] = {}

        def start(lane: int) -> None:
            for number, job in waiting:
                try:
                    future = self.lanes[lane].submit(function, job)
                except BrokenProcessPool:
                    assert self.replacement is not None
                    self.lanes[lane] = self.replacement()
                    future = self.lanes[lane].submit(function, job)
                running[future] = lane, number
                return

        for lane in range(len(self.lanes)):
            start(lane)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                lane, number = running.pop(future)
                start(lane)
                failure = future.exception()
                if type(failure).__name__ in ("BrokenProcessPool", "KilledWorker"):
                    failure = ReportError(_DIED)
                yield number, failure or future.result()

    def in_order(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results in the order of their jobs, so that sums do not depend on timing."""
        early: dict[int, Result | BaseException] = {}
        due = 0
        for number, outcome in self.run(function, jobs):
            early[number] = outcome
            while due in early:
                if isinstance(result := early.pop(due), BaseException):
                    raise result
                yield result
                due += 1


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and never outlives it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_process()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def follow() -> None:
        wait_for_exit([parent.sentinel])
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _local(count: int) -> Iterator[Workers]:
    def lane() -> Executor:
        # WeasyPrint's font libraries do not survive a fork.
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _serve_parent)

    earlier = set(multiprocessing.active_children())
    workers = Workers([lane() for _ in range(count)], lane)
    try:
        yield workers
    finally:
        for child in set(multiprocessing.active_children()) - earlier:
            child.kill()
        for executor in workers.lanes:
            executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str, count: int) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise ReportError(
            "--scheduler needs Dask. Install reportgen with its extra: pip install '.[dask]' in its checkout."
        ) from None
    with ExitStack() as stack:
        target: Any = address
        if address == "local":
            target = stack.enter_context(
                distributed.LocalCluster(
                    n_workers=count,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                    silence_logs=logging.CRITICAL,
                )
            )
        try:
            client = stack.enter_context(distributed.Client(target, timeout=15, set_as_default=False))
            client.wait_for_workers(1, timeout=120)
        except (OSError, ValueError) as error:
            raise ReportError(f"Cannot use the Dask cluster at {address}: {error}. Check the address.") from None
        yield Workers([client.get_executor(pure=False)] * sum(client.nthreads().values()))


def open_workers(scheduler: str | None, count: int | None = None) -> Any:
    """A context manager that gives Workers, and stops those that it started."""
    return _cluster(scheduler, count or cores()) if scheduler else _local(count or cores())


def ahead(items: Iterator[Result]) -> Iterator[Result]:
    """The same items, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = pool.submit(next, items, None)
            yield item
