"""Step 2: each metric states its value, its influence and its properties."""

# isort: off
# Importing these registers their metrics, in the order that reports list them.
from reportgen.stats.metrics import label_metrics, ranking_metrics, multiclass_metrics, probability_metrics  # noqa: F401
