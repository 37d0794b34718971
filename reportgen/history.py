"""Stored reports as a timeline of releases: their order, whether their test data is the same, and what changed."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from reportgen import provenance
from reportgen.analyses.comparison import Comparison
from reportgen.analyses.comparison.decision import compare_unpaired, concluded
from reportgen.analyses.comparison.findings import change_of, large_changes
from reportgen.analyses.comparison.same_data import data_changes, digest_of, has_same_positive, shows_same_rows
from reportgen.api import check_outputs
from reportgen.errors import ReportError
from reportgen.json_text import encodable
from reportgen.records import split_average
from reportgen.render.formats import Renderer, save_documents
from reportgen.report.history import History, Release
from reportgen.report.report import ReportData
from reportgen.report.stored import blaming_stored, load_report
from reportgen.report.verdict import lead_of
from reportgen.settings import Options
from reportgen.stats.metrics import METRICS
from reportgen.version import __version__
from reportgen.version_order import version_key
from reportgen.wording import capitalised, plain

_BEFORE_NUMBER = re.compile(r"(\D*?)v?\d", re.IGNORECASE)
_COMMIT = re.compile(r"(?<![a-z\d])(?=\d*[a-f])[a-f\d]{7,}(?![a-z\d])", re.IGNORECASE)
# Such as 31-01-2025, which does not sort as it is written.
_YEAR_LAST = re.compile(r"(?<![\d.-])(\d\d?[-._/]){1,2}(19|20)\d\d(?!\d)")


@dataclass(frozen=True)
class Stored:
    path: Path
    report: ReportData

    @property
    def name(self) -> str:
        return encodable(self.path.name)


def _shared_start(paths: Sequence[tuple[str, ...]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _from_paths(stored: Sequence[Stored]) -> list[str]:
    """The parts of the paths that differ: v1 and v2 for v1/report.json and v2/report.json."""
    paths = [
        each.path.absolute().with_name(each.path.stem.removesuffix(".report") or "report").parts for each in stored
    ]
    start = _shared_start(paths)
    end = _shared_start([parts[start:][::-1] for parts in paths])
    return [encodable("/".join(parts[start : len(parts) - end] or parts[-1:])) for parts in paths]


def _namings(stored: Sequence[Stored]) -> Iterator[list[str]]:
    """The ways to name the releases that tell them all apart, best first."""
    versions = [each.report.card.version or "" for each in stored]
    names = [each.report.name for each in stored]
    files = _from_paths(stored)
    mixed = [version or file for version, file in zip(versions, files, strict=True)]
    for labels in (versions, names, files, mixed):
        if all(labels) and len(set(labels)) == len(labels):
            yield labels


def _are_versions(labels: Sequence[str]) -> bool:
    """They differ first in a number, which is no commit's hash."""
    starts = [_BEFORE_NUMBER.match(label) for label in labels]
    if not all(starts) or any(_YEAR_LAST.search(label) for label in labels):
        return False
    for label, start in zip(labels, starts, strict=True):
        commit = _COMMIT.search(label)
        if commit and start and commit.start() < start.end():
            return False
    return len({start[1].casefold() for start in starts if start}) == 1


def _numbered(labels: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return numbered


def _oldest_first(stored: Sequence[Stored]) -> tuple[dict[str, Stored], Literal["version", "date"]]:
    """By label, oldest first. Reports without versions go by when they were built, and then as they were given."""
    namings = list(_namings(stored)) or [_numbered(_from_paths(stored))]
    for labels in namings:
        if _are_versions(labels):
            return dict(sorted(zip(labels, stored, strict=True), key=lambda pair: version_key(pair[0]))), "version"
    pairs = zip(namings[0], stored, strict=True)
    return dict(sorted(pairs, key=lambda pair: pair[1].report.provenance.created)), "date"


_OVERALL = ("roc_auc", "roc_auc_macro", "balanced_accuracy", "f1_macro")


def _paired_already(before: ReportData, now: ReportData) -> Comparison | None:
    """The report's own comparison, if its baseline was the earlier release's predictions, read in the same way."""
    comparison, digest = now.comparison, digest_of(before, "predictions")
    if comparison is None or not comparison.paired or digest is None or digest != digest_of(now, "baseline"):
        return None
    for name in comparison.tested:
        then, as_baseline = before.value(name), comparison.baseline_metrics[name].value
        if then is None or as_baseline is None or not math.isclose(then, as_baseline, rel_tol=1e-9):
            return None
    return comparison


def _unpaired(before: ReportData, now: ReportData) -> Comparison:
    # A later version's report may hold metrics that this one does not know.
    names = {*METRICS, *now.own_metrics}
    known = {name: result for name, result in now.metrics.items() if split_average(name)[0] in names}
    comparison = compare_unpaired(now.having(metrics=known), before, before.name)
    return concluded(comparison, now, before)


def _notes(before: ReportData, now: ReportData) -> list[str]:
    notes = []
    given = [report.provenance.options.get("threshold") for report in (before, now)]
    if given[0] != given[1]:
        words = [plain(cut) if isinstance(cut, int | float) else cut or "not given" for cut in given]
        notes.append(f"--threshold was {words[0]}, and is {words[1]}.")
    if (before.clusters is None) != (now.clusters is None):
        notes.append("Only one of the two reports allows for clusters, so the other's intervals may be too narrow.")
    versions = [report.provenance.versions.get("reportgen") for report in (before, now)]
    if versions[0] != versions[1] and _codes(before) != _codes(now):
        notes.append(f"reportgen went from {versions[0]} to {versions[1]}, which can itself add or remove a finding.")
    return notes


def _codes(report: ReportData) -> list[str]:
    """A regression is a finding about some baseline, and the timeline has its own word on that."""
    return [finding.code for finding in report.findings if finding.code not in ("regression", "same-as-baseline")]


def _against(before: ReportData, now: ReportData) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "new_findings": [code for code in _codes(now) if code not in _codes(before)],
        "gone_findings": [code for code in _codes(before) if code not in _codes(now)],
        "notes": _notes(before, now),
        "change": "not-comparable",
    }
    paired = _paired_already(before, now) if before.rows == now.rows and has_same_positive(before, now) else None
    if paired is None and (changes := data_changes(before, now)):
        return fields | {"test_data": "changed", "data_changes": changes}
    fields["test_data"] = "same" if paired or shows_same_rows(before, now) else "alike"
    comparison = paired or _unpaired(before, now)
    if not comparison.tested:
        return fields | {"notes": [*fields["notes"], "The two reports share no metric that could decide between them."]}
    moved = [*comparison.better, *comparison.worse]
    parts = [*comparison.parts_worse[:3], *comparison.parts_better[:1]]
    return fields | {
        "change": comparison.verdict,
        "notes": [*(f"{capitalised(change_of(now, part))}." for part in parts), *fields["notes"]],
        "slight": bool(moved) and not parts and not large_changes(now.having(comparison=comparison), moved),
        "paired": comparison.paired,
        "better": comparison.better,
        "worse": comparison.worse,
        "differences": comparison.differences,
    }


