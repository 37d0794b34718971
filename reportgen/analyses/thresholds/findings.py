"""What a report says of thresholds: an answer to each question that was asked, and the findings."""

from collections.abc import Iterator

from reportgen.analyses.thresholds import OperatingPoint, Target, ThresholdChoice, targets_of
from reportgen.report.findings.facts import cut, no_promise, present
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import capitalised, count, counted, number, quote, share

_ROWS_THAT_CURB_OPTIMISM = 1000  # of the rarer class


def _figures(point: OperatingPoint, *more: str) -> str:
    """Such as "recall is 92% and precision 40% (3% in deployment)"."""
    values = {name: result.value for name, result in point.metrics.items() if result.value is not None}
    words = f"recall is {share(values.get('recall', 0))}"
    if "fpr" in more and "fpr" in values:
        words += f", the false positive rate {share(values['fpr'])}"
    if "precision" in values:
        words += f" and precision {share(values['precision'])}"
    if "deployed_precision" in values:
        words += f" ({share(values['deployed_precision'])} in deployment)"
    return words


def _of_choice(choice: ThresholdChoice, report: ReportData) -> str:
    in_use = report.point("in-use")
    where = "the reference" if choice.on_reference else "these rows"
    figures = f": here {_figures(in_use)}" if in_use else ""
    threshold = cut(choice.short_threshold, report)
    caveat = f" {no_promise(report)}" if choice.is_assured and report.drifting_since else ""
    return f"The threshold is {threshold}, chosen on {where} as {quote(choice.label)}{figures}.{caveat}"


def _of_prevalence(prevalence: float, report: ReportData) -> Iterator[str]:
    here, deployed = report.value("precision"), report.value("deployed_precision")
    if here is not None and deployed is not None:
        yield f"At a prevalence of {share(prevalence)}, precision would be {share(deployed)}, not {share(here)}."


def _of_target(target: Target, met: OperatingPoint, report: ReportData) -> str:
    assured = report.point(target.assured)
    if assured and assured.short_threshold is not None:
        threshold = cut(assured.short_threshold, report)
        if report.drifting_since:
            return f"Over all periods together, a threshold of {threshold} gives {target.words}. {no_promise(report)}"
        return (
            f"For {target.words} on new rows, use a threshold of {threshold}: here {_figures(assured, target.metric)}."
        )
    if met.short_threshold is None:
        return f"No threshold finds a positive with {target.words}."
    threshold = cut(met.short_threshold, report)
    if assured:
        return (
            f"These rows cannot assure {target.words} at any threshold; {threshold} reaches it "
            "here, and may well miss it on new rows."
        )
    return (
        f"A threshold of {threshold} just gives {target.words} here, and may well miss it on new "
        f"rows: {_figures(met, target.metric)}."
    )


def _of_costs(lowest: OperatingPoint, report: ReportData) -> str:
    total, in_use = sum(result.support for result in report.classes), report.point("in-use")
    where = "by flagging nothing"
    if lowest.short_threshold is not None:
        where = f"at a threshold of {cut(lowest.short_threshold, report)}"
    sentence = f"On these rows the cost is lowest {where}: {number((lowest.cost or 0) / total)} a row"
    if in_use and in_use.cost is not None and in_use.counts != lowest.counts:
        now = "at the assumed threshold" if report.reading.threshold_assumed else "now"
        sentence += f", against {number(in_use.cost / total)} {now}"
    return f"{sentence}."


def _of_budget(point: OperatingPoint, report: ReportData) -> str:
    budget = point.title
    if report.deployment:
        budget += f" for every {count(round(report.deployment.total))} in deployment"
    if point.short_threshold is None:
        return f"{budget} flags nothing. {point.note}"
    note = f" {point.note}" if point.note else ""
    return f"{budget} gives a threshold of {cut(point.short_threshold, report)}: {_figures(point)}.{note}"


def answers(report: ReportData) -> Iterator[str]:
    choice = report.threshold_choice
    chosen = choice.label if choice else None
    if choice:
        yield _of_choice(choice, report)
    elif report.deployment:
        yield from _of_prevalence(report.deployment.prevalence, report)
    for target in targets_of(report.provenance.options):
        if (met := report.point(target.met)) and chosen != target.assured:
            yield _of_target(target, met, report)
    if lowest := report.point("min-cost"):
        yield _of_costs(lowest, report)
    if (budget := report.point("budget")) and chosen != "budget":
        yield _of_budget(budget, report)


@rule("warning", "evidence")
def optimistic_threshold(report: ReportData) -> Observation | None:
    choice = report.threshold_choice
    if choice is None or not choice.is_optimistic:
        return None
    rarer = min(present(report), key=lambda result: result.examples)
    return Observation(
        "The figures at this threshold are optimistic",
        f"The threshold {quote(choice.label)} was chosen on the same rows that judge it, of which "
        f"{counted(rarer.rows, 'is', 'are')} {quote(rarer.label)}. Recall, precision and their like will tend to be "
        "worse on new rows, and their intervals do not allow for that.",
        "Give --reference FILE to choose it on other rows.",
        severity="note" if rarer.examples >= _ROWS_THAT_CURB_OPTIMISM else None,
    )


@rule("warning")
def costly_decisions(report: ReportData) -> Observation | None:
    cost = report.metrics.get("cost")
    if cost is None or cost.value is None or cost.low is None or cost.trivial is None or cost.low <= cost.trivial:
        return None
    at = "at the assumed threshold of 0.5, " if report.reading.threshold_assumed else ""
    clause = f"{at}its errors cost {number(cost.value)} a row, against {number(cost.trivial)} with no model"
    return Observation(
        "Its decisions cost more than no model's would",
        f"{capitalised(clause)}, which flags all rows or none.",
        "Choose the threshold by these costs, with --threshold min-cost on the model's scores.",
        gist=clause,
    )
