"""Finding the predicted labels and the scores."""

import re

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.detect_truth import label_field, vector_names
from reportgen.inputs.detect.layouts import LABEL_PREDICTIONS, Layout, captured, keys_of
from reportgen.inputs.detect.roles import LabelField, ScoreField
from reportgen.inputs.detect.sample import Look, Sample, bare, key_of, refs, show_all
from reportgen.inputs.table import lists
from reportgen.inputs.table.labels import label_key, match_keys
from reportgen.inputs.table.names import name_key
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.wording import listing, quote, typed

Family = dict[str, str]  # column: class
_NEGATED = re.compile(r"(?i)(?<![a-z])(no|not|non\w*|neg|negative|false)(?![a-z])|(?<![\d.])0(?![\d.])")


def classes_seen(sample: Sample, field: LabelField, options: ReadingOptions) -> set[str]:
    look = sample[key_of(field.columns[0])]
    if field.form == "list":
        return set(map(label_key, lists.label_lists(look.block, look.name, options.label_separator).spellings))
    return look.keys if field.form == "single" else set(map(label_key, field.names))


def holds_scores(look: Look, classes: set[str], whole_numbers_too: bool) -> bool:
    """Whether a column that may hold labels or scores holds scores."""
    if look.holds_lists:
        return any(re.search(r"[\[ ,]-?\d*\.\d*[1-9]|\de-", text) for text in look.texts[:200])
    if not look.numeric or not (look.fractional or whole_numbers_too):
        return False
    foreign = look.keys - match_keys(look.keys, classes | {"0", "1"}).keys()
    # Codes such as 1.1 and 1.2 are labels if the truth uses them too.
    return len(foreign) > len(look.keys) / 2 or (bool(foreign) and not any("." in key for key in classes))


def _score_field(sample: Sample, column: str, options: ReadingOptions, by_user: bool = False) -> ScoreField:
    look = sample[sample.take(column)]
    if look.holds_lists:
        size = len(lists.vectors(look.block, look.name))
        names = vector_names(size, column, options) if size > 1 else ()
        return ScoreField("vector", refs((column,)), names, by_user)
    return ScoreField("lone", refs((column,)), (), by_user)


def _class_named_in(column: str, patterns: tuple[str, ...], classes: set[str]) -> str | None:
    labels = (captured(pattern, bare(column)) for pattern in patterns)
    return next((label for label in labels if label and match_keys([label_key(label)], classes)), None)


def _named_scores(sample: Sample, layout: Layout, classes: set[str], options: ReadingOptions) -> ScoreField:
    family: Family = {}
    for given in options.score:
        # Either side may itself hold an equals sign.
        splits = [(given[:at], given[at + 1 :]) for at, letter in enumerate(given) if letter == "="]
        if sample.find(given) is not None or not splits:
            column = sample.named(given, "--score")
            label = _class_named_in(column, layout.class_scores, classes)
            if len(options.score) == 1 and (label is None or sample[column].holds_lists):
                return _score_field(sample, column, options, by_user=True)
            if label is None:
                raise ReportError(f"With several --score options, say whose each is: --score CLASS={given}.")
        else:
            label, name = next((pair for pair in splits if sample.find(pair[1]) is not None), splits[0])
            column = sample.named(name, "--score")
        if column in family:
            raise ReportError(f"--score gives {show_all((column,))} to two classes. Each needs its own column.")
        family[column] = label
    return ScoreField("columns" if len(family) > 1 else "lone", refs(family), tuple(family.values()), True)


def _sums_to_one(sample: Sample, columns: list[str] | Family, within: float = 0.03) -> bool:
    if len(columns) < 2 or not all(sample[column].numeric for column in columns):
        return False
    sums = np.sum([sample[column].numbers for column in columns], axis=0)
    return bool(np.mean(np.abs(sums - 1) <= within + 1e-9) > 0.5)


