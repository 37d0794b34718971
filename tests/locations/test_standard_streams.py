"""Redirections that would destroy an input, standard output that fails, and signals."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, binary, saved

import reportgen

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")]


def shell(line):
    return subprocess.run(line.replace("reportgen", shlex.join(COMMAND)), shell=True, capture_output=True, text=True)


@pytest.mark.parametrize(
    "line",
    [
        "reportgen build - -o link.csv < own.csv",
        "cat own.csv | reportgen build - -o own.csv",
        "reportgen build own.csv -o r.json >> link.csv",
    ],
)
def test_no_redirection_destroys_the_predictions(line):
    before = saved(binary(60), "own.csv").read_bytes()
    Path("link.csv").symlink_to("own.csv")
    done = shell(line)
    assert (done.returncode, Path("own.csv").read_bytes()) == (2, before)
    assert "is an input" in done.stderr


def test_an_input_that_the_shell_emptied_is_explained():
    saved(binary(60), "own.csv")
    assert "The shell's > emptied it" in shell("reportgen build - -o r.json < own.csv > own.csv").stderr


@pytest.mark.parametrize("redirection", ["> /dev/full", "> /dev/full 2>&1", ">&- 2>&-"])
def test_the_report_is_written_whatever_becomes_of_the_summary(redirection):
    saved(binary(60), "p.csv")
    done = shell(f"reportgen build p.csv -o r.json {redirection}")
    assert (done.returncode, reportgen.Report.load("r.json").rows) == (0, 60)
    assert done.stderr.count("No space left") == (redirection == "> /dev/full")


def test_a_command_that_only_prints_fails_on_a_full_disk():
    done = shell("reportgen schema > /dev/full")
    assert (done.returncode, done.stderr.startswith("Error: Cannot write to standard output")) == (2, True)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_reading_a_pipe_leaves_no_copy(name, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*COMMAND, "build", "-"], stdin=subprocess.PIPE, env=environment) as process:
        process.stdin.write(b"1,0.5\n" * 100_001)  # more than a pipe holds, so it has begun to read
        process.stdin.flush()
        process.send_signal(signal.Signals[name])
        assert process.wait(60) == 2
    assert not list(tmp_path.iterdir())


def test_under_nohup_a_hangup_is_ignored():
    with subprocess.Popen(["nohup", *COMMAND, "build", "-", "-o", "r.json"], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"y_true,y_score\n" + b"1,0.6\n0,0.4\n" * 50_000)
        process.stdin.flush()
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(60) == 0


SWALLOWED = """
import os, signal
from reportgen.process import Interrupted, stop_on_signals

class Swallows:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

stop_on_signals(9)
try:
    Swallows()
    os.read(os.pipe()[0], 1)
except Interrupted:
    print("heard")
"""


def test_a_signal_that_python_drops_is_sent_again():
    done = subprocess.run([sys.executable, "-c", SWALLOWED], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "heard\n")
