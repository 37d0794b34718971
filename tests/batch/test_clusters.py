"""Dask clusters on loopback that grow, or whose machines differ from the user's."""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from helpers import binary, saved

import reportgen
from reportgen import ReportError, ReportWarning
from reportgen.workers import WorkerDied, open_workers

pytestmark = pytest.mark.slow

LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "threads_per_worker": 1,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}
WITHOUT_REPORTGEN = """
import asyncio, sys
sys.modules["reportgen"] = None
from distributed import Scheduler

async def serve():
    async with Scheduler(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0") as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()

asyncio.run(serve())
"""


def test_a_cluster_that_starts_workers_on_demand(run):
    with LocalCluster(n_workers=0, processes=False, **LOOPBACK) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="50ms", wait_count=100)
        with pytest.warns(ReportWarning, match="no worker yet"):
            assert run(str(saved(binary(), "a.csv")), scheduler=cluster.scheduler_address)["models"][0]["rank"] == 1


def test_workers_that_come_later_get_jobs():
    def worker_after_a_while(_):
        from distributed import get_worker

        time.sleep(0.1)
        return get_worker().address

    with (
        LocalCluster(n_workers=1, processes=False, **LOOPBACK) as cluster,
        open_workers(cluster.scheduler_address) as workers,
    ):
        cluster.scale(4)
        used = set()
        for address in workers.in_order(worker_after_a_while, range(300)):
            used.add(address)
            if len(used) == 4 and workers.width() >= 4:
                break
        assert len(used) == 4 and workers.width() >= 4


def test_a_worker_of_another_version_is_refused_before_any_report_is_lost(run, cluster):
    def claim(version):
        import reportgen.version

        reportgen.version.__version__ = version

    run(str(saved(binary(), "a.csv")))
    with Client(cluster, set_as_default=False) as client:
        client.run(claim, "0.0.1")
        try:
            with pytest.raises(ReportError, match=r"has reportgen 0\.0\.1\. Install"):
                run(str(saved(binary(), "b.csv")), scheduler=cluster.scheduler_address, positive="1")
        finally:
            client.run(claim, reportgen.__version__)
    assert sorted(path.name for path in Path("site/models").iterdir()) == ["a.html", "a.json"]


def test_the_scheduler_needs_no_reportgen(run):
    Path("bad.csv").write_text("y_true\n")
    with subprocess.Popen([sys.executable, "-c", WITHOUT_REPORTGEN], stdout=subprocess.PIPE, text=True) as scheduler:
        address = scheduler.stdout.readline().strip()
        settings = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        settings += ["--dashboard-address", "127.0.0.1:0"]
        with subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_worker", address, *settings]) as worker:
            try:
                with Client(address, set_as_default=False) as client:
                    client.wait_for_workers(1, timeout=60)
                good, bad = run(str(saved(binary(), "a.csv")), "bad.csv", scheduler=address)["models"]
            finally:
                worker.kill()
                scheduler.kill()
    assert good["rank"] == 1 and "bad.csv" in bad["error"]


def test_a_job_that_kills_its_worker_does_not_fail_those_that_waited():
    def survive(is_harmless):
        time.sleep(0.2)
        return is_harmless or os._exit(1)

    settings = LOOPBACK | {"scheduler_kwargs": LOOPBACK["scheduler_kwargs"] | {"allowed_failures": 0}}
    with LocalCluster(n_workers=1, **settings) as cluster, open_workers(cluster.scheduler_address) as workers:
        outcomes = dict(workers.run(survive, [False, True]))
    assert isinstance(outcomes[0], WorkerDied) and outcomes[1] is True
