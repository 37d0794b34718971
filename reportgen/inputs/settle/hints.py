"""Sentences on labels that are probably not meant as classes. They go in the report, or after a refusal."""

import re
from collections import Counter

from reportgen.inputs.detect.roles import LabelField, Roles, show
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.survey import Survey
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
