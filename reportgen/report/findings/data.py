"""What in the data itself weakens the figures."""

from collections import Counter

from reportgen.records import ClassResult
from reportgen.report.findings.facts import names_of
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import capitalised, count, counted, listing, quote, share, typed


def _examples(report: ReportData, judged: list[ClassResult]) -> list[tuple[int, ClassResult]]:
    """How many independent, evenly weighted rows each class is worth, from the fewest up."""
    ordered = sorted(judged, key=lambda result: result.examples)
    examples = [(result.examples, result) for result in ordered]
    if report.independent_rows is not None and ordered and ordered[0].examples:
        # What clusters cost the report as a whole is mostly what they cost its rarest class.
        worth = report.independent_rows / (report.effective_rows or report.rows)
        examples[0] = max(round(ordered[0].examples * worth), 1), ordered[0]
    return examples


def _too_few(examples: int, message: str, gist: str, report: ReportData) -> Observation:
    if examples < report.limits.very_few_examples:
        advice = "Treat these figures as a first look, and collect more real cases. Copies add nothing."
        return Observation("Far too few examples to judge", f"{message}.", advice, gist=gist)
    advice = "Quote the intervals, and collect more real cases if you can."
    return Observation("Few examples, so the figures are rough", f"{message}.", advice, gist=gist)


def _few_rows(report: ReportData) -> Observation | None:
    examples = round(report.independent_rows or report.effective_rows or report.rows)
    if examples >= report.limits.few_examples:
        return None
    clause = f"the data {'has' if examples == report.rows else 'is worth'} only {counted(examples, 'row')}"
    return _too_few(examples, capitalised(clause), f"{clause}, so the figures are rough", report)


@rule("warning", "evidence", tasks=EVERY_TASK)
def few_examples(report: ReportData) -> Observation | None:
    if not report.classes:
        return _few_rows(report)
    judged = [result for result in report.classes if result.rows or report.task == "binary"]
    few = [
        (examples, result) for examples, result in _examples(report, judged) if examples < report.limits.few_examples
    ]
    if not few:
        return None
    examples, fewest = few[0]
    if not fewest.rows:
        message = f"{quote(fewest.label)} has no rows"
    elif examples == fewest.rows:
        message = f"{quote(fewest.label)} has only {counted(examples, 'row')}"
    else:
        cause = "weights" if examples == fewest.examples else "clusters"
        message = f"{quote(fewest.label)} counts, with its {cause}, as only {counted(examples, 'row')}"
    gist = f"{message}, so the figures are rough"
    recall = fewest.metrics.get("recall")
    if recall and recall.low is not None and recall.high is not None:
        message += f", so its recall could be anywhere from {share(recall.low)} to {share(recall.high)}"
    if len(few) > 1:
        others = counted(len(few) - 1, "other class has", "other classes have")
        message += f". {others} under {report.limits.few_examples} rows too"
    return _too_few(examples, message, gist, report)


def _unlabelled(report: ReportData) -> dict[str, int]:
    """Rows that were kept for their predictions, if they are many. Page one names immature periods already."""
    rows = report.reading.rows_unlabelled - sum(period.unlabelled for period in report.immature_periods)
    is_many = report.has_truth and rows > report.limits.unlabelled * (rows + report.rows)
    return {"no true label": rows} if is_many else {}


@rule("warning", "evidence", needs_truth=False)
def rows_dropped(report: ReportData) -> Observation | None:
    dropped = Counter(report.reading.rows_dropped) + Counter(_unlabelled(report))
    if not dropped or report.reading.errored:  # errored-samples names those
        return None
    total = sum(dropped.values())
    reasons = listing(f"{rows:,} with {reason}" for reason, rows in dropped.items())
    return Observation(
        f"{counted(total, 'row was', 'rows were')} left out",
        f"Of {total + report.rows:,} rows, {share(total / (total + report.rows))} could not be evaluated: {reasons}.",
        "Unless that was intended, find out why. If the hard cases are the ones left out, these figures are too good.",
        gist=f"{count(total)} of {counted(total + report.rows, 'row')} could not be evaluated",
    )


@rule("warning", "evidence", tasks=("graded",))
def errored_samples(report: ReportData) -> Observation | None:
    errored = report.reading.errored
    if errored is None:
        return None
    which = f"{errored.rows:,} of {counted(report.rows + errored.unmarked, 'sample')}"
    fates = {"left out": errored.unmarked, "counted with the tool's mark": errored.rows - errored.unmarked}
    fate = listing(f"{rows:,} {'is' if rows == 1 else 'are'} {what}" for what, rows in fates.items() if rows)
    return Observation(
        f"{which} met an error, or got no mark",
        f"As in {report.reading.layout}'s own figure, {fate}. The full report names the first of them.",
        "Run them again. Errors that count as wrong understate the model, and hard questions left out flatter it.",
        gist=f"{which} met an error or got no mark",
    )


@rule("warning", "data")
def lookalike_labels(report: ReportData) -> Observation | None:
    if not report.reading.lookalikes:
        return None
    groups = listing((" / ".join(map(quote, group[:4])) for group in report.reading.lookalikes), 3)
    return Observation(
        "Some classes look like one class spelt two ways",
        f"These differ only in case or punctuation, and were kept apart: {groups}.",
        "If they are the same, spell them one way in the file.",
    )


@rule("warning", "evidence", needs_truth=False)
def repeated_ids(report: ReportData) -> Observation | None:
    if not report.reading.repeated_ids:
        return None
    advice = (
        "If an id's rows are one subject's, keep them and name the column with --cluster. If they are several runs, "
        "name their column with --repeat, or pick one with --where. Delete only rows that were copied by mistake."
    )
    if seed := report.reading.stacked_runs:
        advice = f"{quote(seed)} seems to tell training runs apart. If so, give {typed('--repeat', seed)}."
    return Observation(
        "Ids repeat",
        f"{counted(report.reading.repeated_ids, 'row has', 'rows have')} the id of an earlier row. "
        "Intervals take such rows to be independent, so they may be too narrow.",
        advice,
        gist="ids repeat, so the intervals may be too narrow",
    )


@rule("note", "data")
def unseen_class(report: ReportData) -> Observation | None:
    unseen = [result for result in report.classes if not result.rows]
    if not unseen:
        return None
    message = f"This data cannot show whether the model finds {'that class' if len(unseen) == 1 else 'those classes'}"
    advice = "Add examples, or check the labels' spelling."
    if predicted := sum(result.counts.fp for result in unseen if result.counts):
        is_a_count = report.effective_rows is None and not report.repeats
        message += f", which it predicts {counted(predicted, 'time') if is_a_count else 'for some rows'}"
        if not report.scale:
            advice += " If such an answer is a refusal and no class, name it with --abstain."
    return Observation(f"No row belongs to {names_of(unseen, 'or')}", f"{message}.", advice)
