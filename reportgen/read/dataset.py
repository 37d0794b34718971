"""Reading in two passes: a survey that finds the classes, then blocks of Rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.limits import ROWS_AT_ONCE, SCORES_AT_ONCE
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.read.account import (
    PooledDatasets,
    TableFacts,
    account_of,
    odd_spellings,
    pooled_datasets,
    unnamed_abstentions,
)
from reportgen.read.detect import evidence
from reportgen.read.detect.assembly import check_later_parts, check_same_order, matches_by_position, roles_of
from reportgen.read.detect.refusal import Read, refusal
from reportgen.read.detect.resolver import context_of, decide, resolve
from reportgen.read.detect.sample import Claim
from reportgen.read.graded import errored_samples, with_log_roles
from reportgen.read.pairs import split_runs
from reportgen.read.roles import Roles
from reportgen.read.sources import Purpose, prepared
from reportgen.read.stacks import check_stacks
from reportgen.read.survey import abstentions, checks
from reportgen.read.survey.classes import declared_classes, with_original_labels
from reportgen.read.survey.codebook import Codebook, codebook_of, codebook_of_numbers
from reportgen.read.survey.groups import run_factor
from reportgen.read.survey.raw_rows import CellMeanings
from reportgen.read.survey.reader import (
    PartReader,
    Progress,
    Surveyed,
    TableReader,
    gather,
    no_progress,
    survey_table,
    table_reader,
)
from reportgen.read.survey.survey import Survey
from reportgen.read.table.blocks import Source
from reportgen.read.table.ids import (
    check_size,
    count_repeated_ids,
    number_clusters,
    number_further_clusters,
    too_many_for_clusters,
)
from reportgen.read.table.labels import label_key
from reportgen.read.table.names import name_key
from reportgen.read.truth_file import JoinedPart, join_truth
from reportgen.records import Reading
from reportgen.rows import Array, Predictions
from reportgen.wording import quote
from reportgen.workers import Workers


def detect(source: Source, truth_source: Source | None, options: ReadingOptions, compared: bool, read: Read) -> Roles:
    """`compared` says that the rows will be matched with another model's. `read` tries out a refusal's suggestions."""
    resolution = decide(context_of(source, truth_source, options))
    if resolution.question:
        raise refusal(resolution, read)
    context = resolution.context
    if truth_source and matches_by_position(context) and not options.where:
        check_same_order(context)
    for claim in context.upheld:
        if claim.shape == "columns" and not claim.given:
            check_later_parts(context.sample, claim)
    return roles_of(resolution, compared)


def columns_holding_scores(
    source: Source, truth_source: Source | None, options: ReadingOptions, names: Sequence[str]
) -> dict[str, bool]:
    """For each of the columns that `batch --each` names, whether it holds scores rather than labels."""
    context = context_of(source, truth_source, options)
    sample = context.sample
    columns = [sample.named(name, "--each") for name in dict.fromkeys(names)]
    others = Claim("baseline", tuple(columns[1:]), "given to --each")
    if decide(context.upholding(Claim("predicted", (columns[0],), "given to --each"), others)).context.of_numbers:
        return dict.fromkeys((column.name for column in columns), False)
    # The first model's column helps to find the truth, and none of them is the truth.
    first = Claim("score" if sample[columns[0]].fractional else "predicted", (columns[0],), "given to --each")
    resolution = resolve(context.upholding(first, Claim("predicted", tuple(columns), "given to --each", "none")))
    truth = resolution.context.holder("truth")
    if truth is None:
        raise refusal(resolution, read=None)
    classes = context.upholding(truth).classes
    return {column.name: evidence.holds_scores(sample[column], classes, len(classes) <= 2) for column in columns}


@dataclass(frozen=True)
class Dataset:
    name: str
    readers: list[PartReader]
    codebook: Codebook
    reading: Reading
    rows: int  # that are labelled; with --repeat, of one run
    clusters: Array | None
    unlabelled_clusters: Array | None
    pooled: PooledDatasets | None

    def _check_size(self) -> None:
        rows = (self.rows + self.reading.rows_unlabelled) * max(len(self.codebook.run_labels), 1)
        scores = rows * len(self.codebook.classes.of_columns)
        if self.clusters is not None and scores > 2 * SCORES_AT_ONCE:
            raise too_many_for_clusters(self.name, f"{2 * SCORES_AT_ONCE:,} scores")
        picked = sum(each.request.pick is not None for each in self.readers[0].roles.requested)
        check_size(rows, scores + rows * picked, self.name)

    def _by_run(self, stacked: Predictions) -> list[Predictions]:
        return split_runs(stacked, self.codebook.run_labels, self.name) if self.codebook.runs else [stacked]

    def runs(self) -> dict[str, Predictions]:
        """Each training run's rows, all in one order. Without --repeat there is one run."""
        self._check_size()
        pa.default_memory_pool().release_unused()  # what the survey used
        labelled, unlabelled = gather(self.readers, self.codebook)
        pa.default_memory_pool().release_unused()  # or the blocks' memory is of no use to NumPy
        models = [replace(run, clusters=self.clusters) for run in self._by_run(labelled)]
        for index, run in enumerate(self._by_run(unlabelled) if unlabelled else ()):
            models[index] = replace(models[index], unlabelled=replace(run.rows, clusters=self.unlabelled_clusters))
        return dict(zip(self.codebook.run_labels or [self.name], models, strict=True))

    def same_groups(self) -> list[ColumnRequest]:
        """Requests that give another table this one's slices and grades, where it has their columns.

        Numbers are cut at the same edges. Either table may lack some of the other's groups, so match them by label.
        """
        like = {name_key(factor.column.name): factor for factors in self.codebook.factors for factor in factors}
        wanted = (each for each in self.readers[0].options.columns if each.form in ("groups", "protected", "grades"))
        return [replace(each, form="grades" if each.form == "grades" else "groups", like=like) for each in wanted]

    def whole(self) -> Predictions:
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
    if options.task == "regression" and options.truth == NO_COLUMN and purpose != "reference":
        raise ReportError("--task regression needs the truth, so it cannot be used with --truth none. Drop one.")
    given = options
    source, truth, options = prepared(source, truth, given, purpose)
    source = replace(source, set_aside=tuple(set_aside))
    roles = detect(source, truth, options, compared or source.run_column is not None, read=_read)
    roles = with_log_roles(roles, source, given)
    if workers:
        _check_can_be_spread(roles, truth is not None or compared)
    dataset = _read(source, truth, roles, options, workers, progress)
    if purpose == "model" and len(dataset.codebook.run_labels) == 1:
        only = quote(dataset.codebook.run_labels[0])
        raise ReportError(f"--repeat needs two runs or more, and {source.name} holds only {only}. Drop it.")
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
    repeated_ids = count_repeated_ids(survey.ids)
    check_stacks(source, survey, roles, repeated_ids, options)
    checks.check_scores(surveyed.survey, roles, source.name, options)
    codebook = _checked_codebook(surveyed.survey, surveyed.meanings, roles, source.name, options)
    clusters = number_clusters(survey.clusters, roles.cluster, source.name) if roles.cluster else None
    join = join or JoinedPart(source.name)
    notes = [*_file_notes(source, truth), *roles.notes, *join.notes, *surveyed.notes]
    facts = TableFacts(roles, join, survey, codebook, clusters, repeated_ids, notes, surveyed.survey.rows_read)
    reading = account_of(facts, options).having(errored=errored_samples(source, roles, options))
    by_truth, pooled = _clusters_by_truth(clusters, survey), pooled_datasets(survey, roles)
    return Dataset(source.name, reader.parts, codebook, reading, survey.rows, *by_truth, pooled)


