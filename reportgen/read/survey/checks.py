"""Refusing tables that would give believable wrong numbers, such as labels that are really ids, scores or totals."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from reportgen.errors import NoTruth, ReportError
from reportgen.options import ReadingOptions
from reportgen.read.roles import LabelField, Roles
from reportgen.read.survey.classes import declared_classes
from reportgen.read.survey.raw_rows import Gap
from reportgen.read.survey.survey import EdgeRow, Survey
from reportgen.read.table.labels import as_number, by_key, is_coded, is_fraction, label_key, match_keys, tidy
from reportgen.read.table.names import ColumnRef, name_key, show, show_all
from reportgen.wording import counted, listing, plain, quote, typed


def _missing_prediction(gap: Gap, rows: int, roles: Roles, options: ReadingOptions) -> ReportError:
    others = f" ({rows:,} rows lack a usable prediction)" if rows > 1 else ""
    is_the_answer = gap.part == "predicted label" or roles.predicted is None or options.threshold is not None
    may_abstain = is_the_answer and gap.fault == "missing" and roles.truth.form == "single" and not options.ordered
    abstain = "give --abstain missing to count such rows as wrong, " if may_abstain else ""
    return ReportError(
        f"{gap.cell}: the {gap.part} is {gap.fault}{others}. Leaving out a model's failures flatters it, so mend "
        f"the file, {abstain}or give --drop-missing to go on and have them counted."
    )


def check_rows(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> None:
    if survey.first_without_prediction and not options.drop_missing:
        raise _missing_prediction(survey.first_without_prediction, survey.no_prediction, roles, options)
    if not (survey.rows if roles.has_truth else survey.unlabelled):
        if survey.no_prediction and roles.are_marks:
            raise ReportError(f"{source} has no rows with a mark.")
        if survey.no_prediction and not roles.has_truth:
            raise ReportError(f"{source} has no rows with a prediction.")
        if survey.no_truth or survey.unlabelled or survey.ignored or survey.no_prediction:
            remedy = (
                " For adverse impact alone, give --truth none."
                if survey.unlabelled and roles.requested_as("protected")
                else ""
            )
            truth = show(roles.truth.columns[0])
            raise NoTruth(f"{source} has no rows with both a true label ({truth}) and a prediction.{remedy}")
        if roles.count and not survey.filtered:
            raise ReportError(f"{source}: every count in {show(roles.count)} is zero, so there is nothing to evaluate.")
        if roles.excluded:
            raise ReportError(f"--reference-where leaves no rows of {source} to evaluate. It must pick only some.")
        conditions = " ".join(typed("--where", condition) for condition in options.where)
        raise ReportError(f"{source} has no rows that match {conditions}. Check the value's spelling.")
    if roles.weight and not survey.weight:
        raise ReportError(f"{source}: every weight in {show(roles.weight)} is zero, so there is nothing to evaluate.")


def check_scores(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> None:
    """One -999 would turn probabilities into plain scores, and rank its row as the surest of all."""
    codes = survey.scores.codes
    if codes and roles.score and options.logits is None:
        raise ReportError(
            f"{source}: {show_all(roles.score.columns)} holds probabilities, but also {listing(map(plain, codes))}, "
            "which looks like a code for a missing score. Empty those cells and give --drop-missing, or give "
            "--no-logits to rank the scores as they stand."
        )


_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–—=_]+|units?|labels?|class(es)?|category|text|str(ing)?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")
_DELETE_THE_ROW = "Delete it, or if that is a class, list every class with --classes."
_OR_LIST_THEM = "or, if all these are classes, list them with --classes."
_MANY_CLASSES = 20
_ROWS_TO_SHOW_SUMS = 6


@dataclass(frozen=True)
class _FoundLabels:
    """The labels of a table, by key."""

    source: str
    roles: Roles
    rows: int
    truth: Counter[str]
    predicted: Counter[str]
    declared: set[str]

    @property
    def truth_column(self) -> str:
        return show(self.roles.truth.columns[0])

    @property
    def true_fractions(self) -> list[str]:
        return [key for key in self.truth if is_fraction(key)]


def check_numbers(survey: Survey) -> None:
    """A spreadsheet's sums need no word such as Total, and would pass for a huge amount that is well predicted."""
    last = survey.last_numbers
    if last is None or survey.rows < _ROWS_TO_SHOW_SUMS or not last.all():
        return
    if np.allclose(survey.sums - last, last, rtol=1e-4, atol=0):
        raise ReportError(
            f"{survey.edges[-1].place} looks like a row of totals, not a prediction: its truth and its prediction are "
            "the sums of all the others. Delete it, or if it is a case, move it up."
        )


