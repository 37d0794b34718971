"""Sentences on what was probably not meant: stray labels, and pooled rows. For the report, or after a refusal."""

import re
from collections import Counter

from reportgen.inputs.detect.roles import LabelField, Roles, show
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.labels import by_key, is_coded, label_key, lookalikes, match_keys
from reportgen.options import ReadingOptions
from reportgen.wording import counted, listing, quote, typed

_REFUSAL = re.compile(
    r"(?i)refus|abst[ae]|unknown|unsure|uncertain|unclear|invalid|unpars|reject|sorry|cannot|can't|unable|error"
    r"|timeout|no.answer|^(none|null|n/?a|nan|idk|-1)$"
)
_RARE = 0.1  # of the usual spelling's rows
_MOST_NAMED = 3


def stray_answers(survey: Survey, roles: Roles, options: ReadingOptions) -> list[str]:
    if roles.predicted is None or roles.predicted.form != "single" or not roles.has_truth:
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


def pooled_datasets(survey: Survey, roles: Roles) -> list[str]:
    if roles.dataset is None or len(values := survey.values_of(roles.dataset)) < 2:
        return []
    name = roles.dataset.name
    return [
        f"The data sets in {show(roles.dataset)} ({listing(map(quote, values), _MOST_NAMED)}) are pooled. For each "
        f"one's figures, give {typed('--slice', name)}, or use `reportgen batch {typed('--dataset-column', name)}`."
    ]
