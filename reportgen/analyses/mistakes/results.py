"""What is kept of each block's mistakes, which adds, and the sample that a report makes of it."""

import hashlib
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.analyses.mistakes import Figure, ListedRow, Mistake, MistakeKind, MistakeSample
from reportgen.analyses.mistakes.shortlist import Shortlist, draws, shortlist
from reportgen.analyses.outcomes import (
    NO_ANSWER,
    Changed,
    changed_by,
    confidence,
    first_copies,
    is_right,
    label_doubt,
    predicted_score,
)
from reportgen.analyses.study import Study
from reportgen.hashing import first_draw
from reportgen.report.report import ReportData
from reportgen.rows import Array, Problem, RowNames, Rows
from reportgen.stats.arithmetic import either
from reportgen.wording import shorten, significant

ROOM = 600  # rows in the sample
MOST_OF_A_KIND = 200
LEADING = 50
SUREST = 10
CELL_CHARACTERS = 500
_CLASSES_BY_CELL = 20  # with more, a kind is a true class, or the blocks would keep rows for a million cells


def _labels(problem: Problem) -> list[str]:
    """What a mistake's codes stand for."""
    if problem.task == "multilabel":
        return [name for label in problem.classes for name in (f"not {label}", label)]
    return [*problem.classes, NO_ANSWER] if problem.classes else ["too low", "too high"]


def _figure(problem: Problem) -> Figure | None:
    if problem.task == "regression":
        return "error"
    if problem.task == "graded":
        return None if problem.pass_or_fail else "grade"
    if problem.scores == "none":
        return None
    return "confidence" if problem.probabilities else "score"


@dataclass(frozen=True)
class _Mistakes:
    """All those of one block. NaN stands for a figure that does not apply."""

    rows: Array  # places in the block
    truth: Array  # codes for `_labels`
    predicted: Array
    side: Array  # 0 for a miss and 1 for a false alarm; 0 where there is no such difference
    score: Array  # as the statistics have it
    figure: Array
    badness: Array
    doubt: Array

    def where(self, chosen: Array) -> "_Mistakes":
        return _Mistakes(**{name: values[chosen] for name, values in vars(self).items()})


def _wrong_classes(block: Rows, places: Array, problem: Problem) -> _Mistakes:
    rows = block.take(places)
    assert rows.predicted is not None
    pick: Any = slice(None)
    truth, predicted = rows.truth.astype(int), rows.predicted.astype(int)
    side = 1 - truth if problem.task != "multiclass" else np.zeros_like(truth)
    if problem.task == "multilabel":
        among, labels = np.nonzero((truth != predicted).T)
        pick, places = (labels, among), places[among]
        truth, predicted = 2 * labels + truth[pick], 2 * labels + predicted[pick]
    side, unknown = side[pick], np.full(len(places), np.nan)
    if rows.scores is None:
        score = badness = unknown
    elif problem.task == "multiclass":
        score = badness = predicted_score(rows, problem)
    else:
        score = rows.scores[pick] if problem.task == "multilabel" else rows.scores[0]
        badness = np.where(side, 1, -1) * (score - (problem.threshold or 0))
    if problem.abstains:
        score, badness = (np.where(predicted == problem.no_answer, np.nan, each) for each in (score, badness))
    figure = problem.in_users_units(score)
    if (sureness := confidence(rows, problem)) is not None:
        figure = badness = sureness[pick]
    doubt = label_doubt(rows, problem)
    return _Mistakes(places, truth, predicted, side, score, figure, badness, unknown if doubt is None else doubt[pick])


def _wrong_numbers(block: Rows, places: Array, problem: Problem) -> _Mistakes:
    assert block.predicted is not None
    error = block.predicted[places] - block.truth[places]
    side, unknown = (error > 0).astype(int), np.full(len(places), np.nan)
    figure = block.predicted[places] if problem.task == "graded" else error
    return _Mistakes(places, side, side, side, unknown, figure, np.abs(error), unknown)


def _mistakes(block: Rows, chosen: Array, problem: Problem) -> _Mistakes:
    return (_wrong_classes if problem.classes else _wrong_numbers)(block, np.flatnonzero(chosen), problem)


