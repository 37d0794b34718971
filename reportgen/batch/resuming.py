"""Which models need building again, and which results of an earlier run still hold."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import TypeVar

from reportgen.batch.jobs import Job, LeaderTest, Match, Outcome
from reportgen.errors import ReportError
from reportgen.inputs.formats.files import file_digest, file_record, stem
from reportgen.inputs.formats.folders import data_files
from reportgen.inputs.formats.streams import reading
from reportgen.options import Options
from reportgen.provenance import card_of, recorded_options
from reportgen.render.templating import built_in_folder, template_files
from reportgen.report.records import InputFile
from reportgen.version import __version__

Stored = TypeVar("Stored", Outcome, LeaderTest)


class Keys:
    """Keys by content, not by date, so that a copied or touched file is not rebuilt."""

    def __init__(self, options: Options) -> None:
        self.record = cache(self._record)  # the models of a long or wide file share one
        folders = filter(None, (built_in_folder(), options.templates))
        templates = [(path.relative_to(f).as_posix(), file_digest(path)) for f in folders for path in template_files(f)]
        shared = [self.record(path).sha256 for path in (options.truth_file, options.baseline) if path]
        self.shared = [__version__, templates, shared, card_of(options.card).logo]

    @staticmethod
    def _record(path: Path) -> InputFile:
        if not path.exists():
            raise ReportError(f"There is no file {path.name} in {path.parent.name}. Check the path.")
        with reading(path.name):
            if path.is_dir():
                return file_record("predictions", stem(path), data_files(path), path)
            return file_record("predictions", path.name, [path])

    def of(self, job: Job) -> str:
        card = job.options.card.model_dump(exclude={"logo"})
        own = [self.record(job.path).model_dump(), recorded_options(job.options), card, job.formats, job.voted]
        return hashlib.sha256(json.dumps([*self.shared, *own]).encode()).hexdigest()


def _load(path: Path, kind: type[Stored], key: str) -> Stored | None:
    try:
        stored = kind.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
    return stored if stored.key == key else None


def earlier_outcome(job: Job) -> Outcome | None:
    outcome = _load(job.state("outcome"), Outcome, job.key)
    sizes = [path.is_file() and path.stat().st_size for path in map(job.output, job.formats)]
    return outcome if outcome and outcome.sizes == sizes else None


def earlier_test(match: Match) -> LeaderTest | None:
    return _load(match.job.state("leader-test"), LeaderTest, match.key)
