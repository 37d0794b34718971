"""Recomputing a stored report from its predictions, and listing what differs."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen.builder import Inputs, build_report
from reportgen.errors import ReportError
from reportgen.inputs.formats.files import file_record
from reportgen.options import PATH_OPTIONS, Options, resolve
from reportgen.report.records import InputFile, ReportData
from reportgen.version import __version__
from reportgen.wording import printable, shorten

# What the owner stated, or what depends on the day and the files' names, is not recomputed.
_NOT_RECOMPUTED = {"provenance", "card", "paper"}
# Later versions may word the same result differently.
_WORDING = {
    *("title", "message", "advice", "headline", "summary", "detail", "undefined", "note", "notes"),
    *("decisions", "not_computed", "glossary", "columns", "layout"),
}
_OPTIONS = {"truth": "--truth-file", "baseline": "--baseline"}


def _changes(stored: Any, fresh: Any, place: str, skipped: set[str]) -> Iterator[str]:
    """Everything that the stored report holds must come out again. What later versions add is no difference."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in (key for key in stored if key not in skipped):
            yield from _changes(stored[key], fresh.get(key), f"{place}/{key}", skipped)
    elif isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            yield f"{place[1:]}: the report has {len(stored):,} entries, the data give {len(fresh):,}"
            return
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            name = old.get("label", old.get("code", index)) if isinstance(old, dict) else index
            yield from _changes(old, new, f"{place}/{name}", skipped)
    elif stored != fresh:
        numbers = isinstance(stored, float) and isinstance(fresh, int | float)
        if not (numbers and math.isclose(stored, fresh, rel_tol=1e-9, abs_tol=1e-12)):
            yield f"{place[1:]}: the report has {shorten(repr(stored))}, the data give {shorten(repr(fresh))}"


def _digest_changes(stored: list[InputFile], fresh: list[InputFile]) -> list[str]:
    digests = {file.role: file.sha256 for file in fresh}
    return [
        f"SHA-256 of the {file.role}: the report has {file.sha256}, the file has {digests[file.role]}"
        for file in stored
        if file.sha256 and digests.get(file.role, file.sha256) != file.sha256
    ]


def differences(report: ReportData, predictions: Path, truth: Path | None, baseline: Path | None) -> list[str]:
    """Only the files given here are read, whatever the report names."""
    paths = {"predictions": predictions, "truth": truth, "baseline": baseline}
    recorded: dict[str, str] = {file.role: file.name for file in report.provenance.inputs}
    if report.comparison:
        recorded.setdefault("baseline", report.comparison.baseline)
    for role, option in _OPTIONS.items():
        if role in recorded and paths[role] is None:
            raise ReportError(f"The report was also built from {printable(recorded[role])}. Give it with {option}.")
        if role not in recorded and paths[role] is not None:
            raise ReportError(f"The report was built without {option}. Drop it.")
    settings = {k: v for k, v in report.provenance.options.items() if k not in (*PATH_OPTIONS, "scheduler", "card")}
    settings.setdefault("logits", False)  # release 0.1.0 had no such option, and converted nothing
    options = resolve(Options, settings)
    baseline_name = report.comparison.baseline if report.comparison else None
    try:
        fresh = build_report(Inputs(predictions, truth, baseline, baseline_name), options).report
    except ReportError as error:
        files = [file_record(role, path.name, (path,)) for role, path in paths.items() if path and path.is_file()]
        if changed := _digest_changes(report.provenance.inputs, files):
            return [*changed, f"The figures cannot be recomputed: {error}"]
        raise
    changed = _digest_changes(report.provenance.inputs, fresh.provenance.inputs)
    skipped = set() if report.provenance.versions.get("reportgen") == __version__ else _WORDING
    stored = report.model_dump(exclude=_NOT_RECOMPUTED, exclude_unset=True)
    return [*changed, *_changes(stored, fresh.model_dump(), "", skipped)]
