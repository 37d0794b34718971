"""The class names that Spark keeps for an indexed label. Its predictions are indices into them too."""

from reportgen.inputs.detect.claims import Claim, Context, is_called
from reportgen.inputs.table.labels import label_key
from reportgen.inputs.table.names import ColumnRef
from reportgen.wording import listing, quote, typed

_OWN_OUTPUT = ("prediction", "probability", "rawPrediction")


def _names_of(context: Context, column: ColumnRef) -> tuple[str, ...]:
    return tuple(context.sample.source_of(column).marked_labels.get(column.name, ()))


def _indices(names: tuple[str, ...]) -> set[str]:
    return set(map(str, range(len(names))))


def _was_indexed_into(context: Context, original: ColumnRef, marked: ColumnRef) -> bool:
    sample, names = context.sample, _names_of(context, marked)
    if original == marked or original.in_truth_file or marked.in_truth_file or not sample[original].categorical:
        return False
    keys = {str(index): label_key(name) for index, name in enumerate(names)}
    pairs = zip(sample[marked].row_keys(), sample[original].row_keys(), strict=True)
    return all(keys.get(index) == label for index, label in pairs if label)


def _names_for_indexed_truth(context: Context) -> tuple[str, ...]:
    """Gates and stored reports hold the indices, so names replace them only where the indices cannot be meant."""
    truth, options = context.truth, context.options
    names = _names_of(context, truth.column)
    if options.classes or options.class_name or not context.classes <= _indices(names):
        return ()
    keys = set(map(label_key, names))
    if options.positive is not None and label_key(options.positive) in keys - _indices(names):
        return names
    if truth.given or is_called(truth.column, context.layout.truth) or keys.isdisjoint(_indices(names)):
        return ()
    # The file has the same numbers with another meaning, and the user thinks in those.
    has_original = any(_was_indexed_into(context, column, truth.column) for column in context.free)
    return names if has_original else ()


def _names_for_original_truth(context: Context) -> tuple[str, ...]:
    """Where the truth is the column from which an indexed label was made."""
    for column in context.free:
        if (names := _names_of(context, column)) and _was_indexed_into(context, context.truth.column, column):
            return names
    return ()


def indexed_classes(context: Context, claim: Claim) -> tuple[str, ...]:
    """The classes, if the claim's labels or the places in its vectors are to be read as indices into them."""
    if _names_of(context, context.truth.column):
        return _names_for_indexed_truth(context)
    if claim.role != "truth" and is_called(claim.column, _OWN_OUTPUT) and not context.options.classes:
        return _names_for_original_truth(context)
    return ()


def notes(context: Context) -> list[str]:
    """What the indices stand for, where they stay the classes."""
    names = _names_of(context, context.truth.column)
    renamed = [(str(index), name) for index, name in enumerate(names) if str(index) != label_key(name)]
    if not renamed or context.options.class_name or _names_for_indexed_truth(context):
        return []
    meanings = listing((f"{index} is {quote(name)}" for index, name in renamed), 12)
    example = typed("--class-name", "=".join(renamed[0]))
    return [f"The classes are Spark's indices: {meanings}. To show the names, give {example} and so on."]
