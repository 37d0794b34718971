"""Refusing tables that would give believable wrong numbers."""

from reportgen.errors import NoTruth, ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.settle.screening import Gap
from reportgen.inputs.settle.survey import Survey
from reportgen.options import ReadingOptions
from reportgen.wording import listing, quote, typed


def _missing_prediction(gap: Gap, rows: int, roles: Roles, options: ReadingOptions) -> ReportError:
    others = f" ({rows:,} rows lack a usable prediction)" if rows > 1 else ""
    is_the_answer = gap.part == "predicted label" or roles.predicted is None or options.threshold is not None
    may_abstain = is_the_answer and gap.fault == "missing" and roles.truth.form == "single"
    abstain = "give --abstain missing to count such rows as wrong, " if may_abstain else ""
    return ReportError(
        f"{gap.cell}: the {gap.part} is {gap.fault}{others}. Leaving out a model's failures flatters it, so mend "
        f"the file, {abstain}or give --drop-missing to go on and have them counted."
    )


def check_rows(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> None:
    if survey.first_without_prediction and not options.drop_missing:
        raise _missing_prediction(survey.first_without_prediction, survey.no_prediction, roles, options)
    if not (survey.rows if roles.has_truth else survey.unlabelled):
        if survey.no_prediction and not roles.has_truth:
            raise ReportError(f"{source} has no rows with a prediction.")
        if survey.no_truth or survey.unlabelled or survey.ignored or survey.no_prediction:
            remedy = " For adverse impact alone, give --truth none." if survey.unlabelled and roles.protected else ""
            truth = show(roles.truth.columns[0])
            raise NoTruth(f"{source} has no rows with both a true label ({truth}) and a prediction.{remedy}")
        if roles.excluded:
            raise ReportError(f"--reference-where leaves no rows of {source} to evaluate. It must pick only some.")
        conditions = " ".join(typed("--where", condition) for condition in options.where)
        raise ReportError(f"{source} has no rows that match {conditions}. Check the value's spelling.")
    if roles.weight and not survey.weight:
        raise ReportError(f"{source}: every weight in {show(roles.weight)} is zero, so there is nothing to evaluate.")


def check_stacking(survey: Survey, roles: Roles, source: str, repeated_ids: int) -> None:
    for column in (*roles.stacking, *(roles.parameters if repeated_ids else ())):
        values = survey.values_of(column)
        if len(values) > 1:
            name = column.name
            raise ReportError(
                f"{source} stacks several models or splits: {show(column)} holds {listing(map(quote, values))}. "
                f"Pick one with {typed('--where', f'{name}={values[0]}')}, compare them with "
                f"`reportgen batch {typed('--model-column', name)}`, or give --pool to evaluate all rows as one."
            )


def check_decisions(scheme: Scheme, source: str) -> None:
    """Without the truth, there must be decisions, and no class is the rarer one."""
    if scheme.problem.task == "multilabel":
        raise ReportError(f"Adverse impact needs one decision a row, and {source} is multilabel.")
    if scheme.problem.task == "multiclass" or not scheme.choice.is_stated:
        remedies = listing((typed("--positive", label) for label in scheme.classes.labels), last="or")
        raise ReportError(f"{source}: nothing shows which decision is the favourable one. Say which with {remedies}.")
    if not scheme.problem.has_labels:
        raise ReportError(f"{source} has scores and no decisions. Say who is selected with a number for --threshold.")
