"""Were two reports made on the same test data? A stored one has no rows to show it, so its figures must."""

import math
from collections.abc import Iterator, Sequence

from reportgen.options import split_class_name
from reportgen.read.table.labels import label_key, match_keys
from reportgen.records import ClassResult
from reportgen.report.report import ReportData
from reportgen.wording import count, quote

_SAVED_DIGITS = 1e-4  # two releases may round the same truth differently


def digest_of(report: ReportData, role: str) -> str | None:
    return next((file.sha256 for file in report.provenance.inputs if file.role == role), None)


def _file_labels(report: ReportData) -> list[str]:
    """The classes as the file spelt them, whatever --class-name called them."""
    renamed = {name: label for label, name in map(split_class_name, report.provenance.options.get("class_name", ()))}
    return [label_key(renamed.get(result.label, result.label)) for result in report.classes]


def _class_pairs(before: ReportData, now: ReportData) -> Sequence[tuple[ClassResult | None, ClassResult | None]]:
    """Each class in both reports, or in the one that has it."""
    if now.task == "binary":
        return list(zip(before.classes, now.classes, strict=True))[::-1]
    earlier = dict(zip(_file_labels(before), before.classes, strict=True))
    matches = match_keys(_file_labels(now), earlier)
    pairs: list[tuple[ClassResult | None, ClassResult | None]] = [
        (earlier.pop(matches[key], None) if key in matches else None, result)
        for key, result in zip(_file_labels(now), now.classes, strict=True)
    ]
    return pairs + [(result, None) for result in earlier.values()]


def has_same_positive(before: ReportData, now: ReportData) -> bool:
    if now.task != "binary":
        return True
    spellings = [{_file_labels(report)[1], label_key(report.positive or "")} for report in (before, now)]
    return bool(match_keys(*spellings))


def _in_classes(before: ReportData, now: ReportData) -> Iterator[str]:
    for earlier, later in _class_pairs(before, now):
        rows = [result.rows if result else 0 for result in (earlier, later)]
        label = next(result.label for result in (later, earlier) if result)
        if rows[0] != rows[1]:
            yield f"the rows of {quote(label)} went from {count(rows[0])} to {count(rows[1])}"
        elif earlier and later and not math.isclose(earlier.support, later.support, rel_tol=1e-6):
            yield "the weights differ"


def _in_groups(before: ReportData, now: ReportData) -> Iterator[str]:
    """A group's size can show a new split that kept the classes' sizes. Bins may have moved, so labels must match."""
    earlier = {group.label: group.rows for group in before.slices}
    for by in dict.fromkeys(group.by for group in now.slices):
        groups = [group for group in now.slices if group.by == by]
        if {group.label for group in groups} != {group.label for group in before.slices if group.by == by}:
            continue
        for group in groups:
            if earlier[group.label] != group.rows:
                yield f"the rows of {quote(group.label)} went from {count(earlier[group.label])} to {count(group.rows)}"


def _differ(first: object, second: object) -> bool:
    """Where both reports say."""
    return first is not None and second is not None and first != second


def _has_other_amounts(before: ReportData, now: ReportData) -> bool:
    """A constant's error depends on the truth alone."""
    if now.task != "regression":
        return False
    then, today = (report.metrics["rmse"].trivial or 0 for report in (before, now))
    return not math.isclose(then, today, rel_tol=_SAVED_DIGITS)


def data_changes(before: ReportData, now: ReportData) -> list[str]:
    """What shows that the test data changed, as parts of a sentence."""
    if not has_same_positive(before, now):
        return [f"the positive class went from {quote(before.positive or '')} to {quote(now.positive or '')}"]
    changes = [f"the rows went from {count(before.rows)} to {count(now.rows)}"] if before.rows != now.rows else []
    changes += list(dict.fromkeys(_in_classes(before, now)))[:1]
    changes = changes or list(_in_groups(before, now))[:1]
    if changes:
        return changes
    if _differ(before.reading.ids_digest, now.reading.ids_digest):
        return ["the rows have other ids"]
    if _has_other_amounts(before, now):
        return ["the true values differ"]
    if before.periods and now.periods and _volumes(before) != _volumes(now):
        return ["the rows have other dates"]
    if before.reading.columns.get("cluster") == now.reading.columns.get("cluster") and before.clusters != now.clusters:
        return [f"the clusters went from {count(before.clusters or 0)} to {count(now.clusters or 0)}"]
    if _differ(digest_of(before, "truth"), digest_of(now, "truth")):
        return ["the truth file differs"]
    for field, words in (("evaluation_data", "other evaluation data"), ("data_period", "another period")):
        if _differ(getattr(before.card, field), getattr(now.card, field)):
            return [f"the model card names {words}"]
    return []


def _volumes(report: ReportData) -> dict[str, int]:
    return {period.label: period.rows - period.unlabelled for period in report.periods}


def shows_same_rows(before: ReportData, now: ReportData) -> bool:
    """Given that nothing shows a change."""
    filters = [report.provenance.options.get("where") or [] for report in (before, now)]
    same_file = any(
        digest_of(now, role) is not None and digest_of(now, role) == digest_of(before, role)
        for role in ("truth", "predictions")
    )
    same_ids = now.reading.ids_digest is not None and now.reading.ids_digest == before.reading.ids_digest
    return same_ids or (same_file and filters[0] == filters[1])
