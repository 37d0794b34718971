"""A program written against release 0.3.0 that uses what it added to the public API. Its data is synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import reportgen

HERE = Path(__file__).resolve().parent

random = np.random.default_rng(0)
X = random.normal(size=(600, 3))
y = (X[:, 0] + random.normal(size=600) > 0).astype(int)
model = LogisticRegression().fit(X[:300], y[:300])
X_test, y_test = X[300:], y[300:]

linear = reportgen.build(y_true=y_test, y_score=model.predict_proba(X_test), classes=model.classes_, gate="f1 > 0.5")
linear.check()
assert linear.passed and abs(linear.metrics["accuracy"].value - model.score(X_test, y_test)) < 1e-9
assert len(linear.to_frame()) > len(linear.metrics)

stump = DecisionTreeClassifier(max_depth=1).fit(X[:300], y[:300])
tree = reportgen.evaluate(stump, X_test, y_test, baseline=model, reference=(X[:300], y[:300]))
assert tree.comparison.paired and tree.reference and tree.card.prediction_time

board = reportgen.compare({"linear": linear, "tree": tree}, rank_by="roc_auc")
assert len(board.to_frame()) == 2
board.save("models.html")

loans, stored = (
    reportgen.build(HERE / "loans.csv", config=HERE / "loans.toml"),
    reportgen.Report.load(HERE / "loans.json"),
)
assert [band.label for band in loans.bands] == [band.label for band in stored.bands]
assert loans.periods and loans.net_benefit and loans.scan and loans.over_time

runs = reportgen.build(HERE / "runs.csv", repeat="run", baseline=HERE / "runs-baseline.csv", gate="recall > 0.99")
assert len(runs.repeats) == 3
try:
    runs.check()
except AssertionError as error:
    assert "recall > 0.99" in str(error)
else:
    raise SystemExit("The gate should fail.")

hiring = reportgen.build(pd.read_csv(HERE / "hiring.csv"), protected="sex", threshold=0.5)
assert hiring.adverse_impact and hiring.verdict.headline in str(hiring)
print("The program ran.")
