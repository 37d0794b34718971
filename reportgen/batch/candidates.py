"""A model that a batch is to report on, and the names of its documents."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reportgen.addresses import Location, shown
from reportgen.errors import ReportError
from reportgen.wording import listing, quote

REPORTS_FOLDER, DATASETS_FOLDER, INDEX = "models", "datasets", "index"
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")

Picks = tuple[tuple[str, str], ...]  # columns, and the value that each must have


@dataclass(frozen=True)
class Candidate:
    """One model on one data set."""

    label: str
    location: Location  # with several runs, the first one's
    dataset: str | None = None
    repeat: str | None = None  # which run this is, until the runs are folded
    runs: tuple[Location, ...] = ()
    picks: Picks = ()  # its rows of a file that it shares
    overrides: dict[str, Any] = field(default_factory=dict)  # options that name its columns of such a file
    parameters: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # what its path holds where the pattern has braces
    training_time: str | None = None
    prediction_time: str | None = None
    error: str | None = None  # why it can get no report, if that is known from the start
    home: str = ""  # its leaderboard's folder, from the output folder: empty, or ending in a slash
    report: str = ""  # its reports' path from there, without an extension

    @property
    def path(self) -> str:
        """Its reports' path from the output folder, which no other candidate has."""
        return self.home + self.report

    @property
    def files(self) -> tuple[Location, ...]:
        return self.runs or (self.location,)

    @property
    def title(self) -> str:
        return self.label if self.dataset is None else f"{self.label} on {self.dataset}"


def shared_parameters(candidates: Sequence[Candidate]) -> dict[str, str]:
    stated = candidates[0].parameters.items()
    return {name: value for name, value in stated if all(each.parameters.get(name) == value for each in candidates)}


def _times(times: Iterable[str | None]) -> str | None:
    return ", ".join(dict.fromkeys(filter(None, times))) or None


def _folded(runs: Sequence[Candidate]) -> Candidate:
    if len(runs) == 1:
        return runs[0]
    if len({run.repeat for run in runs} - {None}) < len(runs):
        files = listing((shown(run.location) for run in runs), 3)
        raise ReportError(
            f"Several models are named {quote(runs[0].title)}: {files}. Give each its own name, in the manifest or "
            "with {model} in the pattern. If they are runs of one recipe, tell them apart by repeat."
        )
    return replace(
        runs[0],
        repeat=None,
        runs=tuple(run.location for run in runs),
        parameters=shared_parameters(runs),
        training_time=_times(run.training_time for run in runs),
        prediction_time=_times(run.prediction_time for run in runs),
    )


def with_runs_folded(candidates: Iterable[Candidate]) -> list[Candidate]:
    recipes: dict[tuple[str, str | None], list[Candidate]] = {}
    for each in candidates:
        recipes.setdefault((each.label, each.dataset), []).append(each)
    return [_folded(runs) for runs in recipes.values()]


def _slug(label: str, alike: int) -> str:
    """A file name that stays in its folder on any system, and that no other label gets."""
    safe = re.sub(r"[^A-Za-z0-9_.=+-]", "_", label)[:60].strip(".-")
    if safe == label and alike == 1 and not _RESERVED_ON_WINDOWS.fullmatch(safe):
        return safe
    return f"{safe.replace('.', '_')}~{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:10]}"


def _slugs(labels: set[str]) -> dict[str, str]:
    alike = Counter(label.casefold() for label in labels)
    return {label: _slug(label, alike[label.casefold()]) for label in labels}


def with_paths(candidates: Sequence[Candidate]) -> list[Candidate]:
    models = _slugs({each.label for each in candidates})
    datasets = _slugs({each.dataset for each in candidates if each.dataset is not None})
    return [
        replace(
            each,
            home="" if each.dataset is None else f"{DATASETS_FOLDER}/{datasets[each.dataset]}/",
            report=f"{REPORTS_FOLDER}/{models[each.label]}",
        )
        for each in candidates
    ]
