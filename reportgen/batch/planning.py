"""Each model's job, with a key that changes when anything that its reports depend on does."""

import hashlib
import json
from contextlib import ExitStack

from reportgen.addresses import Location
from reportgen.batch.candidates import Candidate
from reportgen.batch.files import absolute
from reportgen.batch.jobs import Job
from reportgen.batch.opening import located
from reportgen.batch.patterns import filled
from reportgen.inputs.detect.preparation import BY_FILE
from reportgen.inputs.locations import record_of
from reportgen.inputs.locations.located import file_digest
from reportgen.inputs.locations.revisions import is_revision
from reportgen.options import BatchOptions, Options
from reportgen.provenance import card_of, recorded_options
from reportgen.render.templating import built_in_folder, template_files
from reportgen.report.records import InputFile
from reportgen.version import __version__

OTHER_INPUTS = {"truth": "truth_file", "baseline": "baseline", "reference": "reference"}  # each role's option


def _options(candidate: Candidate, options: BatchOptions, positive: str | None) -> Options:
    values = {name: getattr(options, name) for name in Options.model_fields}
    values |= {name: absolute(filled(values[name], candidate)) for name in OTHER_INPUTS.values()}
    times = {name: time for name in ("training_time", "prediction_time") if (time := getattr(candidate, name))}
    values |= {
        "name": candidate.title,
        "title": None,
        "positive": positive,
        "where": (*options.where, *(f"{column}={value}" for column, value in candidate.picks)),
        "templates": absolute(options.templates),
        "card": options.card.model_copy(update=times | {"logo": absolute(options.card.logo)}),
        "scheduler": None,
        "output": (),
    }
    if candidate.runs:
        values["repeat"] = BY_FILE
    elif candidate.repeat is not None and options.repeat == BY_FILE:
        values["repeat"] = None  # a model with a single run
    return Options.model_validate(values | candidate.overrides)


class Planner:
    """Keys go by content, not by date, so that a copied or touched file is not rebuilt."""

    def __init__(self, options: BatchOptions, formats: tuple[str, ...]) -> None:
        self._options, self._formats = options, formats
        self._records: dict[object, InputFile] = {}  # many models may share a file
        folders = filter(None, (built_in_folder(), options.templates))
        templates = [(path.relative_to(f).as_posix(), file_digest(path)) for f in folders for path in template_files(f)]
        shared = [__version__, templates, card_of(options.card).logo, formats, options.positive is None]
        self._shared = hashlib.sha256(json.dumps(shared).encode()).hexdigest()

    def _predictions(self, candidate: Candidate) -> InputFile:
        if candidate.files not in self._records:
            with ExitStack() as cleanup:
                self._records[candidate.files] = located(candidate, cleanup).record("predictions")
        return self._records[candidate.files]

    def other_input(self, role: str, location: Location, predictions: Location | None = None) -> InputFile:
        beside = predictions if isinstance(location, str) and is_revision(location) else None
        which = role, absolute(location), beside
        if which not in self._records:
            self._records[which] = record_of(location, role, beside)
        return self._records[which]

    def job(self, candidate: Candidate, positive: str | None) -> Job:
        options, inputs = _options(candidate, self._options, positive), [self._predictions(candidate)]
        for role, name in OTHER_INPUTS.items():
            if location := getattr(options, name):
                inputs.append(self.other_input(role, location, candidate.location))
        own = [
            candidate.path,
            # A new commit that leaves a file as it was changes no report.
            [file.model_dump(exclude={"commit"}) for file in inputs],
            recorded_options(options),
            options.card.model_dump(exclude={"logo"}),
        ]
        key = hashlib.sha256(json.dumps([self._shared, *own]).encode()).hexdigest()
        return Job(candidate, options, self._formats, self._options.positive is None, tuple(inputs), key)
