"""The columns that might fill a role for which no rule has a claim."""

import numpy as np

from reportgen.inputs.detect import evidence, label_pairs
from reportgen.inputs.detect.claims import Claim, Context, claims
from reportgen.inputs.detect.resolver import Question, Resolution
from reportgen.inputs.detect.rules.expectation import label_columns
from reportgen.inputs.detect.rules.predicted import holds_the_classes
from reportgen.inputs.table.names import ColumnRef
from reportgen.predictions import Array

MOST_CANDIDATES = 8
_MOST_RANKED_COLUMNS = 1_000


def _as_number(context: Context, column: ColumnRef) -> Array:
    values = context.sample[column]
    if values.fractional:
        return np.nan_to_num(values.numbers, posinf=0, neginf=0)
    codes, keys = values.labels
    return codes == keys.index(min(keys))


def by_closest_partner(context: Context, truths: list[ColumnRef]) -> list[ColumnRef]:
    """The truth goes closely with some other column: one of as many classes, or one of probabilities."""
    sample = context.sample
    can_be_compared = len(sample.source.sample) > 2 and all(sample[column].keys for column in truths)
    if sample.truth_source or len(truths) < 2 or not can_be_compared:
        return truths
    half = _MOST_RANKED_COLUMNS // 2
    truths = list(dict.fromkeys(truths[:half] + truths[-half:]))
    labels = list(dict.fromkeys(truths + [column for column in label_columns(context) if sample[column].keys]))
    columns = labels + [column for column in sample.own_columns if sample[column].probabilities][-half:]
    with np.errstate(all="ignore"):
        closeness = np.nan_to_num(np.abs(np.corrcoef([_as_number(context, column) for column in columns])))
    np.fill_diagonal(closeness, 0)
    sizes = np.array([len(sample[column].keys) for column in labels])
    closeness[: len(labels), : len(labels)] *= sizes[:, None] == sizes
    closest = dict(zip(labels, closeness.max(axis=1).round(6), strict=False))
    return sorted(truths, key=lambda column: -closest[column])


def _possible_truths(context: Context) -> list[Claim]:
    sample = context.sample
    columns = [c for c in context.free_for_truth if sample[c].categorical and len(sample[c].keys) > 1]
    if not sample.truth_source:
        predicted = label_columns(context) + context.worded("prediction")
        columns = [column for column in columns if column not in predicted]
    return list(claims("truth", by_closest_partner(context, columns), "its values could be classes"))


def _possible_predictions(context: Context) -> list[Claim]:
    sample, truth = context.sample, context.truth.column
    labels = [column for column in context.free if holds_the_classes(context, column)]
    scores = [] if context.is_decided("score") else context.free
    scores = [c for c in scores if sample[c].holds_score_vectors or sample[c].fractional]
    scores = [c for c in scores if sample[c].within_unit or sample[c].holds_lists] or scores
    if not truth.in_truth_file and sample[truth].keys:
        labels.sort(key=lambda column: -label_pairs.agreement(sample[truth], sample[column]))
        scores.sort(key=lambda column: -evidence.separation(sample[column], sample[truth]))
    found = [] if context.is_decided("predicted") else list(claims("predicted", labels, "its values are the classes"))
    return found[: MOST_CANDIDATES // 2] + list(claims("score", scores, "it holds numbers"))[: MOST_CANDIDATES // 2]


def candidates(resolution: Resolution) -> Question:
    """The open question, with every column that might answer it."""
    question = resolution.question
    assert question is not None
    context = resolution.context
    if question.role == "truth" and len(question.claims) == 1:
        others = [claim for claim in _possible_truths(context) if claim.column != question.claims[0].column]
        classes = len(context.sample[question.claims[0].column].keys)
        alike = [claim for claim in others if len(context.sample[claim.column].keys) == classes]
        return Question("truth", (*question.claims, *alike))
    if question.role == "truth" and len(question.claims) > MOST_CANDIDATES:
        by_column = {claim.column: claim for claim in question.claims}
        return Question("truth", tuple(by_column[column] for column in by_closest_partner(context, list(by_column))))
    if question.claims:
        return question
    possible = _possible_truths if question.role == "truth" else _possible_predictions
    return Question(question.role, tuple(possible(context)))
