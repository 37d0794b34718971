"""Runs the command line for `helpers.cli`, each time in a fork of this process.

A run has a process, streams and an exit status of its own, but finds the libraries loaded, which is most of its time.
Each line of standard input is a request, and is answered by a line with the exit status.
"""

import gc
import json
import os
import pickle
import pkgutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module

import reportgen
from reportgen.batch import stages
from reportgen.cli import main
from reportgen.render import formats
from reportgen.workers import LocalWorkers, open_workers

LIBRARIES = ["pandas", "scipy.special", "matplotlib.figure", "matplotlib.backends.backend_svg", "pypdf", "weasyprint"]
PATIENCE = 300  # seconds


def sent(value):
    return pickle.loads(pickle.dumps(value))


class Lane(ThreadPoolExecutor):
    """Jobs and results make the journey that they would to a process."""

    def submit(self, function, job):
        return super().submit(lambda: sent(sent(function)(sent(job))))


@contextmanager
def in_a_thread(scheduler, count):
    """Workers without a process. tests/batch/test_running.py and test_cli.py have real ones."""
    with open_workers(scheduler) if scheduler else Lane(1) as started:
        yield started if scheduler else LocalWorkers(lambda: started, 1)


def load():
    own = (found.name for found in pkgutil.walk_packages(reportgen.__path__, "reportgen."))
    for name in (*own, *LIBRARIES):
        with suppress(OSError):  # WeasyPrint without Pango
            import_module(name)
    stages.open_workers = in_a_thread
    formats.spare_worker = lambda preparation: in_a_thread(None, 1)
    gc.freeze()


def become_the_command(request):
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    for stream, path in enumerate(request["streams"]):
        os.dup2(os.open(path, os.O_WRONLY if stream else os.O_RDONLY), stream)
    sys.argv = ["reportgen", *request["arguments"]]
    signal.alarm(PATIENCE)
    main()
    sys.exit(0)


if __name__ == "__main__":
    load()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            become_the_command(json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
