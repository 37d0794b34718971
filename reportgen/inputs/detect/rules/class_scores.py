"""Scores in one column for each class."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.claims import Claim, Context
from reportgen.inputs.detect.layouts import BARE
from reportgen.inputs.detect.roles import show_all
from reportgen.inputs.detect.rules.families import (
    Family,
    are_indicators,
    class_families,
    families_in,
    has_several_labels,
    is_bare,
)
from reportgen.inputs.detect.rules.score_signs import (
    bare_scores,
    columns_called_score,
    familiar_lone_scores,
    has_score_word,
    is_no_feature,
    likely_labels,
)
from reportgen.inputs.detect.words import is_negated, meaning_of
from reportgen.inputs.table.labels import natural_order


def _family_claim(family: Family, reason: str) -> Claim:
    return Claim("score", tuple(family), reason, "columns" if len(family) > 1 else "single", tuple(family.values()))


def class_claims(context: Context) -> list[Claim]:
    sample, lone = context.sample, set(familiar_lone_scores(context))
    has_other_prediction = bool(lone or context.holder("predicted") or columns_called_score(context))
    found = []
    for family in class_families(context, [column for column in context.free if column not in lone]):
        if are_indicators(sample, family):
            # Bare 0/1 columns named after the classes are likely the truth, one-hot encoded.
            if has_several_labels(context) or (has_other_prediction and is_bare(family)):
                continue
            if len(family) == 1 and meaning_of(next(iter(family)).name).kind == "prediction":
                continue  # predicted_1 holds labels
        claim = _family_claim(family, "its name holds a class")
        is_proven = evidence.sums_to_one(sample, family) and not are_indicators(sample, family)
        if is_proven or has_score_word(claim) or is_no_feature(context, claim):
            found.append(claim)
    return found


def class_columns(context: Context) -> Iterator[Claim]:
    if context.sample.is_headerless:
        return
    for claim in context.remembered(class_claims):
        if claim.shape != "columns":
            continue
        is_proven = evidence.sums_to_one(context.sample, claim.columns)
        if is_proven or has_score_word(claim) or not (familiar_lone_scores(context) or any(bare_scores(context))):
            yield claim


def _unnamed_families(context: Context) -> Iterator[Family]:
    """Columns that sum to one, and whose names are not the classes."""
    sample = context.sample
    columns = [column for column in context.free if sample[column].within_unit]
    for pattern in context.layout.class_scores:
        fitting = [column for column in columns if pattern != BARE or sample[column].fractional]
        for family in families_in(fitting, pattern):
            if evidence.are_class_probabilities(sample, family) and not are_indicators(sample, family):
                yield family


def columns_named_by_labels(context: Context) -> Iterator[Claim]:
    """prob_0 and prob_1 beside the labels cat and dog, where the predicted label shows which is which."""
    labels = likely_labels(context)
    for family in _unnamed_families(context) if labels else ():
        claim = _family_claim(family, "the predicted label names the highest of these columns in every row")
        if classes := evidence.classes_by_top_score(context.sample, claim, labels[0]):
            yield replace(claim, classes=classes)
            return


def columns_of_unknown_classes(context: Context) -> Iterator[Claim]:
    """prob_benign and prob_malignant beside the labels 0 and 1, with no predicted label to show which is which."""
    if likely_labels(context) or context.sample.is_headerless or has_several_labels(context):
        return
    classes = tuple(sorted(context.classes, key=natural_order))
    for family in _unnamed_families(context):
        if len(family) != len(classes):
            continue
        claim = _family_claim(family, "these columns sum to one")
        negated = [is_negated(column.name) for column in family]
        if classes == ("0", "1") and negated.count(True) == 1:
            yield replace(claim, classes=classes if negated[0] else classes[::-1])
        else:
            # Encoders number the classes in the order of their names, so that is the likeliest pairing.
            in_order = tuple(sorted(family, key=lambda column: natural_order(family[column])))
            doubt = f"{show_all(claim.columns)} sum to one, but nothing shows which class each is for."
            yield replace(claim, columns=in_order, classes=classes, doubt=f"{doubt} Check the pairs below.")
        return


def numbered_columns(context: Context) -> Iterator[Claim]:
    """Without a header, a column's place is its class."""
    sample = context.sample
    columns = [column for column in context.free if sample[column].fractional or sample[column].within_unit]
    if not sample.is_headerless or len(columns) < 2 or context.truth.classes:
        return
    claim = Claim("score", tuple(columns), "there is no header, so a column's place is its class", "columns")
    if len(context.options.classes) == len(columns):
        yield replace(claim, classes=context.options.classes)
        return
    from_zero, from_one = (tuple(str(start + place) for place in range(len(columns))) for start in (0, 1))
    fitting = [names for names in (from_zero, from_one) if context.classes <= set(names)]
    if len(fitting) == 1:
        yield replace(claim, classes=fitting[0])
    elif len(context.classes) == len(columns):
        doubt = "The columns of scores have no names, so nothing shows which class each is for."
        yield replace(claim, classes=tuple(sorted(context.classes, key=natural_order)), doubt=doubt)
