"""Refusing files whose rows are in different orders, and parts whose class columns differ."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.claims import Claim, Context
from reportgen.inputs.detect.roles import show
from reportgen.inputs.detect.sample import ColumnSample, Sample
from reportgen.inputs.table.names import ColumnRef, name_key
from reportgen.inputs.table.table import Part
from reportgen.wording import quote

_MOST_COMPARED_COLUMNS = 50


def _are_keys_in_common(first: ColumnSample, second: ColumnSample) -> bool:
    if any(len(values.keys) <= len(values) / 2 for values in (first, second)):
        return False
    shared = len(first.keys & second.keys)
    # Two columns of numbers have a few in common by chance.
    return shared > (len(first.keys) / 2 if first.numeric else 0)


def check_same_order(context: Context) -> None:
    """Before a join by position: what else the two files share must agree row by row."""
    sample, rows = context.sample, context.sample.leading_rows
    own, theirs = (
        [column for column in columns if not sample[column].fractional][:_MOST_COMPARED_COLUMNS]
        for columns in (context.free, context.free_for_truth)
    )
    for first, second in product(own, theirs):
        alike = name_key(first.name) == name_key(second.name) or _are_keys_in_common(sample[first], sample[second])
        if alike and sample[first].row_keys()[:rows] != sample[second].row_keys()[:rows]:
            raise ReportError(
                f"{sample.source.name}: {show(first)} and {show(second)} differ row by row, so the files may be in "
                "different orders. Name one id column of both with --id, or give --id none to join by position."
            )


def check_later_parts(sample: Sample, claim: Claim) -> None:
    """The first part's header names the classes, so a further class in a later part would be lost."""
    source = sample.source_of(claim.column)
    before, _, after = claim.column.name.rpartition(claim.classes[0])
    for part in source.parts[1:]:
        further = [name for name in part.header if name not in source.sample.columns]
        further = [name for name in further if name.startswith(before) and name.endswith(after)]
        if further and (before or after or _sums_change(part, claim.columns, further)):
            raise ReportError(
                f"{part.name} has the class column {quote(further[0])}, which {source.parts[0].name} lacks. Give "
                "every part a column for each class; for several models, use `reportgen batch`."
            )


def _sums_change(part: Part, columns: Sequence[ColumnRef], further: list[str]) -> bool:
    """Where columns have the classes' bare names, only their values tell a further class from a feature."""
    names = [column.name for column in columns]
    block = next(part.blocks(names + further), None) if set(names) <= set(part.header) else None
    if block is None or not any(ColumnSample(block, name).probabilities for name in further):
        return False
    sums = np.sum([ColumnSample(block, name).numbers for name in names], axis=0)
    return bool((sums < 0.97).any())
