"""Writes two regressors' cross-validated predictions: `python examples/diabetes.py out`.

The data ships with scikit-learn: 442 patients, and how far their diabetes had progressed after a year. It is from
Efron, Hastie, Johnstone and Tibshirani, "Least Angle Regression", Annals of Statistics, 2004.
"""

import sys
from pathlib import Path

from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

folder = Path(sys.argv[1] if sys.argv[1:] else "out")
folder.mkdir(parents=True, exist_ok=True)
features, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
models = {"diabetes": LinearRegression(), "diabetes-tree": DecisionTreeRegressor(max_depth=4, random_state=0)}
for name, model in models.items():
    predicted = cross_val_predict(model, features, progression, cv=KFold(10, shuffle=True, random_state=0))
    table = features[["age", "sex", "bmi"]].assign(progression=progression, predicted_progression=predicted.round(2))
    table.to_csv(folder / f"{name}.csv", index=False)
    print(f"Wrote {folder / name}.csv")
