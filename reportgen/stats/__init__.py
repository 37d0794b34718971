"""Tallies, metrics, intervals and contrasts, for all the parts of the rows at once. The whole is one part."""

# Importing these registers their metrics, in the order that reports list them.
from reportgen.stats import label_metrics, mark_metrics, number_metrics, scale_metrics, score_metrics  # noqa: F401

# isort: split
from reportgen.stats import deployment_metrics  # noqa: F401
