"""Telling a name for a subject, such as patient_id, from one for a subject's attribute, such as patient_age."""

import re

from reportgen.inputs.table.names import words_of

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


def could_be_subjects(distinct_values: int) -> bool:
    return distinct_values > _HANDFUL
