"""The report's account of how its input was read, of what became of each row, and of what was probably not meant."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.limits import ROWS_AT_ONCE, SUBJECTS
from reportgen.options import ReadingOptions
from reportgen.read.roles import LabelField, Roles
from reportgen.read.survey import abstentions
from reportgen.read.survey.classes import declared_classes
from reportgen.read.survey.codebook import Codebook
from reportgen.read.survey.raw_rows import IGNORED
from reportgen.read.survey.survey import Survey
from reportgen.read.table.cells import as_text
from reportgen.read.table.ids import ids_digest, ids_shared_by_clusters
from reportgen.read.table.labels import by_key, is_coded, label_key, lookalikes, match_keys
from reportgen.read.table.names import show, show_all
from reportgen.read.truth_file import JoinedPart
from reportgen.records import Reading, RepeatedSubjects
from reportgen.rows import Array
from reportgen.wording import counted, listing, quote, typed

_REFUSAL = re.compile(
    r"(?i)refus|abst[ae]|unknown|unsure|uncertain|unclear|invalid|unpars|reject|sorry|cannot|can't|unable|error"
    r"|timeout|no.answer|^(none|null|n/?a|nan|idk|-1)$"
)
_RARE = 0.1  # of the usual spelling's rows
_MOST_NAMED = 3


def unnamed_abstentions(survey: Survey, roles: Roles, options: ReadingOptions) -> list[str]:
    """A sentence on answers that look like refusals, and that --abstain does not name."""
    if roles.predicted is None or roles.predicted.form != "single" or not roles.has_truth or options.ordered:
        return []
    truth, predicted = by_key(survey.truth), by_key(survey.predicted)
    known = match_keys(predicted, [*truth, *map(label_key, declared_classes(roles, options))])
    strays = Counter({key: rows for key, rows in predicted.items() if key not in known})
    names = [key for key in strays if not is_coded(key)]
    # A small sample of many classes lacks some that are predicted; so it takes a fair number, or a telling word.
    many = len(names) >= (1 if len(truth) == 2 else max(3, len(truth) / 2))
    if not known or not (many or any(map(_REFUSAL.search, strays))):
        return []
    examples = [key for key, _ in strays.most_common()]
    remedy = typed("--abstain", examples[0] if len(strays) == 1 and len(examples[0]) <= 40 else "unknown")
    return [
        f"In {counted(strays.total(), 'row')}, {show(roles.predicted.columns[0])} holds what is no true class: "
        f"{listing(map(quote, examples), _MOST_NAMED)}. If those are refusals or stray answers, give {remedy} "
        "to count them as wrong and as no class."
    ]


def _odd_ones(spellings: Counter[str], first_seen: dict[str, str], field: LabelField) -> list[str]:
    rows = by_key(spellings)
    places = {label_key(spelling): place for spelling, place in reversed(first_seen.items())}
    sentences = []
    for group in lookalikes(rows):
        usual = max(group, key=rows.__getitem__)
        for odd in group:
            if rows[odd] < rows[usual] and (rows[odd] == 1 or rows[odd] <= _RARE * rows[usual]):
                first = "" if rows[odd] == 1 else "first in "
                place = f" ({first}{places[odd]})" if odd in places else ""
                sentences.append(
                    f"{quote(odd)} is the odd one out in {show(field.columns[0])}: it is in "
                    f"{counted(rows[odd], 'row')}{place}, and {quote(usual)} in {rows[usual]:,}. "
                    "If they are one class, spell them alike."
                )
    return sentences


def odd_spellings(survey: Survey, roles: Roles) -> list[str]:
    sentences = _odd_ones(survey.truth, survey.first_in_truth, roles.truth)
    if roles.predicted:
        sentences += _odd_ones(survey.predicted, survey.first_in_predicted, roles.predicted)
    return sentences[:_MOST_NAMED]


def seems_to_stack_runs(survey: Survey, roles: Roles, repeated_ids: int) -> bool:
    """Whether a column such as `seed` has several values, each of which may be on the same rows."""
    if roles.seed is None:
        return False
    rows: Counter[str | None] = Counter()
    for values, counts in survey.groups[roles.seed]:
        rows.update(dict(zip(as_text(values).to_pylist(), counts.tolist(), strict=True)))
    if len(rows) < 2:
        return False
    if roles.id is not None:
        return repeated_ids > 0
    return len(set(rows.values())) == 1 and all(times % len(rows) == 0 for times in survey.truth.values())


class PooledDatasets(NamedTuple):
    column: str
    names: list[str]


def pooled_datasets(survey: Survey, roles: Roles) -> PooledDatasets | None:
    if roles.dataset is None or len(names := survey.values_of(roles.dataset)) < 2:
        return None
    return PooledDatasets(roles.dataset.name, names)


@dataclass(frozen=True)
class TableFacts:
    """All that is known of a table before its rows are counted."""

    roles: Roles
    join: JoinedPart  # empty without a truth file
    survey: Survey
    codebook: Codebook
    clusters: Array | None
    repeated_ids: int  # rows whose id an earlier row has
    notes: list[str]  # from the steps before the codebook
    rows_read: int  # with --repeat, the survey is of one run, and this of all

    @property
    def subject_is_id(self) -> bool:
        return self.roles.subject is not None and self.roles.subject in (self.roles.id, self.roles.truth_id)


def _repeated_subjects(table: TableFacts) -> RepeatedSubjects | None:
    known_to_be_unique = table.subject_is_id and bool(table.survey.ids) and not table.repeated_ids
    if table.roles.subject is None or known_to_be_unique:
        return None
    count = table.survey.subjects.count_if_repeated()
    return None if count is None else RepeatedSubjects(column=table.roles.subject.name, subjects=count)


def _repeated_ids(table: TableFacts, subjects_repeat: bool) -> int:
    """Repeats that a cluster or a subject explains are no fault."""
    if table.subject_is_id and subjects_repeat:
        return 0
    if table.clusters is not None and table.repeated_ids:
        return ids_shared_by_clusters(table.survey.ids, table.clusters)
    return table.repeated_ids + table.join.repeated


def _columns(roles: Roles, codebook: Codebook) -> dict[str, str]:
    uses_labels = roles.are_numbers or codebook.problem.has_labels or codebook.choice.use == "from-top"
    fields = {"truth": roles.truth if roles.has_truth else None, "predicted": roles.predicted if uses_labels else None}
    if roles.are_marks:
        fields = {"marks": roles.predicted}
    columns = {role: show_all(field.columns) for role, field in fields.items() if field}
    if roles.score and codebook.problem.scores != "none":
        is_top = codebook.choice.use in ("top", "from-top")
        columns["predicted class's probability" if is_top else "scores"] = show_all(roles.score.columns)
    singles = {
        "id": roles.id,
        "weight": roles.weight,
        "count": roles.count,
        "cluster": roles.cluster,
        "fold": roles.fold,
    }
    singles |= {each.request.noun: each.column for each in roles.requested_as("grades", "periods", "amounts")}
    singles["run"] = roles.repeat
    return columns | {role: show_all([column]) for role, column in singles.items() if column}


def _notes(table: TableFacts) -> list[str]:
    roles, survey, codebook = table.roles, table.survey, table.codebook
    notes = [*table.notes, *codebook.notes, *odd_spellings(survey, roles)]
    notes += abstentions.near_misses(survey.abstentions, codebook.classes.labels)
    if roles.id is not None and survey.rows > ROWS_AT_ONCE:
        notes.append(f"Ids were not checked for repeats, which is done up to {ROWS_AT_ONCE:,} rows.")
    if roles.subject is not None and survey.subjects.too_many:
        notes.append(f"{show(roles.subject)} was not checked for repeats, which is done up to {SUBJECTS:,} values.")
    return notes


def _pooling(table: TableFacts, stacks_runs: bool) -> list[str]:
    """Where ids repeat, their finding points to --repeat."""
    sentences, seed = [], table.roles.seed
    if pooled := pooled_datasets(table.survey, table.roles):
        column, names = pooled
        sentences.append(
            f"The data sets in {quote(column)} ({listing(map(quote, names), _MOST_NAMED)}) are pooled. For each "
            f"one's figures, give {typed('--slice', column)}, or use "
            f"`reportgen batch {typed('--dataset-column', column)}`."
        )
    if seed and stacks_runs and not table.repeated_ids:
        sentences.append(
            f"All values of {show(seed)} are pooled. If they are training runs on the same rows, the intervals are "
            f"too narrow: give {typed('--repeat', seed.name)}."
        )
    return sentences


def _rows_dropped(table: TableFacts) -> dict[str, int]:
    dropped = {
        "no true label": table.survey.no_truth,
        f"the true label {IGNORED}": table.survey.ignored,
        "no mark" if table.roles.are_marks else "no prediction": table.survey.no_prediction + table.join.unpredicted,
    }
    return {reason: rows for reason, rows in dropped.items() if rows}


def account_of(table: TableFacts, options: ReadingOptions) -> Reading:
    roles, survey, codebook, problem = table.roles, table.survey, table.codebook, table.codebook.problem
    dropped, subjects = _rows_dropped(table), _repeated_subjects(table)
    stacks_runs = seems_to_stack_runs(survey, roles, table.repeated_ids)
    should_sum_to_one = problem.task != "multilabel" and problem.probabilities
    return Reading(
        layout=roles.layout.name,
        columns=_columns(roles, codebook),
        decisions=[*roles.cautions, *table.join.cautions, *_pooling(table, stacks_runs), *codebook.decisions],
        notes=_notes(table),
        rows_read=table.rows_read + table.join.unpredicted,
        rows_of_other_runs=table.rows_read - survey.rows_read,
        rows_filtered=survey.filtered,
        rows_dropped=dropped,
        rows_unlabelled=survey.unlabelled,
        rows_only_in_truth=table.join.beyond_predictions,
        lookalikes=lookalikes(codebook.classes.labels),
        repeated_ids=_repeated_ids(table, subjects is not None),
        repeated_subjects=subjects,
        stacked_runs=roles.seed.name if roles.seed and stacks_runs else None,
        ids_digest=ids_digest(survey.ids),
        unused=[*roles.unused, *unnamed_abstentions(survey, roles, options)],
        truth_may_be_prediction=roles.truth_may_be_prediction,
        stray_answers=abstentions.commonest(survey.abstentions),
        threshold_assumed=codebook.label_source.assumed,
        rows_not_summing_to_one=survey.scores.not_summing_to_one if should_sum_to_one else 0,
        score_range=None if problem.scores == "none" else survey.scores.range,
        probabilities=problem.probabilities,
        logits=problem.probabilities and codebook.meanings.logits is not None,
    )
