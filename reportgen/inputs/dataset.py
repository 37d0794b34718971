"""Reading in two passes: a survey that settles the classes, then blocks of Predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.account import Settled, account_of
from reportgen.inputs.detect.detect import detect
from reportgen.inputs.detect.preparation import Purpose, prepared
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.join import matching
from reportgen.inputs.join.runs import split_runs
from reportgen.inputs.join.truth_file import JoinedPart, join_truth
from reportgen.inputs.settle import abstentions, checks, clustering, dependence, hints, label_checks
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.gathering import gather
from reportgen.inputs.settle.grouping import run_cutter
from reportgen.inputs.settle.meanings import Surveyed, survey_table
from reportgen.inputs.settle.reader import PartReader, Progress, TableReader, no_progress, table_reader
from reportgen.inputs.settle.renaming import with_original_labels
from reportgen.inputs.settle.scheme import Scheme, settle
from reportgen.inputs.settle.screening import Screen
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.labels import label_key
from reportgen.inputs.table.table import Source
from reportgen.limits import ROWS_AT_ONCE, SCORES_AT_ONCE
from reportgen.options import ReadingOptions
from reportgen.predictions import Array, Model
from reportgen.report.records import Reading
from reportgen.wording import quote
from reportgen.workers import Workers

__all__ = ["Dataset", "PartReader", "Progress", "no_progress", "open_dataset"]


@dataclass(frozen=True)
class Dataset:
    name: str
    readers: list[PartReader]
    scheme: Scheme
    reading: Reading
    rows: int  # that are labelled; with --repeat, of one run
    clusters: Array | None
    unlabelled_clusters: Array | None = None

    def _check_size(self) -> None:
        rows = (self.rows + self.reading.rows_unlabelled) * max(len(self.scheme.run_labels), 1)
        scores = rows * len(self.scheme.classes.of_columns)
        if self.clusters is not None and scores > 2 * SCORES_AT_ONCE:
            raise clustering.too_many_for_clusters(self.name, f"{2 * SCORES_AT_ONCE:,} scores")
        matching.check_size(rows, scores + rows * len(self.readers[0].roles.scanned), self.name)

    def _by_run(self, stacked: Model) -> list[Model]:
        return split_runs(stacked, self.scheme.run_labels, self.name) if self.scheme.runs else [stacked]

    def runs(self) -> dict[str, Model]:
        """Each training run's rows, all in one order. Without --repeat there is one run."""
        self._check_size()
        labelled, unlabelled = gather(self.readers, self.scheme)
        pa.default_memory_pool().release_unused()  # or the blocks' memory is of no use to NumPy
        models = [replace(run, clusters=self.clusters) for run in self._by_run(labelled)]
        for index, run in enumerate(self._by_run(unlabelled) if unlabelled else ()):
            models[index] = replace(models[index], unlabelled=replace(run.rows, clusters=self.unlabelled_clusters))
        return dict(zip(self.scheme.run_labels or [self.name], models, strict=True))

    def whole(self) -> Model:
        """Every row at once; with --repeat, of the first run."""
        return next(iter(self.runs().values()))


def open_dataset(
    source: Source,
    truth: Source | None,
    options: ReadingOptions,
    *,
    compared: bool = False,
    purpose: Purpose = "model",
    set_aside: Sequence[str] = (),
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Dataset:
    """`set_aside` names the columns that hold a baseline's predictions, which detection is to pass over."""
    source, truth = prepared(source, truth, options, purpose)
    source = replace(source, set_aside=tuple(set_aside))
    roles = detect(source, truth, options, compared or source.run_column is not None, read=_read)
    if workers:
        _check_can_be_spread(roles, truth is not None or compared)
    dataset = _read(source, truth, roles, options, workers, progress)
    if purpose == "model" and len(dataset.scheme.run_labels) == 1:
        only = quote(dataset.scheme.run_labels[0])
        raise ReportError(f"--repeat needs two runs or more, and {source.name} holds only {only}. Drop it.")
    if purpose != "reference" and not roles.has_truth:
        checks.check_decisions(dataset.scheme, source.name)
    return dataset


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
    checks.check_rows(surveyed.survey, roles, source.name, options)
    # What is counted and shown of the rows is that of one run.
    survey = _survey_of_first_run(reader, surveyed) if roles.repeat else surveyed.survey
    repeated_ids = dependence.repeated_ids(survey.ids)
    checks.check_stacking(survey, roles, source.name, repeated_ids)
    scheme = _settle(surveyed.survey, surveyed.screen, roles, source.name, options)
    clusters = clustering.number_clusters(survey.clusters, roles.cluster, source.name) if roles.cluster else None
    join = join or JoinedPart(source.name)
    notes = [*_file_notes(source, truth), *roles.notes, *join.notes, *surveyed.notes]
    settled = Settled(roles, join, survey, scheme, clusters, repeated_ids, notes, surveyed.survey.rows_read)
    reading = account_of(settled, options)
    return Dataset(source.name, reader.parts, scheme, reading, survey.rows, *_clusters_by_truth(clusters, survey))


def _survey_of_first_run(reader: TableReader, surveyed: Surveyed) -> Survey:
    assert reader.roles.repeat is not None
    first = run_cutter(reader.roles.repeat, surveyed.survey, reader.name).labels[0]
    survey = reader.survey(replace(surveyed.screen, run=label_key(first)))
    survey.scores.range = surveyed.survey.scores.range
    return survey


def _clusters_by_truth(clusters: Array | None, survey: Survey) -> tuple[Array | None, Array | None]:
    """Those of the labelled rows, and of the others."""
    if clusters is None or not survey.unlabelled:
        return clusters, None
    if not survey.rows:
        return clusters[:0], clusters
    return clusters, clustering.number_further_clusters(survey.clusters, survey.unlabelled_clusters)


def _file_notes(*tables: Source | None) -> list[str]:
    parts = (part for table in tables if table for part in table.parts)
    return list(dict.fromkeys(note for part in parts for note in part.notes))


def _check_can_be_spread(roles: Roles, matches_rows: bool) -> None:
    if roles.cluster or roles.repeat:
        option = "--cluster" if roles.cluster else "--repeat"
        raise ReportError(
            f"{option} needs every row in one process, so it cannot be used with --scheduler. Drop --scheduler: "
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
        label_checks.check_labels(survey, roles, source, options)
        return settle(survey, screen, roles, source, options)
    except ReportError as refusal:
        # A class too many is behind several refusals.
        causes = hints.odd_spellings(survey, roles) + hints.stray_answers(survey, roles, options)
        raise ReportError(" ".join([str(refusal), *causes])) from None
