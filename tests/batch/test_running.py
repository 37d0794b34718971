"""Resuming, dying workers and Ctrl-C, locally and on a Dask cluster on loopback."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client
from helpers import COMMAND, binary, cli, multiclass, same, saved, values

import reportgen

pytestmark = pytest.mark.slow

BATCH = ("batch", "runs", "-o", "site", "--positive", "1")


def write_models(count):
    for model in range(count):
        saved(binary(model=model), f"runs/m{model}.csv")


def built(*more):
    return set(re.findall(r"Built \d+/\d+: (\w+)", cli(*BATCH, *more)))


def started(*more):
    """A batch that has finished its first model."""
    process = subprocess.Popen([*COMMAND, *BATCH, *more], stderr=subprocess.PIPE, text=True, start_new_session=True)
    assert process.stderr.readline().startswith("Built 1/")
    return process, psutil.Process(process.pid).children(recursive=True)


def all_end(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 60
    while any(map(running, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(running, processes))


def errors():
    return [model["error"] for model in json.loads(Path("site/index.json").read_text())["models"]]


def test_a_rerun_builds_only_what_changed():
    write_models(3)
    everything = built()
    assert len(everything) == 3
    Path("runs/m0.csv").touch()
    assert built() == set()
    saved(binary(model=9), "runs/m1.csv")
    Path("site/models/m2.html").unlink()
    assert built() == {"m1", "m2"}
    Path("own").mkdir()
    Path("own/custom.css").write_text("h1 { color: teal }")
    assert built("--templates", "own") == everything
    Path("own/custom.css").write_text("h1 { color: navy }")
    assert built("--templates", "own") == everything
    assert built("--templates", "own", "--threshold", "0.3") == everything


def test_a_dead_worker_costs_only_its_model():
    write_models(5)
    process, children = started("--jobs", "1")
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    process.communicate()
    (reason,) = filter(None, errors())
    assert process.returncode == 2 and "worker process died" in reason and len(errors()) == 5
    assert len(built()) == 1


@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_a_stopped_run_leaves_whole_files_and_no_worker_and_resumes(how):
    write_models(8)
    process, children = started("--jobs", "2")
    os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
    said = process.communicate()[1]
    assert all_end(children)
    if how == "Ctrl-C":
        assert process.returncode == 2 and "Traceback" not in said and not list(Path("site").rglob("*-part"))
    assert all(path.read_text().endswith("</html>\n") for path in Path("site").rglob("*.html"))
    assert 0 < len(built()) < 8 and errors() == [None] * 8


def test_a_batch_on_a_cluster_survives_a_killed_worker(cluster):
    write_models(8)
    with Client(cluster, set_as_default=False) as client:
        victim = min(client.run(os.getpid).values())
    process, _ = started("--scheduler", cluster.scheduler_address)
    os.kill(victim, signal.SIGKILL)
    process.communicate()
    assert process.returncode == 0 and errors() == [None] * 8
    assert reportgen.Report.load("site/models/m5.json").metrics == reportgen.build("runs/m5.csv").metrics


@pytest.mark.parametrize("make", [binary, multiclass])
def test_partitions_on_a_cluster_equal_one_process(make, cluster):
    frame = make(3000).assign(g=list("xyz") * 1000, w=np.linspace(1, 2, 3000)).sort_values("y_true")
    Path("parts").mkdir()
    for start in range(0, 3000, 600):  # sorted, so most partitions lack a class
        frame[start : start + 600].to_parquet(f"parts/part-{start:04}.parquet", index=False)
    alone, spread = (
        reportgen.build("parts", slice="g", weight="w", scheduler=s) for s in (None, cluster.scheduler_address)
    )
    assert (spread.metrics, spread.classes, spread.slices) == (alone.metrics, alone.classes, alone.slices)
    assert values(spread.metrics) == same(reportgen.build(frame, weight="w").metrics)


def test_a_local_cluster_from_the_command_line_names_a_bad_line():
    saved(binary(), "parts/part-0.csv")
    Path("parts/part-1.csv").write_text("y_true,y_score\n1,0.5\n0,oops\n")
    (line,) = cli("build", "parts", "--scheduler", "local", status=2).splitlines()
    assert "parts/part-1.csv, line 3" in line
