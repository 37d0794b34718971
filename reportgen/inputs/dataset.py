"""Reading in two passes: a survey that settles the classes, then blocks of Predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.detect import detect
from reportgen.inputs.detect.roles import Roles, show, show_all
from reportgen.inputs.formats.first_row import settle_first_rows
from reportgen.inputs.join import matching
from reportgen.inputs.join.truth_file import JoinedPart, join_truth
from reportgen.inputs.settle import abstentions, checks, dependence, hints
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.meanings import survey_table
from reportgen.inputs.settle.reader import PartReader, Progress, no_progress, table_reader
from reportgen.inputs.settle.renaming import with_original_labels
from reportgen.inputs.settle.scheme import Scheme, settle
from reportgen.inputs.settle.screening import IGNORED, Screen
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.labels import lookalikes
from reportgen.inputs.table.table import Source, joined
from reportgen.limits import ROWS_AT_ONCE, SCORES_AT_ONCE, SUBJECTS
from reportgen.options import ReadingOptions
from reportgen.predictions import Array, Model, RowNames, concatenate
from reportgen.report.records import Reading, RepeatedSubjects
from reportgen.workers import Workers

__all__ = ["Dataset", "PartReader", "Progress", "no_progress", "open_dataset"]


@dataclass(frozen=True)
class Dataset:
    name: str
    readers: list[PartReader]
    scheme: Scheme
    reading: Reading
    rows: int
    clusters: Array | None

    def whole(self) -> Model:
        scores = self.rows * len(self.scheme.classes.of_columns)
        if self.clusters is not None and scores > 2 * SCORES_AT_ONCE:
            raise dependence.too_many_for_clusters(self.name, f"{2 * SCORES_AT_ONCE:,} scores")
        matching.check_size(self.rows, scores, self.name)
        pairs = (pair for reader in self.readers for pair in reader.predictions(self.scheme))
        blocks, names = zip(*pairs, strict=True)
        return Model(self.scheme.problem, concatenate(blocks), _all_names(names), self.clusters)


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
    source, truth = settle_first_rows(source, truth, options)
    roles = detect(source, truth, options, compared)
    roles, options = with_original_labels(roles, options, source.name)
    if workers:
        _check_can_be_spread(roles, truth is not None or compared)
    join = join_truth(source, truth, roles, options) if truth else None
    reader = table_reader(source.name, [join] if join else source.parts, roles, options, workers, progress)
    surveyed = survey_table(reader, options)
    survey = surveyed.survey
    checks.check_rows(survey, roles, source.name, options)
    repeated_ids = dependence.repeated_ids(survey.ids)
    checks.check_stacking(survey, roles, source.name, repeated_ids)
    scheme = _settle(survey, surveyed.screen, roles, source.name, options)
    file_notes = [note for table in (source, truth) if table for part in table.parts for note in part.notes]
    clusters = dependence.number_clusters(survey.clusters, roles.cluster, source.name) if roles.cluster else None
    join = join or JoinedPart(source.name)
    repeats = _repeats(survey, roles, join, repeated_ids, clusters)
    reading = _reading(
        survey,
        roles,
        scheme,
        join,
        [*dict.fromkeys(file_notes), *roles.notes, *join.notes, *surveyed.notes],
        repeats,
        options,
    )
    return Dataset(source.name, reader.parts, scheme, reading, survey.rows, clusters)


def _check_can_be_spread(roles: Roles, matches_rows: bool) -> None:
    if roles.cluster:
        raise ReportError(
            "--cluster needs every row in one process, so it cannot be used with --scheduler. Drop --scheduler: "
            f"one process takes up to {ROWS_AT_ONCE:,} rows."
        )
    if matches_rows:
        raise ReportError(
            "--truth-file and a baseline's predictions need every row in one process, so they cannot be used "
            "with --scheduler. Drop it, or put the truth in the parts and compare with a JSON report."
        )


def _settle(survey: Survey, screen: Screen, roles: Roles, source: str, options: ReadingOptions) -> Scheme:
    abstentions.check_no_class(
        [*survey.truth, *declared_classes(roles, options), *(name for _, name in options.class_names())],
        source,
        options,
    )
    try:
        checks.check_labels(survey, roles, source, options)
        return settle(survey, screen, roles, source, options)
    except ReportError as refusal:
        # A class too many is behind several refusals.
        causes = hints.odd_spellings(survey, roles) + hints.stray_answers(survey, roles, options)
        raise ReportError(" ".join([str(refusal), *causes])) from None


@dataclass(frozen=True)
class _Repeats:
    """Dependence between rows that the intervals do not allow for."""

    ids: int
    subjects: RepeatedSubjects | None = None


def _repeats(survey: Survey, roles: Roles, join: JoinedPart, ids: int, clusters: Array | None) -> _Repeats:
    """`ids` counts the rows whose id an earlier row has. Those that a cluster or a subject explains are no fault."""
    if clusters is not None:
        across_clusters = dependence.ids_shared_by_clusters(survey.ids, clusters) if ids else 0
        return _Repeats(across_clusters + join.repeated)
    is_id = roles.subject in (roles.id, roles.truth_id)
    known_to_be_unique = is_id and bool(survey.ids) and not ids
    if roles.subject is None or known_to_be_unique or (count := survey.subjects.count_if_repeated()) is None:
        return _Repeats(ids + join.repeated)
    subjects = RepeatedSubjects(column=roles.subject.name, subjects=count)
    return _Repeats(0 if is_id else ids + join.repeated, subjects)


def _columns(roles: Roles, scheme: Scheme) -> dict[str, str]:
    fields = {"truth": roles.truth, "predicted": roles.predicted}
    columns = {role: show_all(field.columns) for role, field in fields.items() if field}
    if roles.score and scheme.problem.scores != "none":
        is_top = scheme.choice.use in ("top", "from-top")
        columns["predicted class's probability" if is_top else "scores"] = show_all(roles.score.columns)
    singles = {"id": roles.id, "weight": roles.weight, "cluster": roles.cluster, "fold": roles.fold}
    return columns | {role: show_all([column]) for role, column in singles.items() if column}


def _reading(
    survey: Survey,
    roles: Roles,
    scheme: Scheme,
    join: JoinedPart,
    earlier_notes: list[str],
    repeats: _Repeats,
    options: ReadingOptions,
) -> Reading:
    problem = scheme.problem
    notes = [*earlier_notes, *scheme.notes]
    notes += hints.odd_spellings(survey, roles) + abstentions.near_misses(survey.abstentions, scheme.classes.labels)
    if roles.id is not None and survey.rows > ROWS_AT_ONCE:
        notes.append(f"Ids were not checked for repeats, which is done up to {ROWS_AT_ONCE:,} rows.")
    if roles.subject is not None and survey.subjects.too_many:
        notes.append(f"{show(roles.subject)} was not checked for repeats, which is done up to {SUBJECTS:,} values.")
    dropped = {
        "no true label": survey.no_truth,
        f"the true label {IGNORED}": survey.ignored,
        "no prediction": survey.no_prediction + join.unpredicted,
    }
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
        repeated_ids=repeats.ids,
        repeated_subjects=repeats.subjects,
        unused=hints.stray_answers(survey, roles, options),
        stray_answers=abstentions.commonest(survey.abstentions),
        threshold_assumed=scheme.labelling.assumed,
        rows_not_summing_to_one=survey.scores.not_summing_to_one if should_sum_to_one else 0,
        score_range=None if problem.scores == "none" else survey.scores.range,
        probabilities=problem.probabilities,
        shown_columns=[column.name for column in roles.shown],
    )
