import json
from pathlib import Path

import pytest
from command_server import in_a_thread

from reportgen.batch import stages
from reportgen.batch.stages import run_batch
from reportgen.settings import BatchOptions, resolve


@pytest.fixture
def run(monkeypatch):
    """Runs a batch into site/ and gives its index.json. Its worker is a thread, which saves starting a process."""

    def batch(*paths, output="site", **options):
        run_batch(paths, Path(output), resolve(BatchOptions, options | {"output": output}))
        return json.loads(Path(output, "index.json").read_text())

    monkeypatch.setattr(stages, "open_workers", in_a_thread)
    return batch
