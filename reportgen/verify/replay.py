"""Building a stored report again: with its recorded options, and with the reading that its release chose unasked."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.analyses.study import Inputs
from reportgen.errors import ReportError
from reportgen.functions import OwnFunction
from reportgen.options import NO_COLUMN, PATH_OPTIONS
from reportgen.pipeline import build_report, judge, parsed_gates
from reportgen.records import Reading
from reportgen.report.report import ReportData
from reportgen.settings import Options, resolve
from reportgen.verify.releases import Release
from reportgen.wording import listing

Settings = dict[str, Any]
# Only the files on the command line are read, and no code is loaded, whatever the report names.
_NOT_REPLAYED = (*PATH_OPTIONS, "scheduler", "card", "seed", "metric")
_OPTION_OF_ROLE = {
    "truth": "truth",
    "predicted": "predicted",
    "scores": "score",
    "predicted class's probability": "top_score",
    "fold": "fold",
}


@dataclass(frozen=True)
class Replay:
    report: ReportData
    options: Options
    caution: str | None = None


def _recorded(report: ReportData, release: Release | None) -> Settings:
    settings = {name: value for name, value in report.provenance.options.items() if name not in _NOT_REPLAYED}
    for change in release.changes_to(report) if release else ():
        for name, value in change.settings(report).items():
            is_table = isinstance(value, dict) and isinstance(settings.get(name), dict)
            settings[name] = settings[name] | value if is_table else value
    return settings


def _grafted(today: Any, stored: Any, names: Collection[str]) -> Any:
    if isinstance(today, list) and isinstance(stored, list) and len(today) == len(stored):
        return [_grafted(*pair, names) for pair in zip(today, stored, strict=True)]
    if not (isinstance(today, dict) and isinstance(stored, dict)):
        return today
    merged = {key: _grafted(value, stored.get(key), names) for key, value in today.items()}
    merged |= {key: value for key, value in stored.items() if key in names and key not in today}
    return {key: merged[key] for key in (*stored, *merged) if key in merged}


def _built(report: ReportData, inputs: Inputs, options: Options, absent: Sequence[str]) -> Replay:
    """A report cannot name code to run, so the figures of `absent` functions stay as stored, and are then judged."""
    if not absent:
        return Replay(build_report(inputs, options).report, options)
    today = build_report(inputs, options.having(gate=(), slice_gate=())).report
    today = ReportData.model_validate(_grafted(today.model_dump(), report.model_dump(), absent))
    return Replay(judge(today, parsed_gates(options, today.comparison is not None, absent), options), options)


def _sole_column(reading: Reading, role: str) -> str | None:
    found = re.fullmatch(r"'([^']+)'(?: in the truth file)?", reading.columns.get(role, ""))
    return found[1] if found else None


def _with_its_guesses(reading: Reading, settings: Settings) -> Options:
    """What the release guessed, said outright: the columns that it took, and those that it passed over."""
    guesses = {name: _sole_column(reading, role) for role, name in _OPTION_OF_ROLE.items()}
    if "truth" in reading.columns:
        guesses |= {role: NO_COLUMN for role in ("predicted", "fold") if role not in reading.columns}
    if reading.score_range is None:
        guesses["score"] = NO_COLUMN
    if settings.get("score") or settings.get("top_score"):
        guesses |= {"score": None, "top_score": None}
    unstated = {name: column for name, column in guesses.items() if column and not settings.get(name)}
    return resolve(Options, settings | unstated)


def _read_as_then(report: ReportData, inputs: Inputs, settings: Settings, absent: Sequence[str]) -> Replay:
    task = {"regression": "regression", "graded": None}.get(report.task, "classes")
    settings = settings | {"pool": True, "task": task}
    if report.comparison and report.comparison.reading:
        theirs = _with_its_guesses(report.comparison.reading, settings)
        inputs = replace(inputs, baseline_options=theirs.for_reading())
    return _built(report, inputs, _with_its_guesses(report.reading, settings), absent)


def _other_columns(report: ReportData, today: ReportData) -> Iterator[str]:
    pairs = {"": (report.reading, today.reading)}
    if report.comparison and today.comparison and report.comparison.reading and today.comparison.reading:
        pairs["the baseline's "] = report.comparison.reading, today.comparison.reading
    for whose, (then, now) in pairs.items():
        for role in _OPTION_OF_ROLE:
            if then.columns.get(role) != now.columns.get(role):
                yield f"{whose}{role} from {now.columns.get(role, 'no column')}"


def rebuild(
    report: ReportData, inputs: Inputs, release: Release | None, functions: Sequence[OwnFunction], absent: Sequence[str]
) -> Replay:
    """`functions` are those on the command line, and `absent` names the report's own metrics that have none."""
    settings = _recorded(report, release) | {"metric": functions}
    options = resolve(Options, settings)
    unasked: Replay | ReportError
    try:
        unasked = _built(report, inputs, options, absent)
        others = list(_other_columns(report, unasked.report))
        if release is None or not others:
            return unasked
        today = f"takes {listing(others)}."
    except ReportError as refusal:
        if release is None:
            raise
        unasked, today = refusal, f"stops: {refusal}"
    try:
        as_then = _read_as_then(report, inputs, settings, absent)
    except ReportError:
        if isinstance(unasked, ReportError):
            raise unasked from None
        return unasked
    caution = f"Take care: the file was read as the report says that it was. Unless told so, reportgen now {today}"
    return replace(as_then, caution=caution)
