"""Telling a name for a subject, such as patient_id, from one for a subject's attribute, such as patient_age."""

import re

from reportgen.inputs.detect.claims import Context
from reportgen.inputs.table.names import ColumnRef, words_of

_SUBJECT = (
    "patient|pat(?=id)|pt(?=id)|customer|cust|client|user|usr|account|acct|subject|subj|participant|session|member|person|"
    "individual|household|borrower|applicant|student|employee|speaker|author|respondent|donor|subscriber|visitor|"
    "buyer|player|driver|policyholder|cardholder|device"
)
_KEY = "id|ids|no|nr|nbr|num|number|key|code|uid|uuid|guid|ref|hash|idx|index|name|identifier"
_NAMES_SUBJECT = re.compile(rf"(?:{_SUBJECT})(?:unique)?(?:{_KEY})?|(?:id|uid|uuid)(?:{_SUBJECT})|mrn|usubjid")
_SUBJECT_WITH_KEY = re.compile(rf"(?:{_SUBJECT})(?:{_KEY})")
# So few values are kinds of subject, as in the school subjects of a benchmark.
_HANDFUL = 10


def names_subject(name: str) -> bool:
    words = words_of(name)
    if _NAMES_SUBJECT.fullmatch("".join(words)):
        return True
    # After other words it takes a key: hashed_user_id is a subject, and is_new_customer is not.
    return any(_SUBJECT_WITH_KEY.fullmatch("".join(words[start:])) for start in range(1, len(words)))


def _holds_subjects(context: Context, column: ColumnRef) -> bool:
    values = context.sample[column]
    if values.fractional or values.holds_lists or len(values.spellings) <= _HANDFUL:
        return False
    return context.sample.is_in_every_part(column)


def find_subject(context: Context) -> ColumnRef | None:
    """Of the columns that name a subject, the one that repeats most."""
    sample = context.sample
    # In speaker recognition, the speaker is the class.
    labels = {column for claim in context.upheld if claim.role in ("truth", "predicted") for column in claim.columns}
    named = [column for column in (*sample.own_columns, *sample.truth_file_columns) if names_subject(column.name)]
    found = [column for column in named if column not in labels and _holds_subjects(context, column)]
    return min(found, key=lambda column: len(sample[column].spellings), default=None)
