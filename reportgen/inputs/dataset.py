"""Reading in two passes: a survey that settles the classes, then blocks of Predictions."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.detect import detect
from reportgen.inputs.detect.roles import Roles, show_all
from reportgen.inputs.join import matching
from reportgen.inputs.join.truth_file import JoinedPart, join_truth
from reportgen.inputs.settle import checks
from reportgen.inputs.settle.rows import Rows, decode, screen
from reportgen.inputs.settle.scheme import Scheme, convert, settle
from reportgen.inputs.settle.survey import Survey, survey_block
from reportgen.inputs.table.labels import are_names, lookalikes
from reportgen.inputs.table.table import Part, Source, joined
from reportgen.limits import ROWS_AT_ONCE
from reportgen.options import ReadingOptions
from reportgen.predictions import Model, Predictions, RowNames, concatenate
from reportgen.report.records import Reading
from reportgen.workers import Workers, ahead

# Decoded rows are kept between the passes up to this size; a larger input is read twice.
_KEPT_BYTES = 512 * 2**20

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


def no_progress(stage: str, done: float) -> None:
    """For callers that show none."""


@dataclass
class Allowance:
    bytes_left: int


@dataclass
class PartReader:
    """Reads one part. It can be sent to a worker."""

    part: Part
    roles: Roles
    options: ReadingOptions
    allowance: Allowance
    prefix: str  # names the part where there are several
    progress: Progress = no_progress
    kept: deque[Rows] | None = field(default=None, repr=False)

    def _decoded(self, stage: str, last_time: bool) -> Iterator[Rows]:
        if self.kept is not None:
            kept, self.kept = self.kept, None if last_time else self.kept
            for index in range(len(kept)):
                rows = kept.popleft() if last_time else kept[index]
                yield rows
                self.progress(stage, rows.places.done)
            return
        keeping: deque[Rows] | None = None if last_time else deque()
        for block in ahead(self.part.blocks(self.roles.needed_names())):
            if len(block):
                rows = decode(block, self.roles, self.options)
                self.allowance.bytes_left -= rows.size
                keeping = keeping if self.allowance.bytes_left > 0 else None
                if keeping is not None:
                    keeping.append(rows)
                yield rows
                self.progress(stage, block.done)
        self.kept = keeping

    def survey(self, words_are_missing: bool) -> Survey:
        survey = Survey()
        for rows in self._decoded("Reading", last_time=False):
            survey.absorb(survey_block(rows, self.roles, words_are_missing), self.roles, self.part.name)
        return survey

    def predictions(self, scheme: Scheme, words_are_missing: bool) -> Iterator[tuple[Predictions, RowNames]]:
        for decoded in self._decoded("Counting", last_time=True):
            if len(rows := screen(decoded, self.roles, words_are_missing).rows):
                origin = rows.places.origin
                place = np.broadcast_to(np.uint8(0), len(rows))
                ids, index = rows.identifiers(self.roles.id), rows.identifiers(self.roles.index)
                shown = tuple(map(rows.texts, self.roles.shown))
                names = RowNames((self.prefix + origin.unit,), place, origin.numbers, ids, index, shown)
                yield convert(rows, self.roles, scheme, self.options), names


@dataclass(frozen=True)
class Dataset:
    name: str
    readers: list[PartReader]
    scheme: Scheme
    words_are_missing: bool
    reading: Reading
    rows: int

    def whole(self) -> Model:
        matching.check_size(self.rows, self.rows * len(self.scheme.classes.of_columns), self.name)
        parts = (reader.predictions(self.scheme, self.words_are_missing) for reader in self.readers)
        blocks, names = zip(*(pair for part in parts for pair in part), strict=True)
        ids, index = (
            None if getattr(names[0], kind) is None else joined([getattr(each, kind) for each in names])
            for kind in ("ids", "index")
        )
        all_names = RowNames(
            tuple(each.places[0] for each in names),
            np.repeat(np.arange(len(names), dtype=np.int32), [len(block) for block in blocks]),
            np.concatenate([each.numbers for each in names]),
            ids,
            index,
            tuple(map(joined, zip(*(each.shown for each in names), strict=True))),
        )
        return Model(self.scheme.problem, concatenate(blocks), all_names)


def open_dataset(
    source: Source,
    truth: Source | None,
    options: ReadingOptions,
    *,
    compared: bool = False,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Dataset:
    roles = detect(source, truth, options, compared)
    if workers and (truth or compared):
        raise ReportError(
            "--truth-file and a baseline's predictions need every row in one process, so they cannot be used "
            "with --scheduler. Drop it, or put the truth in the parts and compare with a JSON report."
        )
    join = join_truth(source, truth, roles, options) if truth else None
    parts: tuple[Part, ...] = (join,) if join else source.parts
    allowance = Allowance(0 if workers else _KEPT_BYTES)

    def share_of(index: int) -> Progress:
        return no_progress if workers else lambda stage, done: progress(stage, (index + done) / len(parts))

    readers = [
        PartReader(part, roles, options, allowance, f"{part.name}, " if len(parts) > 1 else "", share_of(index))
        for index, part in enumerate(parts)
    ]

    def survey_all(words_are_missing: bool) -> Survey:
        survey, each = Survey(), partial(PartReader.survey, words_are_missing=words_are_missing)
        for index, found in enumerate(workers.in_order(each, readers) if workers else map(each, readers), 1):
            survey.absorb(found, roles, source.name)
            progress("Reading", index / len(parts))
        return survey

    survey, words_are_missing = survey_all(True), True
    declared = (*options.classes, *(roles.score.names if roles.score else ()))
    if survey.met_missing_words and are_names([*survey.truth, *survey.predicted, *declared]):
        survey, words_are_missing = survey_all(False), False
    checks.check_rows(survey, roles, source.name, options)
    repeats = checks.repeated_ids(survey)
    checks.check_stacking(survey, roles, source.name, repeats)
    checks.check_labels(survey, roles, source.name, options)
    scheme = settle(survey, roles, source.name, options)
    notes = [note for table in (source, truth) if table for part in table.parts for note in part.notes]
    reading = _reading(survey, roles, scheme, join, list(dict.fromkeys(notes)), repeats)
    return Dataset(source.name, readers, scheme, words_are_missing, reading, survey.rows)


def _reading(
    survey: Survey, roles: Roles, scheme: Scheme, join: JoinedPart | None, notes: list[str], repeats: int
) -> Reading:
    problem, used = scheme.problem, roles.score if scheme.choice.use != "none" else None
    score_role = "predicted class's probability" if scheme.choice.use in ("top", "from-top") else "scores"
    fields = {"truth": roles.truth, "predicted": roles.predicted, score_role: used}
    columns = {role: show_all(found.columns) for role, found in fields.items() if found}
    singles = {"id": roles.id, "weight": roles.weight, "fold": roles.fold}
    columns |= {role: show_all((column,)) for role, column in singles.items() if column is not None}
    notes = [*notes, *roles.notes, *(join.notes if join else ()), *scheme.notes]
    if roles.id is not None and survey.rows > ROWS_AT_ONCE:
        notes.append(f"Ids were not checked for repeats, which is done up to {ROWS_AT_ONCE:,} rows.")
    unpredicted = join.unpredicted if join else 0
    dropped = {"no true label": survey.no_truth, "no prediction": survey.no_prediction + unpredicted}
    exclusive = problem.task != "multilabel" and problem.probabilities
    return Reading(
        layout=roles.layout.name,
        columns=columns,
        decisions=scheme.decisions,
        notes=notes,
        rows_read=survey.rows + survey.filtered + sum(dropped.values()),
        rows_filtered=survey.filtered,
        rows_dropped={reason: rows for reason, rows in dropped.items() if rows},
        lookalikes=lookalikes(scheme.classes.labels),
        repeated_ids=repeats + (join.repeated if join else 0),
        rows_not_summing_to_one=survey.not_summing_to_one if exclusive else 0,
        score_range=survey.score_range if used else None,
        probabilities=problem.probabilities,
        shown_columns=[column.name for column in roles.shown],
    )
