"""Words that head a column or a row and are no metric. The glossary explains those that its page uses."""

_CHANCE = "How often chance alone would give a difference this large, if there were none."

TERMS = {
    "p-value": f"{_CHANCE} Under 0.05 is commonly taken as more than chance. It says nothing of the size.",
    "Adjusted p-value": f"{_CHANCE} It is raised for the number of tests made (Holm's correction), since among many "
    "tests some look striking by luck.",
    "Interval": "The range of values that fit these rows. One made this way holds the true figure in the stated share "
    "of samples; fewer rows give a wider one.",
    "Trivial model": "It always gives the commonest answer, or one constant score. A model is worth only what it gains "
    "over that.",
    "Threshold": "The score at which a row begins to be called positive.",
    "False alarms": "Rows called positive that are not: false positives.",
    "Missed": "Positive rows that were not called positive: false negatives.",
    "Youden": "The threshold at which recall most exceeds the false positive rate.",
    "PSI": "The population stability index: how far the model's output has moved between two samples. 0 is not at all.",
    "O:E": "The events observed, over those that the probabilities add up to. Above 1, the probabilities are too low.",
    "Against the leader": "Whether a paired test finds the model worse than the first by more than chance explains. "
    "Not being told apart does not make two models equal.",
    "Mean rank": "The model's place on each data set, averaged; 1 is best. Models that tie share their places.",
}
