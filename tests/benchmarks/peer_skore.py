"""skore's EstimatorReport on a prediction file: its metrics table and four plots, as one HTML file."""

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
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


frame = pd.read_csv(sys.argv[1])
rows, truth = frame[["y_pred", "y_score"]], frame["y_true"]
report = EstimatorReport(Stored().fit(rows, truth), X_test=rows, y_test=truth, pos_label=1)
page = io.StringIO()
page.write(pd.DataFrame(report.metrics.summarize().frame()).to_html())
metrics = report.metrics
for display in (metrics.roc, metrics.precision_recall, metrics.confusion_matrix, report.inspection.calibration_curve):
    (display().plot() or plt.gcf()).savefig(page, format="svg")
Path(sys.argv[2]).write_text(page.getvalue())
