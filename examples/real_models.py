"""Train real models on data sets that ship with scikit-learn, and report on them through the Python API.

python examples/real_models.py out
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen


def out_of_fold(data, model) -> pd.DataFrame:
    """Every row's probabilities, from the one model of five that did not train on it."""
    labels, folds = data.target_names[data.target].astype(str), []
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(data.data, labels)
    for fold, (train, test) in enumerate(splits, 1):
        model.fit(data.data[train], labels[train])
        scores = pd.DataFrame(model.predict_proba(data.data[test]), columns=model.classes_).add_prefix("p_")
        folds.append(scores.assign(id=test, y_true=labels[test], fold=fold))
    return pd.concat(folds, ignore_index=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, data, model in [
        ("breast-cancer", datasets.load_breast_cancer(), make_pipeline(StandardScaler(), LogisticRegression())),
        ("wine", datasets.load_wine(), RandomForestClassifier(50, random_state=0)),
    ]:
        report = reportgen.build(out_of_fold(data, model), name=name)
        report.save(folder / f"{name}.html")
        print(f"{folder / name}.html: {report.verdict.headline}. {report.verdict.summary}")