def better_earlier_release(reports: Mapping[str, ReportData], releases: Sequence[Release]) -> str | None:
    """Small losses add up, and a bad release makes the next look fine. So the latest also meets the best before it."""
    *earlier, latest = reports.values()
    start = max((place for place, each in enumerate(releases) if each.change == "not-comparable"), default=0)
    candidates = [release.label for release in releases[start:-1]]
    metric = next((name for name in (*_OVERALL, *latest.traits.deciding) if latest.value(name) is not None), None)
    if len(candidates) < 2 or metric is None:
        return None
    sign = -1 if latest.info(metric).better == "lower" else 1
    best = max(reversed(candidates), key=lambda label: sign * (reports[label].value(metric) or 0))
    if reports[best] is earlier[-1]:
        return None
    against = _against(reports[best], latest)
    return best if against["change"] == "worse" and not against["slight"] else None


def release_of(label: str, stored: Stored, before: ReportData | None) -> Release:
    report = stored.report
    return Release(
        label=label,
        file=stored.name,
        created=report.provenance.created,
        rows=report.rows,
        confidence=report.confidence,
        verdict=lead_of(report),
        metrics=report.metrics,
        findings=report.findings,
        gates=report.gates,
        **({} if before is None else _against(before, report)),
    )


_COLUMNS = 6


def _load(paths: Sequence[Path]) -> list[Stored]:
    """A report that is given twice, as its JSON and its PDF may be, counts once."""
    stored: dict[tuple[Path, str], Stored] = {}
    for path in paths:
        report = load_report(path, ReportData)
        if report.verdict is None:
            raise ReportError(f"{path} holds no verdict, so it was edited. Build it again from the predictions.")
        stored.setdefault((path.resolve().with_suffix(""), report.provenance.created), Stored(path, report))
    first, *others = stored.values()
    for other in others:
        if other.report.task != first.report.task:
            raise ReportError(
                f"{first.path} is {first.report.task} and {other.path} is {other.report.task}, so they have no "
                "timeline in common. Give the reports of one task."
            )
    return [first, *others]


def _columns(latest: ReportData) -> list[str]:
    """From its headline, leaving room for the metrics of the scores."""
    of_scores = [name for name in latest.headline if latest.info(name).family != "labels"]
    of_labels = [name for name in latest.headline if name not in of_scores][: max(_COLUMNS - len(of_scores), 3)]
    return [name for name in latest.headline if name in of_labels or name in of_scores][:_COLUMNS]


def history_of(paths: Sequence[Path], options: Options) -> History:
    ordered, ordered_by = _oldest_first(_load(paths))
    releases, before = [], None
    for label, stored in ordered.items():
        with blaming_stored(stored.path):
            releases.append(release_of(label, stored, before))
        before = stored.report
    assert before is not None
    behind = better_earlier_release({label: stored.report for label, stored in ordered.items()}, releases)
    releases[-1] = releases[-1].having(behind=behind)
    return History(
        title=options.title or "Model history",
        created=provenance.now(),
        version=__version__,
        paper=options.paper,
        task=before.task,
        positive=before.positive,
        confidence=before.confidence,
        ordered_by=ordered_by,
        columns=_columns(before),
        releases=releases,
        glossary={name: info for stored in ordered.values() for name, info in stored.report.glossary.items()},
    )


def write_history(paths: Sequence[Path], targets: Sequence[Path], options: Options) -> str:
    """Returns the summary for the terminal."""
    check_outputs(targets, paths)
    for target in targets:
        if target.suffix.lower() == ".xml":
            raise ReportError(
                f"Cannot write {target}: a history has no gates to write as JUnit. Choose another format."
            )
    renderer = Renderer(history_of(paths, options), options.templates)
    save_documents(renderer, targets)
    return renderer.summary()
