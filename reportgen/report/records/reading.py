"""How the input was read."""

from pydantic import Field

from reportgen.report.records.figures import Record


class StrayAnswer(Record):
    """An answer that was taken as an abstention. An empty label is a missing answer."""

    label: str
    rows: int


class RepeatedSubjects(Record):
    """A column that names a subject, such as a patient, whose values repeat."""

    column: str
    subjects: int


class Reading(Record):
    """How the input was understood, and what became of each row."""

    layout: str
    columns: dict[str, str]
    decisions: list[str] = Field(description="Where the positive class and the predicted labels come from.")
    notes: list[str] = []
    rows_read: int
    rows_filtered: int = 0
    rows_dropped: dict[str, int] = {}
    rows_unlabelled: int = Field(default=0, description="Rows without a true label, whose predictions are still used.")
    rows_only_in_truth: int = Field(default=0, description="Labelled rows of a truth file that covers more than these.")
    rows_of_other_runs: int = Field(default=0, description="With --repeat, the other counts are those of one run.")
    stacked_runs: str | None = Field(
        default=None, description="A column that seems to tell pooled training runs apart."
    )
    ids_digest: str | None = Field(default=None, description="Of the evaluated rows' ids, in any order.")
    lookalikes: list[list[str]] = []
    repeated_ids: int = 0
    rows_not_summing_to_one: int = 0
    score_range: tuple[float, float] | None = None
    probabilities: bool = False
    shown_columns: list[str] = []
    unused: list[str] = Field(
        default=[], description="Sentences on columns that look like predictions, and were not used."
    )
    truth_may_be_prediction: bool = Field(default=False, description="The scores determine the truth in every row.")
    threshold_assumed: bool = Field(default=False, description="Labels come from a cut at 0.5 that nobody chose.")
    stray_answers: list[StrayAnswer] = Field(default=[], description="The commonest abstentions, most frequent first.")
    repeated_subjects: RepeatedSubjects | None = None
