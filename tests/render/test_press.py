import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, binary

import reportgen
from reportgen.process import cores
from reportgen.render import press
from reportgen.render.formats import Renderer, make_documents

PAGE = [Path("r.html")]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(press, "cores", lambda: 2)


@pytest.mark.slow
def test_the_second_process_makes_the_same_documents(two_cores, monkeypatch):
    report, targets = reportgen.build(binary()), [*PAGE, Path("r.md"), Path("r.json")]
    monkeypatch.setattr(press, "make_documents", None)
    with press.open_press(targets) as made_by:
        assert made_by(Renderer(report, None), targets) == make_documents(Renderer(report, None), targets)


def test_formats_without_charts_start_no_process(two_cores):
    with press.open_press([Path("r.json"), Path("r.md")]) as made_by:
        assert made_by is make_documents


def test_the_page_is_still_made_if_the_second_process_dies(two_cores):
    report, earlier = reportgen.build(binary()), psutil.Process().children()
    with press.open_press(PAGE) as made_by:
        (helper,) = set(psutil.Process().children()) - set(earlier)
        helper.kill()
        assert made_by(Renderer(report, None), PAGE) == make_documents(Renderer(report, None), PAGE)


@pytest.mark.slow
def test_a_script_that_calls_the_command_runs_once():
    binary().to_csv("p.csv", index=False)
    Path("own.py").write_text("from reportgen.cli import main\nopen('runs', 'a').write('x')\nmain()")
    subprocess.run([sys.executable, "own.py", "build", "p.csv", "-o", "r.html"], check=True, capture_output=True)
    assert Path("runs").read_text() == "x" and Path("r.html").exists()


@pytest.mark.slow
@pytest.mark.skipif(cores() < 2, reason="one core gets no second process")
@pytest.mark.parametrize("pause", [0.02, 0.1, 0.6])
def test_ctrl_c_while_it_starts_leaves_one_line_and_no_process(pause):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "build", "-", "-o", "r.html"], start_new_session=True, **pipes) as process:
        while not (children := psutil.Process(process.pid).children()):
            assert process.poll() is None
            time.sleep(0.005)
        time.sleep(pause)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 2
        assert process.stderr.read().decode() == "Interrupted. The files that were already written are whole.\n"
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 5)[1])