def _survey_of_first_run(reader: TableReader, surveyed: Surveyed) -> Survey:
    assert reader.roles.repeat is not None
    first = run_factor(reader.roles.repeat, surveyed.survey, reader.name).labels[0]
    survey = reader.survey(replace(surveyed.meanings, run=label_key(first)))
    survey.scores.range = surveyed.survey.scores.range
    return survey


def _clusters_by_truth(clusters: Array | None, survey: Survey) -> tuple[Array | None, Array | None]:
    """Those of the labelled rows, and of the others."""
    if clusters is None or not survey.unlabelled:
        return clusters, None
    if not survey.rows:
        return clusters[:0], clusters
    return clusters, number_further_clusters(survey.clusters, survey.unlabelled_clusters)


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


def _checked_codebook(
    survey: Survey, meanings: CellMeanings, roles: Roles, source: str, options: ReadingOptions
) -> Codebook:
    if roles.are_numbers:
        checks.check_numbers(survey)
        return codebook_of_numbers(survey, meanings, roles, source, options)
    new_names = [name for _, name in options.class_names()]
    abstentions.check_no_class([*survey.truth, *declared_classes(roles, options), *new_names], source, options)
    try:
        checks.check_labels(survey, roles, source, options)
        return codebook_of(survey, meanings, roles, source, options)
    except ReportError as refusal:
        # A class too many is behind several refusals.
        causes = odd_spellings(survey, roles) + unnamed_abstentions(survey, roles, options)
        raise ReportError(" ".join([str(refusal), *causes])) from None
