"""The reference sample: read as the predictions are, and refused if it is of another task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.analyses.study import Opened, with_own_metrics
from reportgen.errors import NoTruth, ReportError
from reportgen.options import NO_COLUMN, ReadingOptions, flag
from reportgen.read.dataset import Dataset, open_dataset
from reportgen.read.survey.codebook import Codebook
from reportgen.read.table.blocks import Source
from reportgen.read.table.conditions import parse_condition
from reportgen.read.table.labels import label_key, match_keys
from reportgen.read.table.names import name_key
from reportgen.rows import Array, Predictions
from reportgen.settings import Options
from reportgen.wording import counted, listing, quote

_WITHOUT = {
    "weight": "each row counts once",
    "count": "each row counts once",
    "cluster": "its rows count as independent",
}


@dataclass(frozen=True)
class ReferenceSample:
    name: str
    model: Predictions
    translation: Array  # each of its classes' index among the evaluated model's; others come after those
    labelled_alike: bool  # whether both samples' predicted labels come about in the same way
    notes: list[str]


@dataclass(frozen=True)
class _Request:
    """Where the reference is, and how to read it."""

    source: Source
    truth: Source | None
    options: ReadingOptions
    set_aside: Sequence[str]  # a baseline's columns

    def changed(self, **options: Any) -> "_Request":
        return replace(self, options=self.options.having(**options))

    def has(self, column: str) -> bool:
        return any(table.find(column) is not None for table in (self.source, self.truth) if table)

    def read(self) -> Dataset:
        found = open_dataset(self.source, self.truth, self.options, purpose="reference", set_aside=self.set_aside)
        return with_own_metrics(found, self.options)


def has_reference(opened: Opened, options: Options) -> bool:
    return opened.reference is not None or bool(options.reference_where)


def _conditions(request: _Request, own: Sequence[str]) -> tuple[str, ...]:
    """--where holds for the reference too, on the columns that it has and that --reference-where leaves open."""
    header = [*request.source.header, *(request.truth.header if request.truth else ())]
    taken = {name_key(parse_condition(condition, header)[0]) for condition in own}
    columns = {condition: parse_condition(condition, header)[0] for condition in request.options.where}
    shared = [condition for condition, name in columns.items() if request.has(name) and name_key(name) not in taken]
    return (*own, *shared)


def _request(opened: Opened, own: Dataset, options: Options) -> _Request:
    source = opened.reference or opened.predictions
    reading = opened.options.asking_for(own.same_groups())
    request = _Request(source, opened.truth, reading, [name for name in opened.set_aside if source.find(name)])
    absent = {
        name: None
        for name in ("id", *_WITHOUT)
        if (column := getattr(opened.options, name)) not in (None, NO_COLUMN) and not request.has(column)
    }
    costs = [each for each in reading.cost_columns if all(map(request.has, each.names))]
    request = replace(request, options=reading.asking_for([*reading.columns, *costs]))
    where = _conditions(request, options.reference_where)
    # A truth file holds more ids than the reference's own.
    return request.changed(fold=NO_COLUMN, reference_where=(), common_rows=True, where=where, **absent)


def _read_with_any_truth(request: _Request, own: Dataset, is_same_file: bool) -> Dataset:
    """A file of its own has its own truth, or else ids that the truth file knows, or else none."""
    attempts = [request]
    if request.truth is not None and not is_same_file:
        # If the truth file holds the evaluated rows alone, the reference's ids could match it only by accident.
        attempts = [replace(request, truth=None), *([request] if own.reading.rows_only_in_truth else [])]
    for attempt in attempts:
        named = [given.rpartition("=")[2] for given in attempt.options.truths]
        if not all(map(attempt.has, named)):
            continue
        try:
            dataset = attempt.read()
        except NoTruth:
            continue
        is_joined_by_position = attempt.truth is not None and "id" not in dataset.reading.columns
        if is_same_file or not is_joined_by_position:
            return dataset
    classes = request.options.classes or tuple(own.codebook.classes.labels)
    return replace(request, truth=None).changed(truth=NO_COLUMN, classes=classes).read()


def _translation(own: Codebook, theirs: Codebook) -> Array:
    keys = {label_key(label): index for index, label in enumerate(own.problem.classes)}
    their_keys = [label_key(label) for label in theirs.problem.classes]
    matches, further = match_keys(their_keys, keys), iter(range(len(keys), len(keys) + len(their_keys)))
    return np.array([keys[matches[key]] if key in matches else next(further) for key in their_keys])


def _task_of(codebook: Codebook) -> str:
    labels = codebook.classes.labels
    task = "multiclass" if codebook.problem.task == "binary" and len(labels) > 2 else codebook.problem.task
    return f"{task}, with {listing(map(quote, labels), 4)}" if labels else task


def _check_same_task(own: Dataset, theirs: Dataset) -> None:
    ours, other = own.codebook, theirs.codebook
    classes = [len(codebook.problem.classes) for codebook in (ours, other)]
    shared = np.count_nonzero(_translation(ours, other) < classes[0])
    if ours.problem.task != other.problem.task or (classes[0] and 2 * shared <= min(classes)):
        raise ReportError(
            f"The reference is of another task: {theirs.name} is {_task_of(other)}, and {own.name} is "
            f"{_task_of(ours)}. Give --reference other rows that the same model scored."
        )


def _check_comparable(own: Dataset, theirs: Dataset) -> None:
    ours, other = own.codebook.problem, theirs.codebook.problem
    both_have_scores = ours.scores == other.scores != "none"
    has_own_labels = [each.codebook.problem.has_labels and not each.reading.threshold_assumed for each in (own, theirs)]
    if ours.classes and not (both_have_scores or all(has_own_labels)):
        raise ReportError(
            f"The reference {theirs.name} and {own.name} hold different kinds of prediction. Save the same kind in "
            "both: scores, or predicted labels."
        )


def _refusal(request: _Request, error: ReportError, options: Options) -> ReportError:
    inherited = [condition for condition in request.options.where if condition not in options.reference_where]
    remedy = " --where holds for it too, unless --reference-where names the same column." if inherited else ""
    cause = str(error) if inherited else str(error).replace("--where", "--reference-where")
    return ReportError(f"Cannot read the reference: {cause}{remedy}")


def read_reference(opened: Opened, own: Dataset, options: Options) -> Dataset:
    request, is_same_file = _request(opened, own, options), opened.reference is None
    if own.codebook.problem.task == "regression":
        request = request.changed(task="regression")
    positive = opened.options.positive or own.codebook.problem.positive
    try:
        dataset = _read_with_any_truth(request.changed(positive=positive), own, is_same_file)
    except ReportError as error:
        try:  # another task's classes fail in ways that hide the cause
            as_it_stands = request.changed(positive=None, threshold=None).read()
        except ReportError:
            raise _refusal(request, error, options) from None
        if opened.options.positive is None or len(own.codebook.classes.labels) == 2:
            _check_same_task(own, as_it_stands)
        raise _refusal(request, error, options) from None
    _check_same_task(own, dataset)
    _check_comparable(own, dataset)
    return dataset


def _labelled_alike(own: Codebook, theirs: Codebook) -> bool:
    """Of many classes, a file's own label is as a rule the top score's."""
    return own.problem.task == "multiclass" or own.label_source == theirs.label_source


def _notes(opened: Opened, own: Dataset, theirs: Dataset, options: Options) -> list[str]:
    request, notes = _request(opened, own, options), []
    if opened.reference is None:
        notes.append("They come from the same file, and are in no other part of this report.")
    if request.options.where != (options.reference_where if opened.reference is None else ()):
        notes.append(f"They are the rows with {listing(request.options.where, 10)}.")
    if not theirs.rows:
        notes.append("It has no true labels, so only the model's output is compared.")
    if own.codebook.problem.can_be_deployed:
        notes.append("For PSI, the distributions and the share of alerts, labelled rows are weighted to --prevalence.")
    for name, consequence in _WITHOUT.items():
        if getattr(opened.options, name) and not getattr(request.options, name):
            notes.append(f"It lacks the column given to {flag(name)}, so {consequence}.")
    for reason, rows in theirs.reading.rows_dropped.items():
        notes.append(f"{counted(rows, 'more row has', 'more rows have')} {reason}.")
    for role in ("truth", "scores"):
        ours, other = (each.reading.columns.get(role) for each in (own, theirs))
        if ours and other and ours != other:
            notes.append(f"Its {role} {'is' if role == 'truth' else 'are'} in {other}.")
    if own.codebook.problem.has_labels and not _labelled_alike(own.codebook, theirs.codebook):
        notes.append("Its predicted labels come about in another way, so no figure of the labels is compared.")
    return notes


def reference_sample(opened: Opened, own: Dataset, options: Options) -> ReferenceSample | None:
    if not has_reference(opened, options):
        return None
    theirs = read_reference(opened, own, options)
    return ReferenceSample(
        name=" and ".join(options.reference_where) if opened.reference is None else opened.reference_name,
        model=theirs.whole(),
        translation=_translation(own.codebook, theirs.codebook),
        labelled_alike=_labelled_alike(own.codebook, theirs.codebook),
        notes=_notes(opened, own, theirs, options),
    )
