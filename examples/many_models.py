"""Write the predictions of two batches, from data sets that ship with scikit-learn. `make batch` reports on them.

python examples/many_models.py out
"""

import sys
from pathlib import Path
from time import perf_counter

import pandas as pd
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def split(data):
    labels = data.target_names[data.target]
    return train_test_split(data.data, labels, test_size=0.5, stratify=labels, random_state=0)


def four_models(folder: Path) -> None:
    """Four classifiers of breast tumours, listed in a manifest with their running times."""
    train, test, train_labels, truth = split(datasets.load_breast_cancer())
    manifest = []
    for name, classifier in {
        "LDA": LinearDiscriminantAnalysis(),
        "Logistic regression": LogisticRegression(),
        "Naive Bayes": GaussianNB(),
        "SVM": SVC(),
    }.items():
        started = perf_counter()
        model = make_pipeline(StandardScaler(), classifier).fit(train, train_labels)
        trained = perf_counter()
        # The SVM gives margins, which rank the rows as well as probabilities do.
        score = model.predict_proba(test)[:, 1] if hasattr(model, "predict_proba") else model.decision_function(test)
        rows = {"y_true": truth, "y_pred": model.predict(test), f"score_{model.classes_[1]}": score}
        times = {"training_time": trained - started, "prediction_time": perf_counter() - trained}
        path = f"{name.lower().replace(' ', '-')}.csv"
        pd.DataFrame(rows).to_csv(folder / path, index=False)
        manifest.append({"path": path, "name": name} | {key: f"{time * 1000:.1f} ms" for key, time in times.items()})
    pd.DataFrame(manifest).to_csv(folder / "manifest.csv", index=False)


def nearest_neighbours(folder: Path) -> None:
    """The digit 8 against the other nine, for k = 1 to 12. Each file's name gives its k."""
    train, test, train_labels, truth = split(datasets.load_digits())
    train_labels, truth = (["8" if digit == 8 else "other" for digit in labels] for labels in (train_labels, truth))
    for k in range(1, 13):
        model = KNeighborsClassifier(k).fit(train, train_labels)
        rows = {"y_true": truth, "y_pred": model.predict(test), "p_8": model.predict_proba(test)[:, 0]}
        pd.DataFrame(rows).to_csv(folder / f"knn_k={k}.csv", index=False)


if __name__ == "__main__":
    for name, write in {"four-models": four_models, "knn": nearest_neighbours}.items():
        (Path(sys.argv[1]) / name).mkdir(parents=True, exist_ok=True)
        write(Path(sys.argv[1]) / name)
