import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from reportgen.batch import stages
from reportgen.batch.running import run_batch
from reportgen.options import BatchOptions, resolve
from reportgen.workers import Workers, open_workers


@pytest.fixture
def run(monkeypatch):
    """Runs a batch into site/ and gives its index.json. Its worker is a thread, which saves starting a process."""

    @contextmanager
    def in_a_thread(scheduler, count):
        with open_workers(scheduler) if scheduler else ThreadPoolExecutor(1) as started:
            yield started if scheduler else Workers([started])

    def batch(*paths, output="site", **options):
        run_batch(paths, Path(output), resolve(BatchOptions, options | {"output": output}))
        return json.loads(Path(output, "index.json").read_text())

    monkeypatch.setattr(stages, "open_workers", in_a_thread)
    return batch
