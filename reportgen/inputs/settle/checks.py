"""Refusing tables that would give believable wrong numbers."""

import re
from collections import Counter

import pyarrow.compute as pc

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.labels import as_number, is_coded, is_fraction, label_key, match_keys, tidy
from reportgen.inputs.table.names import ColumnRef, name_key
from reportgen.inputs.table.table import joined
from reportgen.options import ReadingOptions
from reportgen.wording import counted, listing, quote, typed

_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–—=_]+|units?|labels?|class(es)?|category|text|str(ing)?", re.IGNORECASE)


def check_rows(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> None:
    if survey.first_without_prediction and not options.drop_missing:
        others = f" ({survey.no_prediction:,} rows lack a usable prediction)" if survey.no_prediction > 1 else ""
        raise ReportError(
            f"{survey.first_without_prediction}{others}. Leaving out a model's failures flatters it, so mend "
            "the file, or give --drop-missing to go on and have them counted."
        )
    if not survey.rows:
        if survey.no_truth or survey.no_prediction:
            raise ReportError(
                f"{source} has no rows with both a true label ({show(roles.truth.columns[0])}) and a prediction."
            )
        conditions = " ".join(typed("--where", condition) for condition in options.where)
        raise ReportError(f"{source} has no rows that match {conditions}. Check the value's spelling.")
    if roles.weight and not survey.weight:
        raise ReportError(f"{source}: every weight in {show(roles.weight)} is zero, so there is nothing to evaluate.")


def check_stacking(survey: Survey, roles: Roles, source: str, repeats: int) -> None:
    for column in (*roles.stacking, *(roles.parameters if repeats else ())):
        texts = joined([as_text(values) for values, _ in survey.groups[column]])
        values = sorted({tidy(text or "") for text in pc.unique(texts)[:1000].to_pylist()})
        if len(values) > 1:
            name = column.name
            raise ReportError(
                f"{source} stacks several models or splits: {show(column)} holds {listing(map(quote, values))}. "
                f"Pick one with {typed('--where', f'{name}={values[0]}')}, compare them with "
                f"`reportgen batch {typed('--model-column', name)}`, or give --pool to evaluate all rows as one."
            )


def _by_key(spellings: Counter[str]) -> Counter[str]:
    keys: Counter[str] = Counter()
    for spelling, times in spellings.items():
        keys[label_key(spelling)] += times
    return keys


def check_labels(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> None:
    """Labels that are really measurements, ids, scores, totals, units or another coding."""
    truth, predicted = _by_key(survey.truth), _by_key(survey.predicted)
    declared = set(map(label_key, (*options.classes, *(roles.score.names if roles.score else ()))))
    truth_column = f"{source}, column {show(roles.truth.columns[0])}"
    if roles.truth.form != "single":
        return
    _check_stray_rows(survey, roles, truth, predicted, declared, source)
    echoed = len(match_keys(truth, predicted.keys() | declared))
    fractions = [key for key in truth if is_fraction(key)]
    scattered = len(truth) > max(survey.rows / 2, 2) or (bool(fractions) and len(truth) > 20)
    if scattered and echoed < len(truth) / 2 and (fractions or len(truth) > 20):
        raise ReportError(
            f"{truth_column} has {len(truth):,} different values in {counted(survey.rows, 'row')}, such as "
            f"{quote((fractions or list(truth))[0])}. It looks like {'' if fractions else 'an id or '}a regression "
            "target, and reportgen evaluates classifiers. Name the column of classes with --truth."
        )
    if options.label_separator is None:
        _check_joined_labels(truth.keys() | predicted.keys(), truth_column)
    if roles.predicted is None or roles.predicted.form != "single":
        return
    column = roles.predicted.columns[0]
    foreign = sorted(predicted.keys() - match_keys(predicted, truth.keys() | declared).keys())
    if (scores := [key for key in foreign if is_fraction(key)]) and not fractions:
        raise ReportError(
            f"{source}, column {show(column)} holds {quote(scores[0])}, which is no class. "
            f"If it holds scores, give {typed('--score', column.name)}."
        )
    if not declared and foreign:
        _check_codes(truth, predicted, foreign, source, column)
    if len(foreign) == len(predicted) and len(truth) + len(predicted) > 2 and (len(truth) > 1 or len(predicted) > 1):
        raise ReportError(
            f"{source}: no predicted label is a true label. {show(roles.truth.columns[0])} holds "
            f"{listing(map(quote, sorted(truth)))}, and {show(column)} holds {listing(map(quote, foreign))}. "
            "Write both in one coding; or, if all these are classes, list them with --classes."
        )


def _check_codes(
    truth: Counter[str], predicted: Counter[str], foreign: list[str], source: str, column: ColumnRef
) -> None:
    """Whole numbers that overlap the classes by accident: scores, or the classes counted from another start."""
    if not all(re.fullmatch(r"-?\d+", key) for key in (*truth, *predicted)):
        return
    own, said = (sorted(map(int, keys)) for keys in (truth, predicted))
    shifted = len(own) > 1 and said in ([code + 1 for code in own], [code - 1 for code in own])
    scattered = len(own) == 2 and len(foreign) > 2 and sum(predicted[key] for key in foreign) > predicted.total() / 2
    if shifted or scattered or sorted([own, said]) == [[-1, 1], [0, 1]]:
        remedy = (
            f"If they are scores, give {typed('--score', column.name)}" if scattered else "Write both in one coding"
        )
        raise ReportError(
            f"{source}: the true labels are {listing(map(str, own))}, but {show(column)} holds "
            f"{listing(map(str, said))}. {remedy}; or, if all these are classes, list them with --classes."
        )


def _check_joined_labels(labels: set[str], column: str) -> None:
    for label in sorted(labels):
        for separator in "|;,":
            if separator in label and all(label_key(piece) in labels for piece in label.split(separator)):
                raise ReportError(
                    f"{column}: {quote(label)} may be one class or several labels. Say which with "
                    f"--label-separator none or {typed('--label-separator', separator)}."
                )


def _check_stray_rows(
    survey: Survey, roles: Roles, truth: Counter[str], predicted: Counter[str], declared: set[str], source: str
) -> None:
    remedy = "Delete it, or if that is a class, list every class with --classes."
    if roles.predicted and len(truth) > 2:
        headings = [
            {key for key in keys if name_key(key) == name_key(field.columns[0].name)} - declared
            for keys, field in ((truth, roles.truth), (predicted, roles.predicted))
        ]
        if all(headings):
            raise ReportError(f"{source} repeats its header among the rows ({quote(headings[0].pop())}). {remedy}")
    for edge, last in zip(survey.edges, (False, True), strict=False):
        key, said = label_key(edge.truth), label_key(edge.predicted or "")
        others = [other for other in truth if other != key]
        if truth[key] > 1 or key in declared or predicted[key] > (said == key) or len(others) < 2:
            continue
        value = as_number(key)
        if value is None and not is_coded(key):
            stray = all(map(is_coded, others)) or bool(not last and _UNIT.fullmatch(key) and predicted[said] <= 1)
        else:
            numbers = [(as_number(other), truth[other]) for other in others]
            total = sum(number * times for number, times in numbers if number is not None)
            stray = last and value == total and total > 2 and survey.rows > len(truth) + 1
        if stray:
            raise ReportError(
                f"{edge.place} looks like a row of {'totals' if last else 'units'}, not a prediction: its true "
                f"label {quote(tidy(edge.truth))} occurs nowhere else. {remedy}"
            )
    for keys, field in ((truth, roles.truth), (predicted, roles.predicted)):
        errors = [key for key in keys if re.fullmatch(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)", key)]
        if field and errors:
            raise ReportError(
                f"{source}, column {show(field.columns[0])} holds the spreadsheet error {errors[0]}. Mend the cell."
            )
