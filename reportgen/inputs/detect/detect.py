"""From a header, a sample and the options to a role for each column. Options always beat detection."""

import re
from collections import Counter
from itertools import product

from reportgen.errors import ReportError
from reportgen.inputs.detect.detect_predictions import find_predictions
from reportgen.inputs.detect.detect_truth import find_truth
from reportgen.inputs.detect.layouts import PIPELINE, SPLITS, Layout, fits, keys_of, layout_of
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.detect.sample import IN_TRUTH_FILE, Sample, bare, ref, refs, with_variety
from reportgen.inputs.detect.subjects import could_be_subjects, names_subject
from reportgen.inputs.table.conditions import parse_condition
from reportgen.inputs.table.labels import label_key
from reportgen.inputs.table.names import ColumnRef, is_unnamed, name_key
from reportgen.inputs.table.table import Source
from reportgen.options import ReadingOptions
from reportgen.wording import quote

_ID_ENDING = re.compile(r"(?i:[_ .-]id)$|[a-z](Id|ID)$")


def _layout(sample: Sample, options: ReadingOptions) -> Layout:
    header = list(sample.source.sample.columns)
    if fits(PIPELINE, header) and not options.score:
        label, score = (sample[sample.called([name])[0]] for name in PIPELINE.signature)
        # The top probability of k classes is never under 1/k.
        if score.probabilities and score.present.min() >= (0.5 if len(label.keys) <= 2 else 0):
            truths = [options.truth] if options.truth else sample.called(PIPELINE.truth)
            if sample.truth_source or set(map(name_key, truths)) - {"label"}:
                return PIPELINE
            if not options.truth and len(label.keys) > 1:
                raise ReportError(
                    f"{sample.source.name} looks like a pipeline's output, where 'label' is the prediction and "
                    "'score' its probability. Give the truth with --truth-file FILE or --truth COL; or, if "
                    "'label' is the truth, say --truth label."
                )
    return layout_of(header)


def _ids(sample: Sample, layout: Layout, options: ReadingOptions) -> tuple[str | None, str | None]:
    """The id column of the prediction file, and of the truth file."""
    sides = [False, True] if sample.truth_source else [False]
    if sample.declines(options.id):
        sample.taken.update(column for side in sides for column in sample.called(layout.ids, side))
        return None, None
    if options.id is not None:
        own = sample.source.find(options.id)
        other = sample.truth_source.find(options.id) if sample.truth_source else ""
        if own is None or other is None:
            raise (sample.truth_source if own is not None and sample.truth_source else sample.source).missing(
                options.id, "--id"
            )
        return sample.take(own), sample.take(IN_TRUTH_FILE + other) if sample.truth_source else None

    def likely(side: bool) -> list[str]:
        ending = [c for c in sample.free(side) if _ID_ENDING.search(c) and name_key(c) not in keys_of(layout.models)]
        named = [column for column in sample.called(layout.ids, side) if not sample[column].probabilities]
        return named + [column for column in ending if sample[column].unique]

    found = [likely(side) for side in sides]
    if sample.truth_source:
        theirs = sample.free(truth_side=True)
        distinct = [column for column in theirs if len(theirs) > 1 and sample[column].unique]
        for other in (*found[1], *(distinct if len(distinct) < len(theirs) else distinct[:1])):
            if (own := sample.source.find(bare(other))) is not None and not sample[own].fractional:
                return sample.take(own), sample.take(other)
    chosen = [sample.take(columns[0]) if columns else None for columns in found]
    return chosen[0], chosen[1] if sample.truth_source else None


def _check_same_order(sample: Sample, rows: int) -> None:
    """Before a join by position: what else the two files share must agree row by row."""
    own, theirs = ([c for c in sample.free(side) if not sample[c].fractional][:50] for side in (False, True))
    for first, second in product(own, theirs):
        ours, other = sample[first], sample[second]
        shared = len(ours.keys & other.keys)
        keys = all(len(look.keys) > len(look.texts) / 2 for look in (ours, other))
        alike = name_key(first) == name_key(bare(second)) or (keys and shared > ours.numeric * len(ours.keys) / 2)
        if alike and any(label_key(a) != label_key(b) for a, b in zip(ours.texts[:rows], other.texts, strict=False)):
            raise ReportError(
                f"{sample.source.name}: {show(ref(first))} and {show(ref(second))} differ row by row, so the files "
                "may be in different orders. Name one id column of both with --id, or give --id none to join by "
                "position."
            )


def _slice(sample: Sample, given: str) -> tuple[str, ...]:
    names = [given] if sample.find(given) is not None else [name.strip() for name in given.split("+")]
    return tuple(dict.fromkeys(_aside(sample, name, "--slice") for name in names))


def _aside(sample: Sample, name: str, option: str) -> str:
    """A column named for grouping, filtering or showing, which may have another role as well."""
    was_free = sample.find(name) not in sample.taken
    column = sample.named(name, option)
    if was_free:
        sample.taken.remove(column)
    return column


