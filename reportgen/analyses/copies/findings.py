"""Copied rows make the evidence look stronger than it is."""

from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import count, counted, share


@rule("warning", "evidence", tasks=EVERY_TASK)
def repeated_rows(report: ReportData) -> Observation | None:
    reading = report.reading
    is_said_already = reading.repeated_ids or reading.repeated_subjects
    is_meant = report.clusters or "count" in reading.columns
    if report.copied_share is None or is_meant or is_said_already:
        return None
    copied, output = f"{report.copied_share:.0%}", "score" if report.classes else "prediction"
    return Observation(
        "Rows seem to be copies of one another",
        f"About {copied} of the rows have the {output} and the truth of another, far more than ties explain. "
        "Intervals take them to be independent, so they are too narrow.",
        "If the data was oversampled, or a join multiplied it, evaluate the original rows. If such rows are one "
        "subject's, keep them and name the subject's column with --cluster.",
        gist=f"about {copied} of the rows seem to be copies, so the intervals are too narrow",
    )


@rule("warning", "evidence", tasks=EVERY_TASK)
def shared_rows(report: ReportData) -> Observation | None:
    shared = report.rows_in_reference
    if not shared:
        return None
    chosen = " The threshold was chosen on the reference, so it flatters these rows." if report.threshold_choice else ""
    return Observation(
        "The reference holds evaluated rows",
        f"By their ids or their exact values, the reference holds {counted(shared, 'evaluated row')} "
        f"({share(shared / report.rows)}). "
        f"That makes the two samples look more alike than they are.{chosen}",
        "If they are the same cases, take them out of the reference, and check that the model was not trained on "
        "them. If they are the same subjects at another time, acknowledge this with --ignore shared-rows.",
        gist=f"the reference holds {count(shared)} of the {counted(report.rows, 'evaluated row')}",
    )
