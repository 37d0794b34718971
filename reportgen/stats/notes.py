"""What a careful reader must know about how a report's figures came about."""

from reportgen import limits
from reportgen.predictions import Problem
from reportgen.report.records import ClassResult
from reportgen.stats.tally.tally import Tally
from reportgen.wording import count, counted, listing, quote, significant


def notes_on(tally: Tally, problem: Problem, classes: list[ClassResult], error_bound: float) -> list[str]:
    notes = []
    if problem.weighted:
        notes.append(
            "Counts are sums of sample weights, and intervals allow for them. By Kish's measure, the "
            f"{count(tally.rows)} rows are worth {count(round(tally.size))} of equal weight."
        )
    if problem.abstains:
        notes.append(
            "A row with no answer is wrong for every class: it lowers recall, specificity and accuracy, and counts "
            "in both error rates. Precision is of the answers given."
        )
    if problem.binned and problem.scores != "none":
        notes.append(
            f"The scores exceed the exact tables' size ({limits.ROWS_AT_ONCE:,} rows or "
            f"{limits.SCORES_AT_ONCE:,} scores), so ranking metrics, curves and the calibration fit use "
            f"{'log-odds' if problem.probabilities else 'narrow'} bins. That moves an overall ROC AUC by at most "
            f"{significant(max(error_bound, 1e-9), 2)}. Label metrics and losses are exact."
        )
    if problem.scores == "class" and (clipped := sum(losses.clipped for losses in tally.losses)):
        notes.append(
            f"Log loss keeps probabilities just above 0. That touched {counted(clipped, 'prediction')} that gave "
            "the truth no chance, and each adds about 36 to the sum. Scores of exactly 0 or 1 also sway "
            "the calibration slope."
        )
    averaged = [
        result
        for result in classes
        if result.counts and (problem.task == "multilabel" or result.support or result.counts.fp)
    ]
    for name in ("precision", "recall"):
        if skipped := [quote(result.label) for result in averaged if result.metrics[name].value is None]:
            notes.append(f"Averages of {name} count {listing(skipped)} as 0, because it is undefined there.")
    absent = [quote(result.label) for result in classes if not result.support]
    if absent and problem.scores == "class" and problem.task != "binary":
        notes.append(f"Averages of ranking metrics leave out {listing(absent)}, to which no row belongs.")
    if problem.task == "multiclass" and problem.probabilities:
        notes.append("Calibration figures judge the top score: is the model right as often as it claims?")
    return notes


def not_computed(problem: Problem) -> list[str]:
    missing = []
    if problem.scores == "none":
        missing.append(
            "No curves, ROC AUC, average precision or calibration: these need a score or a probability "
            "for each row, and the input holds predicted labels only."
        )
    elif problem.scores == "top":
        missing.append(
            "No ROC or precision-recall curves, log loss or Brier score: these need every class's "
            "probability, and the input holds only the predicted class's."
        )
    elif not problem.probabilities:
        missing.append("No log loss, Brier score or calibration: the scores are not probabilities.")
    if not problem.has_labels and not problem.risk_model:
        missing.append(
            "No confusion matrix, precision, recall or accuracy for the model as it stands: the input has no "
            "predicted labels and the scores have no natural cut. Give one with --threshold."
        )
    return missing