def _described(found: _Mistakes, block: Rows, names: RowNames, problem: Problem, places: Array) -> pa.Table:
    found = found.where(places)
    names = names.take(found.rows)
    parts = np.array([zlib.crc32(place.encode(errors="replace")) for place in names.places], np.uint64)
    lines = parts[names.place] << np.uint64(32) ^ names.numbers.astype(np.uint64)
    columns = {name: getattr(found, name) for name in ("truth", "predicted", "score", "figure", "badness", "doubt")}
    if not problem.classes:
        assert block.predicted is not None
        columns |= {"truth": block.truth[found.rows], "predicted": block.predicted[found.rows]}
    columns |= {"identity": first_draw(lines) + found.truth.astype(np.uint64), "row": names.all_names()}
    for index, column in enumerate(names.columns_of("show").values()):
        columns[f"cell {index}"] = column.cast(pa.string()).fill_null("")
    if (paths := names.column("image")) is not None:
        columns["path"] = pc.utf8_trim_whitespace(paths.cast(pa.string())).fill_null("")
    return pa.table(columns)


def _fair(found: _Mistakes, kinds: Array, block: Rows, names: RowNames, problem: Problem) -> Shortlist:
    keys = draws(names, found.rows, by_id=not problem.counted)
    if problem.task == "multilabel":
        keys = first_draw(keys + found.truth.astype(np.uint64))
    return shortlist(kinds, keys, partial(_described, found, block, names, problem), MOST_OF_A_KIND, ROOM)


@dataclass(frozen=True)
class _Counts:
    cells: Array  # the true code times the number of labels, plus the predicted one
    rows: Array

    def __add__(self, other: "_Counts") -> "_Counts":
        cells, places = np.unique(np.concatenate([self.cells, other.cells]), return_inverse=True)
        return _Counts(cells, np.bincount(places, np.concatenate([self.rows, other.rows])).astype(int))


@dataclass(frozen=True)
class MistakeTally:
    counts: _Counts
    leading: Shortlist
    fair: Shortlist | None  # a regression has only its largest errors
    surest: Shortlist | None

    def __add__(self, other: "MistakeTally") -> "MistakeTally":
        return MistakeTally(**{name: either(own, getattr(other, name)) for name, own in vars(self).items()})


def tally_mistakes(block: Rows, names: RowNames, problem: Problem) -> MistakeTally | None:
    if block.predicted is None:
        return None
    wrong = ~is_right(block)
    if block.weights is not None:
        wrong &= block.weights > 0
    if not wrong.any():
        return None
    found, size = _mistakes(block, wrong, problem), len(_labels(problem))
    counts = _Counts(*np.unique(found.truth * size + found.predicted, return_counts=True))
    if problem.counted:
        found = found.where(first_copies(names)[found.rows])
    kinds = found.truth if len(problem.classes) > _CLASSES_BY_CELL else found.truth * size + found.predicted

    def highest(values: Array, room: int) -> Shortlist:
        """Misses and false alarms have half of the room each, so that both are seen."""
        known = np.flatnonzero(~np.isnan(values))

        def describe(places: Array) -> pa.Table:
            return _described(found, block, names, problem, known[places])

        most = room if problem.task == "multiclass" else room // 2
        return shortlist(found.side[known], -values[known], describe, most, room)

    has_doubts = problem.probabilities and problem.scores == "class"
    leading = np.where(found.doubt > 0, found.doubt, np.nan) if has_doubts else found.badness
    if problem.task == "regression":
        return MistakeTally(counts, highest(leading, LEADING), fair=None, surest=None)
    surest = found.score if problem.task == "multiclass" else np.where(found.side, found.score, -found.score)
    return MistakeTally(
        counts, highest(leading, LEADING), _fair(found, kinds, block, names, problem), highest(surest, SUREST)
    )


def _broken(changed: Changed) -> Shortlist | None:
    """Each row as the first run that gets it wrong has it."""
    kept = None
    for cut in changed.runs[0].cuts():
        left = changed.change[cut] < 0
        for run in changed.runs:
            block, names = run.rows.view(cut), run.names.view(cut)
            chosen = left & ~is_right(block)
            left &= ~chosen
            if run.problem.counted:
                chosen &= first_copies(names)
            if chosen.any():
                found = _mistakes(block, chosen, run.problem)
                found = found.where(np.lexsort((-found.badness, found.rows)))
                found = found.where(np.unique(found.rows, return_index=True)[1])  # a row's worst label
                kept = either(kept, _fair(found, np.zeros(len(found.rows), int), block, names, run.problem))
    return kept


def picture_key(path: str) -> str:
    """A path may name a user, so the report holds this in its place."""
    return hashlib.sha256(path.encode()).hexdigest()[:12]


def _cells(entry: dict[str, Any]) -> list[str]:
    return [cell for name, cell in entry.items() if name.startswith("cell ")]


