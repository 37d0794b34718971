"""Finding the true labels."""

import re

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.layouts import LABEL_TRUTHS, TRUTH, WEAK_TRUTH, Layout, captured
from reportgen.inputs.detect.roles import LabelField
from reportgen.inputs.detect.sample import Sample, bare, refs, show_all
from reportgen.inputs.table import lists
from reportgen.inputs.table.labels import label_key, match_keys
from reportgen.inputs.table.names import name_key
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.wording import listing, quote, typed


def label_field(sample: Sample, column: str, options: ReadingOptions) -> LabelField:
    """How one column stores its labels."""
    look = sample[sample.take(column)]
    if options.label_separator == NO_COLUMN or not (look.holds_lists or options.label_separator):
        return LabelField("single", refs((column,)))
    items = lists.label_lists(look.block, look.name, options.label_separator)
    assert items.owners is not None and items.absent is not None
    sizes = np.bincount(items.owners, minlength=len(items.absent))[~items.absent]
    if len(sizes) and sizes.min() == sizes.max() > 1 and set(map(label_key, items.spellings)) <= {"0", "1"}:
        return LabelField("vector", refs((column,)), vector_names(int(sizes[0]), column, options))
    return LabelField("list", refs((column,)))


def vector_names(size: int, column: str, options: ReadingOptions) -> tuple[str, ...]:
    if options.classes and len(options.classes) != size:
        raise ReportError(
            f"--classes names {len(options.classes)} classes, but {show_all((column,))} holds {size} values "
            "per row. Name one class for each, in order."
        )
    return options.classes or tuple(map(str, range(size)))


def _predicted_classes(sample: Sample, layout: Layout, options: ReadingOptions) -> tuple[set[str], bool]:
    """The classes that the prediction columns show, and whether that is all of them."""
    for pattern in layout.class_scores[:-1] or layout.class_scores:
        for family in sample.families(pattern):
            if len(scored := [label for column, label in family.items() if sample[column].fractional]) > 1:
                return set(map(label_key, scored)), not layout.truth_may_be_index
    columns = [sample.find(options.predicted)] if options.predicted else []
    columns += sample.called((*layout.predicted, *layout.label_or_score))
    return next((sample[c].keys for c in columns if c is not None and not sample[c].fractional), set()), False


def _could_be_truth(sample: Sample, columns: list[str], classes: set[str], complete: bool) -> list[str]:
    """The columns whose values best suit the predicted classes."""

    def suitability(column: str) -> int:
        look = sample[column]
        if look.fractional or not look.keys:
            return 0
        if not classes:
            return 3 if len(look.keys) == 2 else 1
        shared = len(match_keys(look.keys, classes))
        if shared < (len(look.keys) if complete else min(len(look.keys), len(classes)) / 2):
            return 0
        # In a sorted file, the first rows of the truth are all alike.
        varies = len(look.keys) > 1 or sample.source_of(column).has_more
        return 3 if varies and len(look.keys) <= 2 * max(len(classes), 2) else 1

    ranks = {column: suitability(column) for column in columns}
    return [column for column, rank in ranks.items() if rank and rank == max(ranks.values())]


def _label_columns(sample: Sample, has_predictions: bool, options: ReadingOptions) -> LabelField | None:
    """Multilabel truth: true_X columns, or the truth file's 0/1 columns that the predictions also have."""
    for pattern in LABEL_TRUTHS:
        for family in sample.families(pattern, truth_side=True):
            if len(family) > 1 and all(sample[column].indicator for column in family):
                return LabelField("columns", refs(map(sample.take, family)), tuple(family.values()))
    if sample.truth_source is None or has_predictions:
        return None
    endings = {name_key(re.sub(r"(?i)^(p|prob|proba|pred|score)[_.]", "", column)) for column in sample.free()}
    endings |= set(map(name_key, sample.free()))
    if len(options.score) > 1:
        endings = {name_key(given.partition("=")[0]) for given in options.score}
    shared = [c for c in sample.free(truth_side=True) if name_key(bare(c)) in endings]
    labels = [column for column in shared if sample[column].indicator]
    if len(labels) < 2:
        return None
    twins = {column: sample[own] for column in labels if (own := sample.source.find(bare(column))) is not None}
    scored = [column for column, look in twins.items() if look.fractional]
    if scored and not options.score and (flags := [c for c, look in twins.items() if look.keys == {"0", "1"}]):
        question = f"{show_all(tuple(map(bare, flags)))} holds only 0 and 1, so it may be a feature and not a label."
        remedies = (typed("--truth", bare(scored[0])), "--score LABEL=COL for each label")
        raise sample.ambiguous(question, remedies)
    if len(labels) < len(shared):
        odd = next(column for column in shared if column not in labels)
        if len(sample[odd].keys & {"0", "1"}) == 2 and len(sample[odd].keys) <= 4:
            labels = [c for c in shared if c in labels or c == odd]  # a bad cell, which reading will name
    if unscored := [c for c in sample.free(truth_side=True) if c not in shared and sample[c].keys == {"0", "1"}]:
        sample.notes.append(f"Left out {show_all(tuple(unscored))}: the predictions have no such column.")
    return LabelField("columns", refs(map(sample.take, labels)), tuple(map(bare, labels)))


