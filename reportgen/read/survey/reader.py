"""The passes over a table's parts. It is surveyed as if it were the usual kind, and again if it is not."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.columns import DESCRIPTIVE, ColumnKey
from reportgen.options import ReadingOptions
from reportgen.read.roles import Roles
from reportgen.read.survey import abstentions
from reportgen.read.survey.abstentions import Abstentions, ClassLookalikes
from reportgen.read.survey.classes import declared_classes, renaming_of
from reportgen.read.survey.codebook import Codebook, convert
from reportgen.read.survey.counted_rows import expanded
from reportgen.read.survey.logits import Link, are_logits, logit_notes
from reportgen.read.survey.raw_rows import (
    IGNORED,
    CellMeanings,
    RawRows,
    UsableRows,
    decode,
    usable_rows,
)
from reportgen.read.survey.survey import Survey, survey_block
from reportgen.read.table import cells
from reportgen.read.table.blocks import Column, Part, joined
from reportgen.read.table.labels import MISSING_WORDS, are_names, label_key, tidy
from reportgen.rows import Predictions, Problem, RowNames, Rows, concatenate
from reportgen.workers import Workers, ahead

# Decoded rows are kept between the passes up to this size; a larger input is read again for each.
_KEPT_BYTES = 512 * 2**20

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done
Found = TypeVar("Found")


def no_progress(stage: str, done: float) -> None:
    """For callers that show none."""


@dataclass
class MemoryBudget:
    bytes_left: int


@dataclass
class PartReader:
    """Reads one part. It can be sent to a worker."""

    part: Part
    roles: Roles
    options: ReadingOptions
    budget: MemoryBudget
    prefix: str  # names the part where there are several
    progress: Progress = no_progress
    kept: deque[RawRows] | None = field(default=None, repr=False)

    def _read(self, keep: bool) -> Iterator[RawRows]:
        kept: deque[RawRows] = deque()
        for block in ahead(self.part.blocks(self.roles.needed_names())):
            if not len(block):
                continue
            rows = decode(block, self.roles, self.options)
            self.budget.bytes_left -= rows.size
            keep = keep and self.budget.bytes_left > 0
            if keep:
                kept.append(rows)
            else:
                kept.clear()
            yield rows
        self.kept = kept if keep else None

    def _released(self, kept: deque[RawRows]) -> Iterator[RawRows]:
        """Each block's memory is freed as soon as it has been used."""
        self.kept = None
        while kept:
            yield kept.popleft()
        pa.default_memory_pool().release_unused()  # or it is of no use to NumPy

    def decoded(self, stage: str = "Reading", last_time: bool = False) -> Iterator[RawRows]:
        if self.kept is None:
            blocks = self._read(keep=not last_time)
        elif last_time:
            blocks = self._released(self.kept)
        else:
            blocks = iter(self.kept)
        for rows in expanded(blocks, self.roles.count) if self.roles.count else blocks:
            yield rows
            self.progress(stage, rows.places.done)

    def survey(self, meanings: CellMeanings) -> Survey:
        survey = Survey()
        for rows in self.decoded():
            for found in survey_block(rows, self.roles, meanings):
                survey.absorb(found, self.roles, self.part.name)
        return survey

    def true_labels(self) -> set[str]:
        found: set[str] = set()
        for rows in self.decoded():
            found.update(rows.truth.spellings)
            if len(found) > limits.CLASSES:
                break  # the survey refuses it
        return found

    def answers_like(self, classes: ClassLookalikes) -> set[str]:
        return {
            answer for rows in self.decoded() if rows.predicted for answer in classes.among(rows.predicted.spellings)
        }

    def names(self, rows: RawRows) -> RowNames:
        origin = rows.places.origin
        return RowNames(
            places=(self.prefix + origin.unit,),
            place=np.broadcast_to(np.uint8(0), len(rows)),
            numbers=origin.numbers,
            ids=rows.ids(self.roles.id),
            index=rows.ids(self.roles.index),
            ids_are_named=self.roles.id_is_named,
            columns={each.key: rows.carried[each.carried] for each in self.roles.requested_as(*DESCRIPTIVE)},
        )

    def usable(self, meanings: CellMeanings) -> Iterator[UsableRows]:
        for decoded in self.decoded("Counting", last_time=True):
            yield usable_rows(decoded, self.roles, meanings)

    def predictions(self, codebook: Codebook) -> Iterator[tuple[Rows, RowNames]]:
        """Of the labelled rows."""
        for usable in self.usable(codebook.meanings):
            if len(usable.rows):
                yield convert(usable, self.roles, codebook), self.names(usable.rows)


