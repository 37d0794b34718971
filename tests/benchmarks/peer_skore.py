"""skore's EstimatorReport on a prediction file: its metrics table and plots, as one HTML file."""

import io
import sys
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from skore import EstimatorReport


class Stored(ClassifierMixin, BaseEstimator):
    """skore evaluates an estimator, so this one hands back the file's predictions."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return X["y_pred"].to_numpy()

    def predict_proba(self, X):
        return np.column_stack([1 - X["y_score"], X["y_score"]])


class StoredAmounts(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return X["y_pred"].to_numpy()


frame = pd.read_csv(sys.argv[1])
rows, truth = frame.drop(columns="y_true"), frame["y_true"]
if sys.argv[3:] == ["regression"]:
    report = EstimatorReport(StoredAmounts().fit(rows, truth), X_test=rows, y_test=truth)
    errors = report.metrics.prediction_error()
    plots = [partial(errors.plot, kind=kind) for kind in ("actual_vs_predicted", "residual_vs_predicted")]
else:
    report = EstimatorReport(Stored().fit(rows, truth), X_test=rows, y_test=truth, pos_label=1)
    metrics = report.metrics
    displays = metrics.roc, metrics.precision_recall, metrics.confusion_matrix, report.inspection.calibration_curve
    plots = [display().plot for display in displays]
page = io.StringIO()
page.write(pd.DataFrame(report.metrics.summarize().frame()).to_html())
for plot in plots:
    (plot() or plt.gcf()).savefig(page, format="svg")
Path(sys.argv[2]).write_text(page.getvalue())
