"""Columns whose names say that a file pools what is better kept apart: training runs, or data sets."""

from collections.abc import Collection

from reportgen.inputs.detect.claims import Context, called
from reportgen.inputs.table.names import ColumnRef

SEEDS = ("seed", "random_seed", "random_state", "run", "run_id", "repeat", "repetition", "replicate", "rep", "trial")
DATASETS = ("dataset", "dataset_name", "dataset_id", "benchmark", "corpus", "test_set", "eval_set")
_MOST_VALUES = 200


def pooled_column(context: Context, names: Collection[str], settled: Collection[ColumnRef | None]) -> ColumnRef | None:
    """`settled` are the columns that the user is known to be aware of."""
    sample = context.sample
    taken = {column for claim in context.upheld if claim.role != "stacking" for column in claim.columns}
    for column in called(sample.own_columns, names):
        if column in settled or column in taken or not sample.is_in_every_part(column):
            continue
        values = sample[column]
        if not (values.unique or values.fractional or values.holds_lists) and len(values.spellings) <= _MOST_VALUES:
            return column
    return None