def _known(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _listed(table: pa.Table, by: str, problem: Problem) -> list[ListedRow]:
    labels = _labels(problem)

    def spelt(entry: dict[str, Any], column: str) -> str:
        if problem.classes:
            return labels[entry[column]]
        if problem.task != "regression":
            return ""
        # Enough digits to show the error, however small it is beside the number.
        times_the_error = np.clip(abs(entry[column] / (entry["figure"] or 1)), 1, 1e12)
        return significant(entry[column], max(6, 3 + int(np.log10(times_the_error))))

    return [
        ListedRow(
            row=shorten(entry["row"], CELL_CHARACTERS),
            truth=spelt(entry, "truth"),
            predicted=spelt(entry, "predicted"),
            figure=_known(entry["figure"]),
            label_doubt=_known(entry["doubt"]),
            cells=[shorten(cell, CELL_CHARACTERS) for cell in _cells(entry)],
            picture=picture_key(entry["path"]) if "path" in entry else None,
        )
        for entry in table.take(np.argsort(-np.asarray(table[by]), kind="stable")).to_pylist()
    ]


def _surest(table: pa.Table, problem: Problem) -> list[Mistake]:
    labels = _labels(problem)
    return [
        Mistake(
            row=entry["row"],
            truth=labels[entry["truth"]],
            predicted=labels[entry["predicted"]],
            score=problem.in_users_units(entry["score"]),
            cells=_cells(entry),
        )
        for entry in table.to_pylist()
    ]


def _within_room(fair: pa.Table, counts: _Counts, problem: Problem) -> pa.Table:
    """Where even a few rows of every kind are too many, the commonest kinds are kept."""
    if len(fair) <= ROOM:
        return fair
    kinds = np.asarray(fair["kind"])
    by_class = len(problem.classes) > _CLASSES_BY_CELL
    totals = np.bincount(counts.cells // len(_labels(problem)) if by_class else counts.cells, counts.rows)
    order = np.argsort(-totals[kinds], kind="stable")
    inside = order[:ROOM]
    return fair.take(np.sort(inside[kinds[inside] != kinds[order[ROOM]]]))


def _kinds(fair: pa.Table, counts: _Counts, problem: Problem) -> list[MistakeKind]:
    labels = _labels(problem)
    size, truth, predicted = len(labels), np.asarray(fair["truth"]), np.asarray(fair["predicted"])
    cells = np.unique(truth * size + predicted)
    totals: Counter[tuple[str | None, str | None]] = Counter()
    for cell, rows in zip(cells, counts.rows[np.searchsorted(counts.cells, cells)], strict=True):
        totals[labels[cell // size], labels[cell % size]] = rows
    if problem.task == "multiclass":
        missed, called = (np.bincount(codes, counts.rows) for codes in np.divmod(counts.cells, size))
        totals.update({(labels[code], None): missed[code] for code in np.unique(truth)})
        totals.update({(None, labels[code]): called[code] for code in np.unique(predicted)})
    return [MistakeKind(truth=pair[0], predicted=pair[1], rows=int(rows)) for pair, rows in totals.most_common()]


def with_mistakes(report: ReportData, kept: MistakeTally | None, study: Study) -> ReportData:
    """`kept` is of the typical run."""
    problem = study.problem
    shown = [key.name for key in problem.columns if key.option == "show"]
    report = report.having(reading=report.reading.having(shown_columns=shown))
    if kept is None:
        return report
    tables = {} if problem.task == "graded" else {"leading": kept.leading.table}
    if kept.fair:
        tables["rows"] = kept.fair.table
    sample = MistakeSample(wrong=int(kept.counts.rows.sum()), figure=_figure(problem))
    if problem.classes:
        tables["rows"] = _within_room(tables["rows"], kept.counts, problem)
        sample = sample.having(kinds=_kinds(tables["rows"], kept.counts, problem))
    if (changed := changed_by(study)) and (broken := _broken(changed)):
        tables["broken"] = broken.table
    by_doubt = not np.isnan(np.asarray(kept.leading.table["doubt"])).all()
    for name, table in tables.items():
        order = "doubt" if name == "leading" and by_doubt else "badness"
        sample = sample.having(**{name: _listed(table, order, problem)})
    report = report.having(mistakes=_surest(kept.surest.table, problem) if kept.surest else [], mistake_sample=sample)
    if not study.options.image:
        return report
    from reportgen.analyses.mistakes.pictures import pictures_of

    paths = {picture_key(path): path for table in tables.values() for path in table["path"].to_pylist()}
    pictures = study.opened.pictures or pictures_of(paths, study.opened.folder)
    notes = [*report.reading.notes, *filter(None, [pictures.note])]
    return report.having(pictures=pictures, reading=report.reading.having(notes=notes))
