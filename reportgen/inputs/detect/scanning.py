"""--scan: which columns to search for weak groups, and whether each holds measurements or categories."""

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.claims import Context
from reportgen.inputs.detect.leaks import Leaks
from reportgen.inputs.detect.roles import Carried, Roles, show
from reportgen.inputs.detect.sample import ColumnSample
from reportgen.inputs.settle.codes import has_code_word, names_codes
from reportgen.inputs.settle.dates import look_like_dates
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef, is_unnamed
from reportgen.wording import listing

ALL = "all"
MOST_SCANNED = 100


def _is_measured(values: ColumnSample) -> bool:
    """Flags and codes are categories, though they are written as numbers."""
    text = cells.present_texts(values.column)
    if not len(text) or cells.matches(text, cells.NUMERIC).mean() < 0.99:
        return False
    if values.fractional:
        return True
    return len(np.unique(values.present)) > 2 and not names_codes(values.name)


def _names_rows(values: ColumnSample, is_measured: bool) -> bool:
    """Ids under any name, row numbers and free text make no groups."""
    if is_measured:
        return not values.fractional and len(values.present) > 2 and bool((np.diff(values.present) > 0).all())
    text = cells.present_texts(values.column)
    if not len(text) or look_like_dates(text):
        return False
    return len(values.spellings) > max(len(values) / 2, 20) or (values.unique and has_code_word(values.name))


def _without_role(context: Context, roles: Roles) -> list[ColumnRef]:
    """A column that is sliced, protected or shown is a feature all the same."""
    sample = context.sample
    taken = {column for claim in context.upheld if claim.role != "protected" for column in claim.columns}
    taken.update(filter(None, (roles.cluster, roles.subject, roles.seed)))
    # Where both files have a column, it is searched once.
    theirs = (column for column in sample.truth_file_columns if sample.namesake(column) is None)
    columns = (column for column in (*sample.own_columns, *theirs) if column not in taken)
    return [column for column in columns if not is_unnamed(column.name) and sample.is_in_every_part(column)]


def _features(context: Context, roles: Roles) -> tuple[list[ColumnRef], list[ColumnRef]]:
    """The columns that `all` stands for, and those that it passes over as leaks."""
    features: list[ColumnRef] = []
    leaked: list[ColumnRef] = []
    leaks = Leaks(context)
    for column in _without_role(context, roles):
        values = context.sample[column]
        if values.holds_lists or _names_rows(values, is_measured := _is_measured(values)):
            continue
        (leaked if leaks.includes(column, is_measured) else features).append(column)
        if len(features) > MOST_SCANNED:
            break
    return features, leaked


def _named(context: Context, name: str) -> ColumnRef:
    column = context.sample.named(name, "--scan")
    if column in context.truth.columns:
        raise ReportError(
            f"{show(column)} is the truth, so it cannot be searched for weak groups. Drop it from --scan."
        )
    if context.sample[column].holds_lists:
        raise ReportError(f"{show(column)} holds lists, and --scan needs one value in each cell.")
    return column


def scanned_columns(context: Context, roles: Roles) -> tuple[tuple[Carried, ...], list[str]]:
    """The columns, and a note on any that are left out."""
    given, source = context.options.scan, context.sample.source.name
    columns, leaked = _features(context, roles) if ALL in given else ([], [])
    columns = list(dict.fromkeys([*columns, *(_named(context, name) for name in given if name != ALL)]))
    if len(columns) > MOST_SCANNED:
        raise ReportError(
            f"{source} has over {MOST_SCANNED} columns to search, which is the limit. Name those that matter with "
            "--scan COL."
        )
    if not columns:
        raise ReportError(f"--scan all found no feature in {source}. Save the model's inputs beside its predictions.")
    forms = (Carried(c, "measurements" if _is_measured(context.sample[c]) else "categories") for c in columns)
    notes = []
    if leaked := [column for column in leaked if column not in columns]:
        notes.append(
            f"The search for weak groups left out what seems to come from the truth or from a model: "
            f"{listing(map(show, leaked), 8)}. To search such a column too, name it with --scan."
        )
    return tuple(forms), notes
