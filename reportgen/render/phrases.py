"""Words that several formats share."""

COMPARISON_WORDS = {
    "better": "Better than",
    "worse": "Worse than",
    "mixed": "Better in some ways and worse in others than",
    "indistinguishable": "On this data it cannot be told apart from",
}
STANDING_WORDS = {
    "leader": "leader",
    "indistinguishable": "cannot be told apart",
    "behind": "behind",
    "untested": "not tested",
}
