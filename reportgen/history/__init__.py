"""Stored reports as a timeline of releases."""

from collections.abc import Sequence
from pathlib import Path

from reportgen.api import check_outputs
from reportgen.errors import ReportError
from reportgen.history.naming import Stored, in_order
from reportgen.history.releases import better_earlier_release, release_of
from reportgen.options import Options
from reportgen.provenance import now
from reportgen.render.formats import Renderer, save_documents
from reportgen.report.history import History
from reportgen.report.records import ReportData
from reportgen.report.stored import blaming_stored, load_report
from reportgen.version import __version__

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
    ordered, ordered_by = in_order(_load(paths))
    releases, before = [], None
    for label, stored in ordered.items():
        with blaming_stored(stored.path):
            releases.append(release_of(label, stored, before))
        before = stored.report
    assert before is not None
    behind = better_earlier_release({label: stored.report for label, stored in ordered.items()}, releases)
    releases[-1] = releases[-1].model_copy(update={"behind": behind})
    return History(
        title=options.title or "Model history",
        created=now(),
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