@dataclass(frozen=True)
class TableReader:
    """Reads every part, here or on workers."""

    name: str
    roles: Roles
    parts: list[PartReader]
    workers: Workers | None
    progress: Progress

    def each_part(self, job: Callable[[PartReader], Found]) -> Iterator[Found]:
        results = self.workers.in_order(job, self.parts) if self.workers else map(job, self.parts)
        for done, found in enumerate(results, 1):
            yield found
            self.progress("Reading", done / len(self.parts))

    def survey(self, meanings: CellMeanings) -> Survey:
        survey = Survey()
        for found in self.each_part(partial(PartReader.survey, meanings=meanings)):
            survey.absorb(found, self.roles, self.name)
        return survey


def table_reader(
    name: str, parts: Sequence[Part], roles: Roles, options: ReadingOptions, workers: Workers | None, progress: Progress
) -> TableReader:
    budget = MemoryBudget(0 if workers else _KEPT_BYTES)

    def reader(index: int, part: Part) -> PartReader:
        def own_share(stage: str, done: float) -> None:
            progress(stage, (index + done) / len(parts))

        prefix = f"{part.name}, " if len(parts) > 1 else ""
        return PartReader(part, roles, options, budget, prefix, no_progress if workers else own_share)

    return TableReader(name, roles, [reader(index, part) for index, part in enumerate(parts)], workers, progress)


def _answers(reader: TableReader, options: ReadingOptions) -> frozenset[str]:
    """The predicted spellings that are classes. Finding them first keeps free text out of the survey's memory."""
    labels = set(declared_classes(reader.roles, options)).union(*reader.each_part(PartReader.true_labels))
    no_labels = {""} if are_names(labels) else {"", *MISSING_WORDS}
    classes = [label for label in labels if tidy(label).casefold() not in no_labels]
    classes += renaming_of(options).spellings
    found = reader.each_part(partial(PartReader.answers_like, classes=ClassLookalikes(classes)))
    return abstentions.spellings_of_classes(set().union(*found), classes)


def _abstentions(reader: TableReader, options: ReadingOptions) -> Abstentions | None:
    if not options.abstain or reader.roles.are_numbers:
        return None
    predicted = reader.roles.predicted
    if predicted and predicted.form != "single":
        raise abstentions.for_multilabel(reader.name)
    answers = _answers(reader, options) if predicted and abstentions.UNKNOWN in options.abstain else None
    return abstentions.abstentions_of(options, predicted is not None, answers)


def _ignored_is_a_class(survey: Survey, labels: list[str]) -> bool:
    keys = set(map(label_key, labels))
    ends_a_scale = "100" in keys and "99" not in keys
    return survey.predicts_ignored or IGNORED in keys or ends_a_scale or len(keys) < 2


def _with_missing_labels(meanings: CellMeanings, survey: Survey, roles: Roles, options: ReadingOptions) -> CellMeanings:
    labels = [*survey.truth, *survey.predicted, *declared_classes(roles, options)]
    new_names = {label_key(name) for _, name in options.class_names()}
    has_names = are_names(label for label in labels if label_key(label) not in new_names)
    # A model that always answers NA leaves no row to show that the classes are names.
    if survey.met_missing_words and (has_names or (survey.met_true_names and not survey.rows)):
        meanings = replace(meanings, words_are_missing=False)
    if survey.ignored and _ignored_is_a_class(survey, labels):
        meanings = replace(meanings, drops_ignored=False)
    return meanings


def _with_original_labels(meanings: CellMeanings, survey: Survey, source: str, options: ReadingOptions) -> CellMeanings:
    renaming = renaming_of(options)
    return replace(
        meanings,
        true_originals=renaming.originals(survey.truth, source),
        predicted_originals=renaming.originals(survey.predicted, source),
    )


