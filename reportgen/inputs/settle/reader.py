"""The passes over a table's parts."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from reportgen import limits
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.settle.abstentions import Resemblance
from reportgen.inputs.settle.conversion import convert
from reportgen.inputs.settle.rows import Rows, decode
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.settle.screening import Screen, Screened, screen_rows
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.settle.surveying import survey_block
from reportgen.inputs.table.table import Part
from reportgen.options import ReadingOptions
from reportgen.predictions import Predictions, RowNames
from reportgen.workers import Workers, ahead

# Decoded rows are kept between the passes up to this size; a larger input is read again for each.
_KEPT_BYTES = 512 * 2**20

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done
Found = TypeVar("Found")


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

    def _read(self, keep: bool) -> Iterator[Rows]:
        kept: deque[Rows] = deque()
        for block in ahead(self.part.blocks(self.roles.needed_names())):
            if not len(block):
                continue
            rows = decode(block, self.roles, self.options)
            self.allowance.bytes_left -= rows.size
            keep = keep and self.allowance.bytes_left > 0
            if keep:
                kept.append(rows)
            else:
                kept.clear()
            yield rows
        self.kept = kept if keep else None

    def _released(self, kept: deque[Rows]) -> Iterator[Rows]:
        """Each block's memory is freed as soon as it has been used."""
        self.kept = None
        while kept:
            yield kept.popleft()

    def decoded(self, stage: str = "Reading", last_time: bool = False) -> Iterator[Rows]:
        if self.kept is None:
            blocks = self._read(keep=not last_time)
        elif last_time:
            blocks = self._released(self.kept)
        else:
            blocks = iter(self.kept)
        for rows in blocks:
            yield rows
            self.progress(stage, rows.places.done)

    def survey(self, screen: Screen) -> Survey:
        survey = Survey()
        for rows in self.decoded():
            for found in survey_block(rows, self.roles, screen):
                survey.absorb(found, self.roles, self.part.name)
        return survey

    def true_labels(self) -> set[str]:
        found: set[str] = set()
        for rows in self.decoded():
            found.update(rows.truth.spellings)
            if len(found) > limits.CLASSES:
                break  # the survey refuses it
        return found

    def answers_like(self, classes: Resemblance) -> set[str]:
        return {
            answer for rows in self.decoded() if rows.predicted for answer in classes.among(rows.predicted.spellings)
        }

    def names(self, rows: Rows) -> RowNames:
        origin = rows.places.origin
        return RowNames(
            places=(self.prefix + origin.unit,),
            place=np.broadcast_to(np.uint8(0), len(rows)),
            numbers=origin.numbers,
            ids=rows.identifiers(self.roles.id),
            index=rows.identifiers(self.roles.index),
            shown=tuple(map(rows.texts, self.roles.shown)),
        )

    def screened(self, screen: Screen) -> Iterator[Screened]:
        for decoded in self.decoded("Counting", last_time=True):
            yield screen_rows(decoded, self.roles, screen)

    def predictions(self, scheme: Scheme) -> Iterator[tuple[Predictions, RowNames]]:
        """Of the labelled rows."""
        for screened in self.screened(scheme.screen):
            if len(screened.rows):
                yield convert(screened, self.roles, scheme), self.names(screened.rows)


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

    def survey(self, screen: Screen) -> Survey:
        survey = Survey()
        for found in self.each_part(partial(PartReader.survey, screen=screen)):
            survey.absorb(found, self.roles, self.name)
        return survey


def table_reader(
    name: str, parts: Sequence[Part], roles: Roles, options: ReadingOptions, workers: Workers | None, progress: Progress
) -> TableReader:
    allowance = Allowance(0 if workers else _KEPT_BYTES)

    def reader(index: int, part: Part) -> PartReader:
        def own_share(stage: str, done: float) -> None:
            progress(stage, (index + done) / len(parts))

        prefix = f"{part.name}, " if len(parts) > 1 else ""
        return PartReader(part, roles, options, allowance, prefix, no_progress if workers else own_share)

    return TableReader(name, roles, [reader(index, part) for index, part in enumerate(parts)], workers, progress)
