"""From a header, a sample and the options to a role for each column."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.assembly import matches_by_position, roles_of
from reportgen.inputs.detect.claims import Claim, Context
from reportgen.inputs.detect.consistency import check_later_parts, check_same_order
from reportgen.inputs.detect.determined import decide
from reportgen.inputs.detect.recognition import recognise
from reportgen.inputs.detect.refusal import refusal
from reportgen.inputs.detect.resolver import resolve, with_options
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.detect.sample import Sample
from reportgen.inputs.detect.suggestions import Read
from reportgen.inputs.detect.variety import with_variety
from reportgen.inputs.table.table import Source
from reportgen.options import ReadingOptions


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
        check_same_order(context)
    for claim in context.upheld:
        if claim.shape == "columns" and not claim.given:
            check_later_parts(context.sample, claim)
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
