"""Running jobs elsewhere: in local processes or on a Dask cluster, through one code path."""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing.connection import wait as wait_for_exit
from time import monotonic
from typing import Any, TypeVar

from reportgen.errors import ReportError, ReportWarning, needs_extra
from reportgen.process import cores, holding_back_ctrl_c, tune_process
from reportgen.version import __version__
from reportgen.wording import printable

Job = TypeVar("Job")
Result = TypeVar("Result")
# In seconds.
_LOOK_EVERY = 1
_TO_ANSWER = 20
_FOR_FIRST_WORKER = 120  # a cluster may start its workers on demand
_FOR_ANOTHER_WORKER = 30  # Dask restarts a dead one in a few


class ClusterLost(ReportError):
    """No further job can run. This is no fault of any one job."""


class WorkerDied(ReportError):
    def __init__(self) -> None:
        super().__init__("The worker process died, perhaps for lack of memory.")


class Workers(ABC):
    @abstractmethod
    def width(self) -> int:
        """How many jobs to have under way."""

    @abstractmethod
    def _submit(self, function: Callable[[Job], Any], job: Job) -> Future[Any]: ...

    @abstractmethod
    def _outcomes(self, futures: Collection[Future[Any]]) -> dict[Future[Any], Any]:
        """Waits a while, and gives the result or failure of each that has finished."""

    def _run(
        self, function: Callable[[Job], Any], waiting: Iterator[tuple[int, Job]]
    ) -> Iterator[tuple[int, Job, Any]]:
        running: dict[Future[Any], tuple[int, Job]] = {}
        done: list[tuple[int, Job, Any]] = []
        while True:
            # The next jobs start before the caller deals with the last ones.
            try:
                for number, job in islice(waiting, max(self.width() - len(running), 0)):
                    running[self._submit(function, job)] = number, job
            except ClusterLost:
                yield from done
                raise
            yield from done
            if not running:
                return
            done = [(*running.pop(future), outcome) for future, outcome in self._outcomes(running).items()]

    def run(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Result | BaseException]]:
        """Each job's number with its result or failure, as they finish. Raises ClusterLost."""
        for number, _, outcome in self._run(function, enumerate(jobs)):
            yield number, outcome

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


@dataclass
class LocalWorkers(Workers):
    """Lanes that each run one job at a time. A lane is a pool of one, so a death costs only its job."""

    new_lane: Callable[[], Executor]
    count: int
    idle: list[Executor] = field(default_factory=list)
    busy: dict[Future[Any], Executor] = field(default_factory=dict)

    def width(self) -> int:
        return self.count

    def _submit(self, function: Callable[[Job], Any], job: Job) -> Future[Any]:
        lane = self.idle.pop() if self.idle else self.new_lane()
        try:
            with holding_back_ctrl_c():
                future = lane.submit(function, job)
        except BrokenProcessPool:
            return self._submit(function, job)
        self.busy[future] = lane
        return future

    def _outcomes(self, futures: Collection[Future[Any]]) -> dict[Future[Any], Any]:
        outcomes = {}
        for future in wait(futures, return_when=FIRST_COMPLETED).done:
            self.idle.append(self.busy.pop(future))
            failure = future.exception()
            outcomes[future] = WorkerDied() if isinstance(failure, BrokenProcessPool) else failure or future.result()
        return outcomes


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
def _local(count: int) -> Iterator[LocalWorkers]:
    def lane() -> Executor:
        # WeasyPrint's font libraries do not survive a fork.
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _serve_parent)

    earlier = set(multiprocessing.active_children())
    workers = LocalWorkers(lane, count)
    try:
        yield workers
    finally:
        for child in set(multiprocessing.active_children()) - earlier:
            child.kill()
        for executor in (*workers.idle, *workers.busy.values()):
            executor.shutdown(cancel_futures=True)


def _errand() -> Callable[[str, bytes], tuple[str | None, bytes]]:
    """What a Dask worker runs. A nested function travels as code, so the scheduler can open it without reportgen."""

    def run_reportgen_job(version: str, call: bytes) -> tuple[str | None, bytes]:
        try:
            from reportgen.version import __version__ as own
        except ImportError:
            return None, b""
        if own != version:
            return own, b""
        try:
            function, job = pickle.loads(call)
            return own, pickle.dumps(function(job))
        except Exception as failure:
            return own, pickle.dumps(failure)

    return run_reportgen_job