def _class_family(sample: Sample, family: Family, classes: set[str], unprefixed: bool) -> Family:
    """The columns of a family that are class scores, which may include classes not in the sample."""
    known = match_keys(map(label_key, family.values()), classes)
    matched = [column for column, label in family.items() if label_key(label) in known and sample[column].numeric]
    if not matched:
        return {}
    numeric = [column for column in family if sample[column].numeric]
    units = [column for column in numeric if sample[column].unit or column in matched]
    fractions = [column for column in units if column in matched or sample[column].fractional]
    order = list(family)
    start, end = order.index(matched[0]), order.index(matched[-1]) + 1
    # Class columns stand side by side, so try the matched ones with their neighbours as well.
    runs = [order[start - left : end + right] for left in range(min(start, 4) + 1) for right in range(5)]
    for within in (1e-4, 0.03):
        for columns in (units, fractions, matched, *runs):
            if _sums_to_one(sample, columns, within) and set(matched) <= set(columns):
                return {column: family[column] for column in columns}
    if unprefixed:
        # Features named 0 and 1 are no scores; without a sum of one, only an otherwise bare file settles it.
        return {column: family[column] for column in matched} if matched == numeric else {}
    return {column: family[column] for column in (numeric if len(matched) > 1 else matched)}


def _label_family(sample: Sample, family: Family, classes: set[str], truth: LabelField) -> Family:
    """Multilabel scores need not sum to anything."""
    known = match_keys(map(label_key, family.values()), classes)
    matched = {column: label for column, label in family.items() if label_key(label) in known}
    if truth.form == "list" and len(matched) > 1:
        return {column: label for column, label in family.items() if column in matched or sample[column].unit}
    return matched if len(matched) > 1 else {}


def _families(sample: Sample, layout: Layout, truth: LabelField, classes: set[str]) -> list[Family]:
    found: list[Family] = []
    patterns = layout.class_scores if truth.form == "single" else (*LABEL_PREDICTIONS, *layout.class_scores)
    for pattern in patterns:
        for family in sample.families(pattern):
            if truth.form != "single":
                chosen = _label_family(sample, family, classes, truth)
            elif layout.truth_may_be_index and _sums_to_one(sample, family):
                chosen = family
            else:
                chosen = _class_family(sample, family, classes, pattern == "(.+)")
            if chosen and not any(chosen.keys() & earlier.keys() for earlier in found):
                found.append(chosen)
    return found


def _only(sample: Sample, columns: list[str], what: str, option: str) -> str | None:
    if len(columns) > 1:
        question = f"{what} could be in {listing(map(quote, columns), 8, 'or')}."
        raise sample.ambiguous(question, (typed(option, column) for column in columns))
    return sample.take(columns[0]) if columns else None


def _detected_scores(
    sample: Sample, layout: Layout, families: list[Family], lone: list[str], options: ReadingOptions
) -> ScoreField | None:
    several = [family for family in families if len(family) > 1]
    several = [family for family in several if _sums_to_one(sample, family)] or several
    several = [family for family in several if all(sample[column].unit for column in family)] or several
    if len(several) > 1:
        question = f"the class scores could be {' or '.join(show_all(tuple(family)) for family in several)}."
        pairs = ([typed("--score", f"{label}={column}") for column, label in family.items()] for family in several)
        raise sample.ambiguous(question, (" ".join(pair[:3]) + " …" * (len(pair) > 3) for pair in pairs))
    if several:
        return ScoreField("columns", refs(map(sample.take, several[0])), tuple(several[0].values()))
    named = {column: label for family in families for column, label in family.items()}
    candidates = [*named, *lone]
    # Beside a probability, a logit or a feature such as a credit score is not the one meant.
    likely = [column for column in candidates if sample[column].unit or sample[column].holds_lists] or candidates
    tops = sample.called(layout.top_score)
    if tops and len(likely) == 1 and not (sample[likely[0]].unit or sample[likely[0]].holds_lists):
        question = f"the scores could be in {quote(likely[0])} or {quote(tops[0])}."
        raise sample.ambiguous(question, (typed("--score", likely[0]), typed("--top-score", tops[0])))
    if (column := _only(sample, likely, "the scores", "--score")) in named:
        return ScoreField("lone", refs((column,)), (named[column],))
    if column is not None:
        return _score_field(sample, column, options)
    top = _only(sample, tops, "the predicted class's probability", "--top-score")
    return None if top is None else ScoreField("top", refs((top,)))


