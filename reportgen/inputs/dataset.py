"""Reading in two passes: a survey that settles the classes, then blocks of Predictions."""

from dataclasses import dataclass, replace

from reportgen.errors import ReportError
from reportgen.inputs.account import Settled, account_of
from reportgen.inputs.detect.detect import detect
from reportgen.inputs.detect.preparation import prepared
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.join import matching
from reportgen.inputs.join.truth_file import JoinedPart, join_truth
from reportgen.inputs.settle import abstentions, checks, dependence, hints
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.gathering import gather
from reportgen.inputs.settle.meanings import survey_table
from reportgen.inputs.settle.reader import PartReader, Progress, no_progress, table_reader
from reportgen.inputs.settle.renaming import with_original_labels
from reportgen.inputs.settle.scheme import Scheme, settle
from reportgen.inputs.settle.screening import Screen
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.table import Source
from reportgen.limits import ROWS_AT_ONCE, SCORES_AT_ONCE
from reportgen.options import ReadingOptions
from reportgen.predictions import Array, Model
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
    clusters: Array | None
    unlabelled_clusters: Array | None = None

    def whole(self) -> Model:
        rows = self.rows + self.reading.rows_unlabelled
        scores = rows * len(self.scheme.classes.of_columns)
        if self.clusters is not None and scores > 2 * SCORES_AT_ONCE:
            raise dependence.too_many_for_clusters(self.name, f"{2 * SCORES_AT_ONCE:,} scores")
        matching.check_size(rows, scores, self.name)
        model = gather(self.readers, self.scheme)
        unlabelled = model.unlabelled and replace(model.unlabelled, clusters=self.unlabelled_clusters)
        return replace(model, clusters=self.clusters, unlabelled=unlabelled)


def open_dataset(
    source: Source,
    truth: Source | None,
    options: ReadingOptions,
    *,
    compared: bool = False,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Dataset:
    source, truth = prepared(source, truth, options)
    roles = detect(source, truth, options, compared, read=_read)
    if workers:
        _check_can_be_spread(roles, truth is not None or compared)
    return _read(source, truth, roles, options, workers, progress)


def _read(
    source: Source,
    truth: Source | None,
    roles: Roles,
    options: ReadingOptions,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Dataset:
    roles, options = with_original_labels(roles, options, source.name)
    join = join_truth(source, truth, roles, options) if truth else None
    reader = table_reader(source.name, [join] if join else source.parts, roles, options, workers, progress)
    surveyed = survey_table(reader, options)
    survey = surveyed.survey
    checks.check_rows(survey, roles, source.name, options)
    repeated_ids = dependence.repeated_ids(survey.ids)
    checks.check_stacking(survey, roles, source.name, repeated_ids)
    scheme = _settle(survey, surveyed.screen, roles, source.name, options)
    clusters = dependence.number_clusters(survey.clusters, roles.cluster, source.name) if roles.cluster else None
    join = join or JoinedPart(source.name)
    notes = [*_file_notes(source, truth), *roles.notes, *join.notes, *surveyed.notes]
    reading = account_of(Settled(roles, join, survey, scheme, clusters, repeated_ids, notes), options)
    return Dataset(source.name, reader.parts, scheme, reading, survey.rows, *_clusters_by_truth(clusters, survey))


def _clusters_by_truth(clusters: Array | None, survey: Survey) -> tuple[Array | None, Array | None]:
    """Those of the labelled rows, and of the others."""
    if clusters is None or not survey.unlabelled:
        return clusters, None
    if not survey.rows:
        return clusters[:0], clusters
    return clusters, dependence.number_further_clusters(survey.clusters, survey.unlabelled_clusters)


def _file_notes(*tables: Source | None) -> list[str]:
    parts = (part for table in tables if table for part in table.parts)
    return list(dict.fromkeys(note for part in parts for note in part.notes))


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
    new_names = [name for _, name in options.class_names()]
    abstentions.check_no_class([*survey.truth, *declared_classes(roles, options), *new_names], source, options)
    try:
        checks.check_labels(survey, roles, source, options)
        return settle(survey, screen, roles, source, options)
    except ReportError as refusal:
        # A class too many is behind several refusals.
        causes = hints.odd_spellings(survey, roles) + hints.stray_answers(survey, roles, options)
        raise ReportError(" ".join([str(refusal), *causes])) from None