class _Cluster(Workers):
    """Dask waits for ever for a worker, and for a scheduler that hangs. This does not."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address, self.executor = client, address, client.get_executor(pure=False)
        self.patience, self.submitted = _FOR_FIRST_WORKER, 0
        self.threads = self._count_threads()
        self.looked = self.staffed = monotonic()  # when the threads were last counted, and when there last were some

    def _lost(self, what: str) -> ClusterLost:
        return ClusterLost(f"The Dask scheduler at {self.address} {what}. Bring the cluster back, and run this again.")

    def _count_threads(self) -> int:
        if self.client.status == "running":
            with suppress(OSError, RuntimeError):  # a timeout is an OSError
                return sum(self.client.sync(self.client.scheduler.ncores, callback_timeout=_TO_ANSWER).values())
        raise self._lost("stopped answering")

    def _look(self) -> None:
        self.threads, self.looked = self._count_threads(), monotonic()
        if self.threads:
            self.staffed = self.looked
        elif self.looked - self.staffed > self.patience:
            raise self._lost(f"has no worker, and none came in {self.patience} seconds")

    def greet(self) -> None:
        """A first job, for which a cluster that starts its workers on demand starts one."""
        if not self.threads:
            waiting = f"The Dask cluster has no worker yet. Waiting up to {self.patience} seconds for one."
            warnings.warn(waiting, ReportWarning, stacklevel=1)
        list(self.in_order(str, [None]))
        self.patience, self.threads = _FOR_ANOTHER_WORKER, self._count_threads()

    def width(self) -> int:
        """Jobs that wait are what makes a cluster grow."""
        return 2 * max(self.threads, 1)

    def _submit(self, function: Callable[[Job], Any], job: Job) -> Future[Any]:
        import cloudpickle

        call, self.submitted = cloudpickle.dumps((function, job)), self.submitted + 1
        try:
            future: Future[Any] = self.executor.submit(_errand(), __version__, call, priority=-self.submitted)
        except Exception:
            self._look()
            raise
        return future

    def _outcome(self, future: Future[Any]) -> Any:
        if failure := future.exception():
            return WorkerDied() if type(failure).__name__ == "KilledWorker" else failure
        version, outcome = future.result()
        if version != __version__:
            has = "no reportgen" if version is None else f"reportgen {printable(version)}"
            raise ClusterLost(
                f"A worker of the Dask cluster at {self.address} has {has}. Install {__version__} on every worker."
            )
        return pickle.loads(outcome)

    def _outcomes(self, futures: Collection[Future[Any]]) -> dict[Future[Any], Any]:
        if monotonic() - self.looked >= _LOOK_EVERY:
            self._look()
        done = wait(futures, _LOOK_EVERY, FIRST_COMPLETED).done
        outcomes = {future: self._outcome(future) for future in done if not future.cancelled()}
        if done and not outcomes:
            self._look()
            raise self._lost("cancelled the jobs, as it does when it restarts")
        if outcomes:
            self.staffed = monotonic()
        return outcomes

    def run(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Result | BaseException]]:
        """Dask blames a worker's death on the jobs that only waited there too, so each of those is run again alone."""
        self.staffed, suspects = monotonic(), []
        for number, job, outcome in self._run(function, enumerate(jobs)):
            if isinstance(outcome, WorkerDied):
                suspects.append((number, job))
            else:
                yield number, outcome
        for suspect in suspects:
            for number, _, outcome in self._run(function, iter([suspect])):
                yield number, outcome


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
        raise needs_extra("--scheduler", "Dask", "dask") from None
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
        workers = _Cluster(client, address)
        workers.greet()
        yield workers


def open_workers(scheduler: str | None, count: int | None = None) -> AbstractContextManager[Workers]:
    """Stops the workers that it started."""
    return _cluster(scheduler, count or cores()) if scheduler else _local(count or cores())


@contextmanager
def spare_worker(preparation: Callable[[], object]) -> Iterator[Workers | None]:
    """One local worker, which prepares for its job meanwhile. None without a second core, or a way to start it."""
    with _local(1) as workers:
        # Some sandboxes lack the semaphores that a pool needs.
        with suppress(OSError, NotImplementedError):
            if cores() > 1:
                lane = workers.new_lane()
                with holding_back_ctrl_c():
                    lane.submit(preparation)
                workers.idle.append(lane)
        yield workers if workers.idle else None


def ahead(items: Iterator[Result]) -> Iterator[Result]:
    """The same items, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = pool.submit(next, items, None)
            yield item
