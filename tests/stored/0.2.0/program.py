"""A program written against release 0.2.0 that uses what it added to the public API. Its data is synthetic."""

from pathlib import Path

import numpy as np

from reportgen import Report, build

HERE = Path(__file__).resolve().parent

audit, stored = build(HERE.parent / "0.1.0" / "audit.csv", config=HERE / "audit.toml"), Report.load(HERE / "audit.pdf")
assert (audit.positive, audit.clusters, audit.passed) == ("default", 30, False)
for name, then in stored.metrics.items():
    now = audit.metrics[name]
    assert np.allclose([now.value, now.low, now.high], [then.value, then.low, then.high]) and now.method == then.method
assert audit.verdict.headline.startswith("Failed") and audit.verdict.judgement and audit.independent_rows

points = build(HERE / "points.csv", truth="bad", score="points", lower_is_positive=True, threshold=590)
assert points.lower_is_positive and points.metrics["gini"].value > 0 and points.point("in-use").threshold <= 590

answers = build(HERE / "answers.csv", abstain=["missing", "unknown"])
assert answers.metrics["coverage"].value < 1 and answers.reading.stray_answers

logits = build({"a": [1, 0, 1, 0], "b": [0, 1, 0, 1], "s": [[2, 0], [0, 1], [1, 3], [0, 2]]},
               truth={"x": "a", "y": "b"}, score="s", classes=["x", "y"], logits=True, no_header=False)  # fmt: skip
assert logits.reading.probabilities and logits.metrics["accuracy"].value == 0.75
print("The program ran.")