def _link(survey: Survey, roles: Roles, options: ReadingOptions) -> Link | None:
    if roles.score is None or not are_logits(roles.score, survey.scores.within_0_and_1, options):
        return None
    classes_compete = len(roles.score.names) > 1 and not survey.not_one_label
    return "softmax" if classes_compete else "logistic"


@dataclass(frozen=True)
class Surveyed:
    survey: Survey
    meanings: CellMeanings
    notes: list[str]


def survey_table(reader: TableReader, options: ReadingOptions) -> Surveyed:
    roles = reader.roles
    usual = CellMeanings(abstentions=_abstentions(reader, options))
    survey = reader.survey(usual)
    of_rows = _with_missing_labels(usual, survey, roles, options)
    if of_rows != usual:
        survey = reader.survey(of_rows)
    link = _link(survey, roles, options)
    notes = logit_notes(roles.score, link, survey.scores.range, options) if roles.score else []
    meanings = _with_original_labels(replace(of_rows, logits=link), survey, reader.name, options)
    if meanings != of_rows:
        survey = reader.survey(meanings)
    if survey.ignored:
        notes.append(
            f"The true label {IGNORED} is PyTorch's mark for a row to ignore. If it is a class, give --classes."
        )
    return Surveyed(survey, meanings, notes)


def _joined_cells(blocks: Sequence[Column]) -> Column:
    if not pa.types.is_dictionary(blocks[0].type):
        return joined(blocks)
    # Each block has a dictionary of its own, and Arrow unifies none that holds a null.
    places, values = cells.distinct(joined([cells.as_text(block.dictionary) for block in blocks]))
    starts = np.cumsum([0, *(len(block.dictionary) for block in blocks[:-1])])
    codes = [places[start:][np.asarray(block.indices)] for block, start in zip(blocks, starts, strict=True)]
    return pa.DictionaryArray.from_arrays(np.concatenate(codes), values, safe=False)


def _all_names(blocks: Sequence[RowNames]) -> RowNames:
    first = blocks[0]
    places = {place: index for index, place in enumerate(dict.fromkeys(names.places[0] for names in blocks))}
    of_blocks = np.array([places[names.places[0]] for names in blocks], np.min_scalar_type(len(places)))
    return RowNames(
        places=tuple(places),
        place=np.repeat(of_blocks, [len(names.numbers) for names in blocks]),
        numbers=np.concatenate([names.numbers for names in blocks]),
        ids=None if first.ids is None else joined([names.ids for names in blocks]),
        index=None if first.index is None else joined([names.index for names in blocks]),
        ids_are_named=first.ids_are_named,
    )


@dataclass
class _Gathered:
    blocks: list[Rows] = field(default_factory=list)
    names: list[RowNames] = field(default_factory=list)
    columns: dict[ColumnKey, list[Column]] = field(default_factory=dict)

    def add(self, usable: UsableRows, reader: PartReader, codebook: Codebook) -> None:
        self.blocks.append(convert(usable, reader.roles, codebook))
        names = reader.names(usable.rows)
        self.names.append(replace(names, columns={}))
        for key, column in names.columns.items():
            self.columns.setdefault(key, []).append(column)

    def model(self, problem: Problem) -> Predictions:
        # One by one, so that each column's blocks are freed before the next is copied.
        columns = {key: _joined_cells(self.columns.pop(key)) for key in list(self.columns)}
        rows = concatenate(self.blocks)
        self.blocks.clear()
        return Predictions(problem, rows, replace(_all_names(self.names), columns=columns))


def gather(readers: Sequence[PartReader], codebook: Codebook) -> tuple[Predictions, Predictions | None]:
    """The labelled rows, and any others that are kept."""
    labelled, unlabelled = _Gathered(), _Gathered()
    for reader in readers:
        for usable in reader.usable(codebook.meanings):
            labelled.add(usable, reader, codebook)
            if usable.unlabelled:
                unlabelled.add(usable.unlabelled, reader, codebook)
    model = labelled.model(codebook.problem)
    if not unlabelled.blocks:
        return model, None
    others = unlabelled.model(codebook.problem)
    others.rows.truth.fill(0)
    return model, others