def find_truth(sample: Sample, layout: Layout, options: ReadingOptions) -> LabelField:
    if options.truth is not None:
        return label_field(sample, sample.named(options.truth, "--truth", truth_first=True), options)
    for column in sample.free() if layout.truth_in_name else ():
        name = captured(layout.truth_in_name or "", column)
        if name and (found := sample.find(name, truth_first=True)) is not None:
            return label_field(sample, found, options)

    predictions = sample.called(
        (*layout.predicted, *layout.score, *layout.label_or_score, *layout.score_or_label, *layout.top_score)
    )
    others = [column for column in sample.free(truth_side=True) if column not in predictions]
    names = (*layout.truth, *TRUTH) if sample.truth_source else layout.truth
    named = [column for column in sample.called(names, truth_side=True) if column in others]
    # Beside true_x and true_z, true_y is one label of several.
    of_a_label = all(len(captured(LABEL_TRUTHS[0], bare(column)) or "") == 1 for column in named)
    scored_apart = [c for c in others if (own := sample.source.find(bare(c))) and own != c and sample[own].fractional]
    several = of_a_label or (len(scored_apart) > 1 and set(named) <= set(scored_apart))
    if several and (field := _label_columns(sample, bool(predictions), options)):
        return field
    classes = _predicted_classes(sample, layout, options)
    if len(named) == 1 and not layout.own_target:
        candidates = named
    elif named:
        candidates = _could_be_truth(sample, named, *classes) or ([] if layout.own_target else named)
    else:
        candidates = []
    if not candidates and sample.truth_source and not predictions:
        candidates = [column for column in others if sample.source.find(bare(column)) in sample.free()]
    if not candidates and not layout.own_target:
        weak = [column for column in sample.called(WEAK_TRUTH, truth_side=True) if column in others]
        candidates = weak if len(weak) == 1 else _could_be_truth(sample, weak, *classes)
        # A feature named class is told from the truth by its other values.
        if len(candidates) == 1 and len(classes[0]) > 1 and sample[candidates[0]].keys != classes[0]:
            candidates += [column for column in others if sample[column].keys == classes[0]]
    if not candidates:
        scores = {c for pattern in layout.class_scores[:-1] for family in sample.families(pattern) for c in family}
        others = [column for column in others if column not in scores]
        suitable = _could_be_truth(sample, others, *classes)
        if layout.own_target or sample.truth_source or (len(others) == 1 and (predictions or scores)):
            candidates = suitable or (others if sample.truth_source and len(others) == 1 else named)
        if len(candidates) == 1 and not sample.truth_source:
            sample.notes.append(
                f"{show_all(tuple(candidates))} is taken as the truth, since no other column's values are the "
                "classes. If it is a feature, give --truth COL or --truth-file FILE."
            )
    if len(candidates) == 1:
        return label_field(sample, candidates[0], options)
    if candidates:
        question = f"the true labels could be in {listing((quote(bare(c)) for c in candidates), 8, 'or')}."
        raise sample.ambiguous(question, (typed("--truth", bare(c)) for c in candidates), truth_side=True)
    source = sample.truth_source or sample.source
    raise ReportError(
        f"{source.name} has no column that is clearly the true label. Its columns are "
        f"{listing(map(quote, source.header), 12)}. Name it with --truth COL"
        + ("." if sample.truth_source else ", or give --truth-file FILE if the truth is kept apart.")
    )