def _stacking(sample: Sample, layout: Layout) -> list[str]:
    splits = [
        c for c in sample.called(SPLITS) if re.search(r"(?i)\b(train|test|val|dev|holdout)", " ".join(sample[c].keys))
    ]
    return sample.called(layout.models) + splits


def _subject(sample: Sample) -> str | None:
    columns = dict.fromkeys((*sample.columns(), *sample.columns(truth_side=True)))
    named = [column for column in columns if names_subject(bare(column))]
    found = [
        column
        for column in named
        if could_be_subjects(len(sample[column].keys))
        and not (sample[column].fractional or sample[column].holds_lists)
        and all(list(part.header).count(bare(column)) == 1 for part in sample.source_of(column).parts)
    ]
    return min(found, key=lambda column: len(sample[column].keys), default=None)


def _ref(column: str | None) -> ColumnRef | None:
    return None if column is None else ref(column)


def detect(source: Source, truth_source: Source | None, options: ReadingOptions, compared: bool = False) -> Roles:
    """`compared` says that the rows will be matched with another model's."""
    # Only these first rows stand side by side; those added for variety come from anywhere.
    leading = min(len(source.sample), len((truth_source or source).sample))
    source, truth_source = with_variety(source), with_variety(truth_source) if truth_source else None
    sample = Sample(source, truth_source)
    layout = _layout(sample, options)
    sample = Sample(source, truth_source, layout.label_prefix)
    weight = None if options.weight is None else sample.named(options.weight, "--weight")
    slices = tuple(dict.fromkeys(_slice(sample, given) for given in options.slice))
    conditions = (
        parse_condition(condition, map(bare, (*sample.columns(), *sample.columns(truth_side=True))))
        for condition in options.where
    )
    where = tuple((_aside(sample, name.strip(), "--where"), value) for name, value in conditions)
    shown = tuple(_aside(sample, name, "--show") for name in options.show)
    # Columns that the user gave a role are out of the running for any other.
    reserved = [None if truth_source else options.truth, options.predicted, options.top_score]
    reserved += [given.rpartition("=")[2] for given in options.score]
    sample.taken.update(filter(None, (source.find(name) for name in reserved if name)))

    fold = next((column for column in sample.called(layout.folds) if not sample[column].probabilities), None)
    sample.taken.update([fold] if fold else [])
    if options.fold is not None:
        fold = None if sample.declines(options.fold) else sample.named(options.fold, "--fold")
    cluster = None if options.cluster is None else _aside(sample, options.cluster, "--cluster")
    if cluster and not sample[cluster].unique and not truth_source:
        sample.taken.add(cluster)
    own_id, truth_id = _ids(sample, layout, options)
    stacking = _stacking(sample, layout)
    sample.taken.update(stacking)
    truth = find_truth(sample, layout, options)
    predicted, score = find_predictions(sample, layout, truth, options)

    settled = {column for columns in slices for column in columns} | {
        column for column, wanted in where if wanted.operator == "="
    }
    parameters = sample.free() if layout.others_are_parameters and own_id else []
    index, truth_index = (
        next((column for column in sample.columns(side) if is_unnamed(bare(column))), None) for side in (False, True)
    )
    uses_index = options.id is None and own_id is None and (compared or truth_source is not None)
    if uses_index and truth_source and not where:
        _check_same_order(sample, leading)
    elif uses_index and index is None and truth_source is None:
        index = next((c for c in sample.free() if sample[c].unique and not sample[c].numeric), None)
    roles = Roles(
        layout=layout,
        truth=truth,
        predicted=predicted,
        score=score,
        id=_ref(own_id),
        truth_id=_ref(truth_id),
        index=_ref(index) if uses_index else None,
        truth_index=_ref(truth_index) if uses_index and truth_source else None,
        weight=_ref(weight),
        fold=_ref(fold),
        cluster=_ref(cluster),
        subject=_ref(_subject(sample)) if cluster is None else None,
        slices=tuple(map(refs, slices)),
        where=tuple((ref(column), value) for column, value in where),
        shown=refs(shown),
        stacking=() if options.pool else refs(c for c in stacking if c not in settled),
        parameters=()
        if options.pool
        else refs(c for c in parameters if c not in settled and len(sample[c].keys) <= 100),
        notes=tuple(sample.notes),
    )
    _check_columns(roles, sample)
    return roles


def _check_columns(roles: Roles, sample: Sample) -> None:
    if roles.predicted and roles.predicted.columns == roles.truth.columns:
        raise ReportError("--truth and --predicted name the same column. Give each its own.")
    for source, in_truth_file in ((sample.source, False), (sample.truth_source, True)):
        names = roles.needed_names(in_truth_file)
        for part in source.parts if source else ():
            times = Counter(part.header)
            if twice := [name for name in names if times[name] > 1 and name]:
                raise ReportError(
                    f"{part.name} has {times[twice[0]]} columns named {quote(twice[0])}, and the report needs "
                    "that column. Rename or delete all but one."
                )
            if absent := [name for name in names if not times[name]]:
                raise ReportError(
                    f"{part.name} lacks the column {quote(absent[0])}, which the first part has. A folder must "
                    "hold the parts of one table; for several models, use `reportgen batch`."
                )