def find_predictions(
    sample: Sample, layout: Layout, truth: LabelField, options: ReadingOptions
) -> tuple[LabelField | None, ScoreField | None]:
    classes = classes_seen(sample, truth, options) | set(map(label_key, options.classes))
    classes |= {label_key(label) for pair in options.class_names() for label in pair}
    predicted = score = None
    wants_labels = not sample.declines(options.predicted)
    if options.predicted is not None and wants_labels:
        predicted = label_field(sample, sample.named(options.predicted, "--predicted"), options)
    if options.top_score is not None:
        score = ScoreField("top", refs([sample.named(options.top_score, "--top-score")]), named_by_user=True)
    elif options.score and options.score != (NO_COLUMN,):
        score = _named_scores(sample, layout, classes, options)

    # Spacing aside, prob_a spells proba; but where there is a class a, it is that class's score.
    of_a_class = [
        column
        for column in sample.called((*layout.score, *layout.label_or_score))
        if sample[column].numeric and _class_named_in(column, layout.class_scores[:-1], classes)
    ]
    labels = sample.called(layout.predicted)
    labels += [column for column in sample.free() if captured(layout.predicted_pattern or "(?!)", column)]
    lone = [column for column in sample.called(layout.score) if column not in of_a_class]
    either = sample.called((*layout.label_or_score, *layout.score_or_label))
    either = [column for column in either if name_key(column) not in keys_of((*layout.top_score, *of_a_class))]
    if sample.truth_source and len(truth.columns) == 1 and not (labels or lone or either or predicted or score):
        # Kaggle: the prediction has the target's own name.
        either = sample.called([truth.columns[0].name]) or (sample.free() if len(sample.free()) == 1 else [])
    for column in either:
        is_score = name_key(column) in keys_of(layout.score_or_label)
        if holds_scores(sample[column], classes, is_score) or (is_score and (labels or predicted)):
            lone.append(column)
        else:
            labels.append(column)
    if predicted is None and wants_labels and (only := _only(sample, labels, "the predicted labels", "--predicted")):
        predicted = label_field(sample, only, options)
    if predicted is not None:
        classes |= classes_seen(sample, predicted, options)
    sample.taken.update(labels, lone)

    families = _families(sample, layout, truth, classes) if wants_labels or not options.score else []
    decisions = [family for family in families if all(sample[column].indicator for column in family)]
    if truth.form != "single":
        families = [family for family in families if family not in decisions]
        if decisions and predicted is None and wants_labels:
            predicted = LabelField("columns", refs(map(sample.take, decisions[0])), tuple(decisions[0].values()))
    elif predicted or lone:
        # Bare 0/1 columns named after the classes are likely the truth, one-hot encoded.
        families = [f for f in families if f not in decisions or list(f) != list(f.values())]
    if score is None and not options.score:
        score = _detected_scores(sample, layout, families, lone, options)
    if score is None and not options.score:
        score = _unclaimed_score(sample, layout, predicted)
    if predicted is None and (score is None or score.form == "top"):
        raise ReportError(
            f"{sample.source.name} has no column that is clearly the prediction. Its columns are "
            f"{listing(map(quote, sample.source.header), 12)}. Name it with --predicted COL, --score COL, "
            "or --score CLASS=COL for each class."
        )
    return predicted, score


def _unclaimed_score(sample: Sample, layout: Layout, predicted: LabelField | None) -> ScoreField | None:
    """A column such as fraud_score is used when the file holds nothing else, and otherwise pointed out."""
    families = [family for pattern in layout.class_scores[:-1] for family in sample.families(pattern)]
    columns = list(dict.fromkeys(column for family in families for column in family if sample[column].fractional))
    if len(columns) == 1 and columns == sample.free() and predicted is None:
        if _NEGATED.search(columns[0]) and "1_for_" not in columns[0]:  # MLJAR's prediction_0_for_no_1_for_yes
            question = f"{quote(columns[0])} may be the negative class's score."
            raise sample.ambiguous(question, [typed("--score", f"CLASS={columns[0]}")])
        sample.notes.append(f"{quote(columns[0])} names no class, and is taken as the positive class's score.")
        return ScoreField("lone", refs((sample.take(columns[0]),)))
    if columns:
        remedy = typed("--score", columns[0]) if len(columns) == 1 else "--score CLASS=COL"
        sample.notes.append(f"Did not use {show_all(tuple(columns))}. For scores there, give {remedy}.")
    return None
