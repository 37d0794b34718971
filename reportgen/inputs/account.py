"""The report's account of how its input was read, and of what became of each row."""

from dataclasses import dataclass

from reportgen.inputs.detect.roles import Roles, show, show_all
from reportgen.inputs.join.truth_file import JoinedPart
from reportgen.inputs.settle import abstentions, dependence, hints
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.settle.screening import IGNORED
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.digests import ids_digest
from reportgen.inputs.table.labels import lookalikes
from reportgen.limits import ROWS_AT_ONCE, SUBJECTS
from reportgen.options import ReadingOptions
from reportgen.predictions import Array
from reportgen.report.records import Reading, RepeatedSubjects
from reportgen.wording import typed


@dataclass(frozen=True)
class Settled:
    """All that is known of a table before its rows are counted."""

    roles: Roles
    join: JoinedPart  # empty without a truth file
    survey: Survey
    scheme: Scheme
    clusters: Array | None
    repeated_ids: int  # rows whose id an earlier row has
    notes: list[str]  # from the steps before the scheme
    rows_read: int  # with --repeat, the survey is of one run, and this of all

    @property
    def subject_is_id(self) -> bool:
        return self.roles.subject is not None and self.roles.subject in (self.roles.id, self.roles.truth_id)


def _repeated_subjects(table: Settled) -> RepeatedSubjects | None:
    known_to_be_unique = table.subject_is_id and bool(table.survey.ids) and not table.repeated_ids
    if table.roles.subject is None or known_to_be_unique:
        return None
    count = table.survey.subjects.count_if_repeated()
    return None if count is None else RepeatedSubjects(column=table.roles.subject.name, subjects=count)


def _repeated_ids(table: Settled, subjects_repeat: bool) -> int:
    """Repeats that a cluster or a subject explains are no fault."""
    if table.subject_is_id and subjects_repeat:
        return 0
    if table.clusters is not None and table.repeated_ids:
        return dependence.ids_shared_by_clusters(table.survey.ids, table.clusters)
    return table.repeated_ids + table.join.repeated


def _columns(roles: Roles, scheme: Scheme) -> dict[str, str]:
    uses_labels = scheme.problem.has_labels or scheme.choice.use == "from-top"
    fields = {"truth": roles.truth if roles.has_truth else None, "predicted": roles.predicted if uses_labels else None}
    columns = {role: show_all(field.columns) for role, field in fields.items() if field}
    if roles.score and scheme.problem.scores != "none":
        is_top = scheme.choice.use in ("top", "from-top")
        columns["predicted class's probability" if is_top else "scores"] = show_all(roles.score.columns)
    singles = {"id": roles.id, "weight": roles.weight, "cluster": roles.cluster, "fold": roles.fold}
    singles |= {"grade": roles.grade, "time": roles.time, "run": roles.repeat}
    return columns | {role: show_all([column]) for role, column in singles.items() if column}


def _notes(table: Settled) -> list[str]:
    roles, survey, scheme = table.roles, table.survey, table.scheme
    notes = [*table.notes, *scheme.notes, *hints.odd_spellings(survey, roles)]
    notes += abstentions.near_misses(survey.abstentions, scheme.classes.labels)
    if roles.id is not None and survey.rows > ROWS_AT_ONCE:
        notes.append(f"Ids were not checked for repeats, which is done up to {ROWS_AT_ONCE:,} rows.")
    if roles.subject is not None and survey.subjects.too_many:
        notes.append(f"{show(roles.subject)} was not checked for repeats, which is done up to {SUBJECTS:,} values.")
    return notes


def _pooling(table: Settled, stacks_runs: bool) -> list[str]:
    """Where ids repeat, their finding points to --repeat."""
    sentences, seed = hints.pooled_datasets(table.survey, table.roles), table.roles.seed
    if seed and stacks_runs and not table.repeated_ids:
        sentences.append(
            f"All values of {show(seed)} are pooled. If they are training runs on the same rows, the intervals are "
            f"too narrow: give {typed('--repeat', seed.name)}."
        )
    return sentences


def _rows_dropped(table: Settled) -> dict[str, int]:
    dropped = {
        "no true label": table.survey.no_truth,
        f"the true label {IGNORED}": table.survey.ignored,
        "no prediction": table.survey.no_prediction + table.join.unpredicted,
    }
    return {reason: rows for reason, rows in dropped.items() if rows}


def account_of(table: Settled, options: ReadingOptions) -> Reading:
    roles, survey, scheme, problem = table.roles, table.survey, table.scheme, table.scheme.problem
    dropped, subjects = _rows_dropped(table), _repeated_subjects(table)
    stacks_runs = hints.seems_to_stack_runs(survey, roles, table.repeated_ids)
    should_sum_to_one = problem.task != "multilabel" and problem.probabilities
    return Reading(
        layout=roles.layout.name,
        columns=_columns(roles, scheme),
        decisions=[*roles.cautions, *table.join.cautions, *_pooling(table, stacks_runs), *scheme.decisions],
        notes=_notes(table),
        rows_read=table.rows_read + table.join.unpredicted,
        rows_of_other_runs=table.rows_read - survey.rows_read,
        rows_filtered=survey.filtered,
        rows_dropped=dropped,
        rows_unlabelled=survey.unlabelled,
        rows_only_in_truth=table.join.beyond_predictions,
        lookalikes=lookalikes(scheme.classes.labels),
        repeated_ids=_repeated_ids(table, subjects is not None),
        repeated_subjects=subjects,
        stacked_runs=roles.seed.name if roles.seed and stacks_runs else None,
        ids_digest=ids_digest(survey.ids),
        unused=[*roles.unused, *hints.stray_answers(survey, roles, options)],
        truth_may_be_prediction=roles.truth_may_be_prediction,
        stray_answers=abstentions.commonest(survey.abstentions),
        threshold_assumed=scheme.labelling.assumed,
        rows_not_summing_to_one=survey.scores.not_summing_to_one if should_sum_to_one else 0,
        score_range=None if problem.scores == "none" else survey.scores.range,
        probabilities=problem.probabilities,
        shown_columns=[column.name for column in roles.shown],
    )