def check_labels(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> None:
    if not roles.has_truth:
        _check_no_fractions(survey, roles, source)
    if roles.truth.form != "single" or not roles.has_truth:
        return
    declared = set(map(label_key, declared_classes(roles, options)))
    found = _FoundLabels(source, roles, survey.rows, by_key(survey.truth), by_key(survey.predicted), declared)
    _check_second_header(found)
    first, last = survey.edges
    _check_edge(found, first, is_last=False)
    _check_edge(found, last, is_last=True)
    _check_spreadsheet_errors(found.truth, roles.truth, source)
    if roles.predicted:
        _check_spreadsheet_errors(found.predicted, roles.predicted, source)
    _check_truth_is_classes(found)
    if options.label_separator is None:
        _check_joined_labels(found)
    if roles.predicted and roles.predicted.form == "single":
        _check_predicted(found, roles.predicted.columns[0])


def _check_no_fractions(survey: Survey, roles: Roles, source: str) -> None:
    """Without the truth, a fraction among the predicted labels is all that gives scores away."""
    fractions = [key for key in by_key(survey.predicted) if is_fraction(key)]
    if fractions and roles.predicted:
        raise _scores_as_labels(source, roles.predicted.columns[0], fractions[0])


def _scores_as_labels(source: str, column: ColumnRef, example: str) -> ReportError:
    return ReportError(
        f"{source}, column {show(column)} holds {quote(example)}, which is no class. "
        f"If it holds scores, give {typed('--score', column.name)}; if predicted amounts, --task regression."
    )


def _check_second_header(found: _FoundLabels) -> None:
    def own_name(keys: Counter[str], field: LabelField) -> set[str]:
        return {key for key in keys if name_key(key) == name_key(field.columns[0].name)} - found.declared

    if found.roles.predicted is None or len(found.truth) <= 2:
        return
    headings = own_name(found.truth, found.roles.truth)
    if headings and own_name(found.predicted, found.roles.predicted):
        raise ReportError(
            f"{found.source} repeats its header among the rows ({quote(headings.pop())}). {_DELETE_THE_ROW}"
        )


def _is_total(key: str, others: list[str], found: _FoundLabels) -> bool:
    total = sum((as_number(other) or 0) * found.truth[other] for other in others)
    return as_number(key) == total and total > 2 and found.rows > len(found.truth) + 1


def _check_edge(found: _FoundLabels, edge: EdgeRow, is_last: bool) -> None:
    key, answer = label_key(edge.truth), label_key(edge.predicted or "")
    others = [other for other in found.truth if other != key]
    predicted_elsewhere = found.predicted[key] > int(answer == key)
    occurs_elsewhere = found.truth[key] > 1 or key in found.declared or predicted_elsewhere
    if occurs_elsewhere or len(others) < 2:
        return
    if is_coded(key):
        stray = is_last and _is_total(key, others, found)
    else:
        holds_units = not is_last and _UNIT.fullmatch(key) is not None and found.predicted[answer] <= 1
        stray = holds_units or all(map(is_coded, others))
    if stray:
        raise ReportError(
            f"{edge.place} looks like a row of {'totals' if is_last else 'units'}, not a prediction: its true "
            f"label {quote(tidy(edge.truth))} occurs nowhere else. {_DELETE_THE_ROW}"
        )


def _check_spreadsheet_errors(keys: Counter[str], field: LabelField, source: str) -> None:
    for key in keys:
        if _SPREADSHEET_ERROR.fullmatch(key):
            raise ReportError(
                f"{source}, column {show(field.columns[0])} holds the spreadsheet error {key}. Mend the cell."
            )


def _check_truth_is_classes(found: _FoundLabels) -> None:
    values, fractions = len(found.truth), found.true_fractions
    mostly_unique, many = values > max(found.rows / 2, 2), values > _MANY_CLASSES
    scattered = (mostly_unique or many) if fractions else (mostly_unique and many)
    confirmed = len(match_keys(found.truth, found.predicted.keys() | found.declared))
    if scattered and confirmed < values / 2:
        example = (fractions or list(found.truth))[0]
        kind = "a regression target" if fractions else "an id or a regression target"
        raise ReportError(
            f"{found.source}, column {found.truth_column} has {values:,} different values in "
            f"{counted(found.rows, 'row')}, such as {quote(example)}. It looks like {kind}. Name the column of "
            "classes with --truth, or give --task regression."
        )


def _check_joined_labels(found: _FoundLabels) -> None:
    labels = found.truth.keys() | found.predicted.keys()
    for label in sorted(labels):
        for separator in "|;,":
            if separator in label and all(label_key(piece) in labels for piece in label.split(separator)):
                raise ReportError(
                    f"{found.source}, column {found.truth_column}: {quote(label)} may be one class or several "
                    f"labels. Say which with --label-separator none or {typed('--label-separator', separator)}."
                )


def _check_predicted(found: _FoundLabels, column: ColumnRef) -> None:
    truth, predicted = found.truth, found.predicted
    foreign = sorted(predicted.keys() - match_keys(predicted, truth.keys() | found.declared).keys())
    if not foreign:
        return
    scores = [key for key in foreign if is_fraction(key)]
    if scores and not found.true_fractions:
        raise _scores_as_labels(found.source, column, scores[0])
    if not found.declared and all(re.fullmatch(r"-?\d+", key) for key in (*truth, *predicted)):
        _check_codes(found, foreign, column)
    if len(foreign) == len(predicted) and (len(truth) > 1 or len(predicted) > 1):
        raise ReportError(
            f"{found.source}: no predicted label is a true label. {found.truth_column} holds "
            f"{listing(map(quote, sorted(truth)))}, and {show(column)} holds {listing(map(quote, foreign))}. "
            f"Write both in one coding, or match them with --class-name; {_OR_LIST_THEM}"
        )


def _check_codes(found: _FoundLabels, foreign: list[str], column: ColumnRef) -> None:
    """Whole numbers that overlap the classes by accident: scores, or the classes counted from another start."""
    true, predicted = sorted(map(int, found.truth)), sorted(map(int, found.predicted))
    shifted = len(true) > 1 and predicted in ([code + 1 for code in true], [code - 1 for code in true])
    signs_and_bits = sorted([true, predicted]) == [[-1, 1], [0, 1]]
    mostly_foreign = sum(found.predicted[key] for key in foreign) > found.predicted.total() / 2
    if len(true) == 2 and len(foreign) > 2 and mostly_foreign:
        remedy = f"If they are scores, give {typed('--score', column.name)}"
    elif shifted or signs_and_bits:
        remedy = "Write both in one coding"
    else:
        return
    raise ReportError(
        f"{found.source}: the true labels are {listing(map(str, true))}, but {show(column)} holds "
        f"{listing(map(str, predicted))}. {remedy}; {_OR_LIST_THEM}"
    )
