"""From a header, a sample and the options to a role for each column."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.assembly import matches_by_position, roles_of
from reportgen.inputs.detect.claims import Claim, Context
from reportgen.inputs.detect.determined import decide
from reportgen.inputs.detect.recognition import recognise
from reportgen.inputs.detect.refusal import refusal
from reportgen.inputs.detect.resolver import resolve, with_options
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.detect.sample import ColumnSample, Sample, with_variety
from reportgen.inputs.detect.suggestions import Read
from reportgen.inputs.table.names import ColumnRef, name_key
from reportgen.inputs.table.table import Part, Source
from reportgen.options import ReadingOptions
from reportgen.wording import quote

_MOST_COMPARED_COLUMNS = 50


def context_of(source: Source, truth_source: Source | None, options: ReadingOptions) -> Context:
    """The sample and its layout, with the roles that the options give."""
    leading_rows = min(len(source.sample), len((truth_source or source).sample))
    sample = Sample(with_variety(source), truth_source and with_variety(truth_source), leading_rows=leading_rows)
    layout = recognise(sample, options)
    if layout.label_prefix:
        sample = replace(sample, label_prefix=layout.label_prefix)
    return with_options(Context(sample, layout, options))


def detect(source: Source, truth_source: Source | None, options: ReadingOptions, compared: bool, read: Read) -> Roles:
    """`compared` says that the rows will be matched with another model's. `read` tries out a refusal's suggestions."""
    resolution = decide(context_of(source, truth_source, options))
    if resolution.question:
        raise refusal(resolution, read)
    context = resolution.context
    if truth_source and matches_by_position(context) and not options.where:
        _check_same_order(context)
    for claim in context.upheld:
        if claim.shape == "columns" and not claim.given:
            _check_later_parts(context.sample, claim)
    return roles_of(resolution, compared)


def columns_holding_scores(
    source: Source, truth_source: Source | None, options: ReadingOptions, names: Sequence[str]
) -> dict[str, bool]:
    """For each of the columns that `batch --each` names, whether it holds scores rather than labels."""
    context = context_of(source, truth_source, options)
    sample = context.sample
    columns = [sample.named(name, "--each") for name in dict.fromkeys(names)]
    # The first model's column helps to find the truth, and none of them is the truth.
    first = Claim("score" if sample[columns[0]].fractional else "predicted", (columns[0],), "given to --each")
    resolution = resolve(context.upholding(first, Claim("predicted", tuple(columns), "given to --each", "none")))
    truth = resolution.context.holder("truth")
    if truth is None:
        raise refusal(resolution, read=None)
    classes = context.upholding(truth).classes
    return {column.name: evidence.holds_scores(sample[column], classes, len(classes) <= 2) for column in columns}


def _are_keys_in_common(first: ColumnSample, second: ColumnSample) -> bool:
    if any(len(values.keys) <= len(values) / 2 for values in (first, second)):
        return False
    shared = len(first.keys & second.keys)
    # Two columns of numbers have a few in common by chance.
    return shared > (len(first.keys) / 2 if first.numeric else 0)


def _check_same_order(context: Context) -> None:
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


def _check_later_parts(sample: Sample, claim: Claim) -> None:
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
