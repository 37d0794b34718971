"""Reading in two passes: a survey that settles the classes, then blocks of Predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.detect import detect
from reportgen.inputs.detect.roles import Roles, show_all
from reportgen.inputs.join import matching
from reportgen.inputs.join.truth_file import JoinedPart, join_truth
from reportgen.inputs.settle import checks
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.reader import PartReader, Progress, TableReader, no_progress, table_reader
from reportgen.inputs.settle.scheme import Scheme, settle
from reportgen.inputs.settle.screening import Screen
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.labels import are_names, lookalikes
from reportgen.inputs.table.table import Source, joined
from reportgen.limits import ROWS_AT_ONCE
from reportgen.options import ReadingOptions
from reportgen.predictions import Model, RowNames, concatenate
from reportgen.report.records import Reading
from reportgen.workers import Workers

__all__ = ["Dataset", "PartReader", "Progress", "no_progress", "open_dataset"]


@dataclass(frozen=True)
class Dataset:
    name: str
    readers: list[PartReader]
    scheme: Scheme
    reading: Reading
    rows: int

    def whole(self) -> Model:
        matching.check_size(self.rows, self.rows * len(self.scheme.classes.of_columns), self.name)
        pairs = (pair for reader in self.readers for pair in reader.predictions(self.scheme))
        blocks, names = zip(*pairs, strict=True)
        return Model(self.scheme.problem, concatenate(blocks), _all_names(names))


def _all_names(blocks: Sequence[RowNames]) -> RowNames:
    first = blocks[0]
    return RowNames(
        places=tuple(names.places[0] for names in blocks),
        place=np.repeat(np.arange(len(blocks), dtype=np.int32), [len(names.numbers) for names in blocks]),
        numbers=np.concatenate([names.numbers for names in blocks]),
        ids=None if first.ids is None else joined([names.ids for names in blocks]),
        index=None if first.index is None else joined([names.index for names in blocks]),
        shown=tuple(map(joined, zip(*(names.shown for names in blocks), strict=True))),
    )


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
    reader = table_reader(source.name, [join] if join else source.parts, roles, options, workers, progress)
    survey, screen = _survey(reader, options)
    checks.check_rows(survey, roles, source.name, options)
    repeats = checks.repeated_ids(survey)
    checks.check_stacking(survey, roles, source.name, repeats)
    checks.check_labels(survey, roles, source.name, options)
    scheme = settle(survey, screen, roles, source.name, options)
    file_notes = [note for table in (source, truth) if table for part in table.parts for note in part.notes]
    reading = _reading(survey, roles, scheme, join or JoinedPart(source.name), file_notes, repeats)
    return Dataset(source.name, reader.parts, scheme, reading, survey.rows)


def _survey(reader: TableReader, options: ReadingOptions) -> tuple[Survey, Screen]:
    """Survey as if the table were the usual kind, and again if it shows otherwise."""
    screen = Screen()
    survey = reader.survey(screen)
    labels = [*survey.truth, *survey.predicted, *declared_classes(reader.roles, options)]
    if survey.met_missing_words and are_names(labels):
        screen = replace(screen, words_are_missing=False)
        survey = reader.survey(screen)
    return survey, screen


def _columns(roles: Roles, scheme: Scheme) -> dict[str, str]:
    fields = {"truth": roles.truth, "predicted": roles.predicted}
    columns = {role: show_all(field.columns) for role, field in fields.items() if field}
    if roles.score and scheme.problem.scores != "none":
        is_top = scheme.choice.use in ("top", "from-top")
        columns["predicted class's probability" if is_top else "scores"] = show_all(roles.score.columns)
    singles = {"id": roles.id, "weight": roles.weight, "fold": roles.fold}
    return columns | {role: show_all([column]) for role, column in singles.items() if column}


def _reading(
    survey: Survey, roles: Roles, scheme: Scheme, join: JoinedPart, file_notes: list[str], repeats: int
) -> Reading:
    problem = scheme.problem
    notes = [*dict.fromkeys(file_notes), *roles.notes, *join.notes, *scheme.notes]
    if roles.id is not None and survey.rows > ROWS_AT_ONCE:
        notes.append(f"Ids were not checked for repeats, which is done up to {ROWS_AT_ONCE:,} rows.")
    dropped = {"no true label": survey.no_truth, "no prediction": survey.no_prediction + join.unpredicted}
    should_sum_to_one = problem.task != "multilabel" and problem.probabilities
    return Reading(
        layout=roles.layout.name,
        columns=_columns(roles, scheme),
        decisions=scheme.decisions,
        notes=notes,
        rows_read=survey.rows + survey.filtered + sum(dropped.values()),
        rows_filtered=survey.filtered,
        rows_dropped={reason: rows for reason, rows in dropped.items() if rows},
        lookalikes=lookalikes(scheme.classes.labels),
        repeated_ids=repeats + join.repeated,
        rows_not_summing_to_one=survey.scores.not_summing_to_one if should_sum_to_one else 0,
        score_range=None if problem.scores == "none" else survey.scores.range,
        probabilities=problem.probabilities,
        shown_columns=[column.name for column in roles.shown],
    )
