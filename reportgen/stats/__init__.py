"""From predictions to figures: tallies, metrics, intervals, curves and comparisons."""
