"""Running jobs elsewhere: in local processes or on a Dask cluster, through one code path."""

import logging
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait as wait_for_exit
from time import monotonic, sleep
from typing import Any, TypeVar

from reportgen.errors import ReportError, ReportWarning
from reportgen.process import cores, tune_process

Job = TypeVar("Job")
Result = TypeVar("Result")
_DIED = "The worker process died, perhaps for lack of memory."
# In seconds.
_LOOK_EVERY = 1
_TO_ANSWER = 20
_FOR_FIRST_WORKER = 120  # a cluster may start its workers on demand
_FOR_ANOTHER_WORKER = 30  # Dask restarts a dead one in a few


class ClusterLost(ReportError):
    """No further job can run. This is no fault of any one job."""


@dataclass
class Workers:
    """Lanes that each run one job at a time. A local lane is a pool of one, so a death costs only its job."""

    lanes: list[Executor]
    replacement: Callable[[], Executor] | None = None
    watch: "_Watch | None" = None

    def _submit(self, lane: int, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        try:
            return self.lanes[lane].submit(function, job)
        except BrokenProcessPool:
            assert self.replacement is not None
            self.lanes[lane] = self.replacement()
            return self.lanes[lane].submit(function, job)
        except Exception:
            if self.watch:
                self.watch.check()
            raise

    def _finished(self, futures: Iterable[Future[Result]]) -> set[Future[Result]]:
        if self.watch is None:
            return wait(futures, return_when=FIRST_COMPLETED).done
        while not (done := wait(futures, _LOOK_EVERY, FIRST_COMPLETED).done):
            self.watch.check()
        if finished := {future for future in done if not future.cancelled()}:
            return finished
        self.watch.check()
        raise self.watch.lost("cancelled the jobs, as it does when it restarts")

    def run(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Result | BaseException]]:
        """Each job's number with its result or failure, as they finish. Raises ClusterLost."""
        waiting = enumerate(jobs)
        running: dict[Future[Result], tuple[int, int]] = {}

        def start(lane: int) -> None:
            for number, job in waiting:
                running[self._submit(lane, function, job)] = lane, number
                return

        for lane in range(len(self.lanes)):
            start(lane)
        while running:
            for future in self._finished(running):
                lane, number = running.pop(future)
                failure = future.exception()
                if type(failure).__name__ in ("BrokenProcessPool", "KilledWorker"):
                    failure = ReportError(_DIED)
                try:
                    start(lane)
                except ClusterLost:
                    yield number, failure or future.result()  # what is done is kept
                    raise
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


@dataclass
class _Watch:
    """Dask waits for ever for a worker, and for a scheduler that hangs. This does not."""

    client: Any
    address: str
    deserted_since: float | None = None

    def lost(self, what: str) -> ClusterLost:
        return ClusterLost(f"The Dask scheduler at {self.address} {what}. Bring the cluster back, and run this again.")

    def threads(self) -> int:
        if self.client.status == "running":
            with suppress(OSError, RuntimeError):  # a timeout is an OSError
                return sum(self.client.sync(self.client.scheduler.ncores, callback_timeout=_TO_ANSWER).values())
        raise self.lost("stopped answering")

    def check(self) -> None:
        if self.threads():
            self.deserted_since = None
        elif self.deserted_since is None:
            self.deserted_since = monotonic()
        elif monotonic() - self.deserted_since > _FOR_ANOTHER_WORKER:
            raise self.lost(f"has no worker left, and none came in {_FOR_ANOTHER_WORKER} seconds")

    def first_threads(self) -> int:
        if not self.threads():
            waiting = f"The Dask cluster has no worker yet. Waiting up to {_FOR_FIRST_WORKER} seconds for one."
            warnings.warn(waiting, ReportWarning, stacklevel=1)
        deadline = monotonic() + _FOR_FIRST_WORKER
        while not (threads := self.threads()):
            if monotonic() > deadline:
                raise self.lost("has no worker")
            sleep(_LOOK_EVERY)
        return threads


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Dask logs a traceback for each broken connection, which the one message already covers."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


def _close(client: Any) -> None:
    with suppress(OSError):
        client.close(timeout=2)  # a scheduler that hangs never says goodbye


@contextmanager
def _cluster(address: str, count: int) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise ReportError(
            "--scheduler needs Dask. Install reportgen with its extra: pip install '.[dask]' in its checkout."
        ) from None
    with ExitStack() as stack:
        stack.enter_context(_without_dask_logs())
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
            client = distributed.Client(target, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ReportError(f"Cannot use the Dask cluster at {address}: {error}. Check the address.") from None
        stack.callback(_close, client)
        watch = _Watch(client, address)
        yield Workers([client.get_executor(pure=False)] * watch.first_threads(), watch=watch)


def open_workers(scheduler: str | None, count: int | None = None) -> AbstractContextManager[Workers]:
    """Stops the workers that it started."""
    return _cluster(scheduler, count or cores()) if scheduler else _local(count or cores())


def ahead(items: Iterator[Result]) -> Iterator[Result]:
    """The same items, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = pool.submit(next, items, None)
            yield item
