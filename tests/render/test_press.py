import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, binary

import reportgen
from reportgen import workers
from reportgen.render import press
from reportgen.render.formats import Renderer, make_documents

PAGE = [Path("r.html")]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(press, "cores", lambda: 2)


@pytest.mark.slow
def test_the_second_process_makes_the_same_documents(two_cores):
    report, targets = reportgen.build(binary()), [*PAGE, Path("r.md"), Path("r.json")]
    with press.open_press(targets) as made_by:
        assert made_by is not make_documents
        assert made_by(Renderer(report, None), targets) == make_documents(Renderer(report, None), targets)


def test_formats_without_charts_start_no_process(two_cores):
    with press.open_press([Path("r.json"), Path("r.md")]) as made_by:
        assert made_by is make_documents


def test_a_sandbox_that_allows_no_process_still_gets_its_page(two_cores, monkeypatch):
    def refuse(*_):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr(workers, "ProcessPoolExecutor", refuse)
    with press.open_press(PAGE) as made_by:
        assert made_by is make_documents


@pytest.mark.slow
@pytest.mark.skipif(workers.cores() < 2, reason="one core gets no second process")
@pytest.mark.parametrize("pause", [0.02, 0.1, 0.6])
def test_ctrl_c_while_it_starts_leaves_one_line_and_no_process(pause):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "build", "-", "-o", "r.html"], start_new_session=True, **pipes) as process:
        while len(children := psutil.Process(process.pid).children()) < 2:  # one is multiprocessing's own
            assert process.poll() is None
            time.sleep(0.005)
        time.sleep(pause)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 2
        assert process.stderr.read().decode() == "Interrupted. The files that were already written are whole.\n"
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 5)[1])
