"""One page of each kind, from synthetic data. Each maker writes into an empty folder and returns its page."""

import numpy as np
import pandas as pd
from helpers import binary, cli, multiclass, multilabel, saved

import reportgen

PAGES = {}
RARE = binary(20_000, 0.01, 2.6)
NEIGHBOURS = {1: 3.0, 10: 3.3, 11: 0.3, 15: 3.6}  # each model's separation
CLASSES = [f"Northumberland_{letter}" for letter in "abcdefghi"]


def page(maker):
    PAGES[maker.__name__] = maker
    return maker


def _report(folder, data, **options):
    reportgen.build(data, output=folder / "report.html", **options)
    return folder / "report.html"


def _with_columns(frame):
    random, rows = np.random.default_rng(1), len(frame)
    return frame.assign(
        id=range(rows),
        channel=random.choice(["telephone", "online", "correspondence"], rows),
        sex=random.choice(["female", "male"], rows),
        age=random.integers(18, 80, rows),
        opened=[f"2025-{month:02}-15" for month in random.integers(1, 13, rows)],
    )


def weighted_rows():
    return binary(100_000).assign(weight=np.random.default_rng(0).uniform(0.1, 3, 100_000))


@page
def rare_events(folder):
    frame = _with_columns(RARE)
    frame.loc[frame.channel == "telephone", "y_score"] /= 50
    baseline = _with_columns(binary(20_000, 0.01, 2.0, model=1))
    costs = {"cost_fp": 1, "cost_fn": 20}
    return _report(folder, frame, slice="channel", baseline=baseline, gate="recall >= 0.99", min_recall=0.9, **costs)


@page
def many_rows(folder):
    return _report(folder, weighted_rows(), weight="weight")


@page
def classes(folder):
    frame = multiclass(1600, CLASSES, 3.6).assign(region=[f"region {number}" for number in range(16)] * 100)
    return _report(folder, frame, slice="region")


@page
def labels(folder):
    return _report(folder, multilabel().assign(fold=[1, 2, 3, 4] * 100))


@page
def validation(folder):
    frame, reference = (_with_columns(binary(4000, 0.1, seed=seed)) for seed in (0, 1))
    frame.loc[frame.channel == "online", "y_score"] = 0.3 - 0.3 * frame.y_score
    asked = {"bands": 10, "time": "opened", "every": "month", "scan": ["channel", "age"], "net_benefit": [0.05, 0.1]}
    card = {"conclusion": "Fit for use.", "conditions": ["Review the online channel."]}
    return _report(folder, frame, threshold="none", reference=reference, card=card, **asked)


@page
def adverse_impact(folder):
    frame = _with_columns(binary(2000))
    frame.loc[frame.sex == "female", "y_score"] /= 1.5
    return _report(folder, frame.drop(columns="y_true"), truth="none", protected=["sex", "sex+channel"], threshold=0.4)


@page
def runs(folder):
    frames = [binary(model=run).assign(seed=run, id=range(400)) for run in range(3)]
    return _report(folder, pd.concat(frames), repeat="seed")


@page
def leaderboard(folder):
    names = [f"knn_k={k}" for k in NEIGHBOURS]
    for name, (k, separation) in zip(names, NEIGHBOURS.items(), strict=True):
        saved(binary(900, 0.45, separation, model=k), folder / f"{name}.csv")
    times = {"training_time": "1 h", "prediction_time": ["2 min", "90 s", "1,500 ms", "1m 40s"]}
    saved({"name": names, "path": [f"{name}.csv" for name in names], "k": list(NEIGHBOURS)} | times, folder / "m.csv")
    options = ["--sweep", "k", "--gate", "roc_auc > 0.9", "--jobs", "1"]
    cli("batch", "--manifest", folder / "m.csv", "-o", folder / "site", *options, status=1)
    return folder / "site" / "index.html"


@page
def matrix(folder):
    for model, name in enumerate(["RandomForestClassifier", "linear"]):
        for seed, dataset in enumerate(["development", "out_of_distribution"]):
            frame = binary(300, separation=2 - model, seed=seed, model=model)
            saved(frame.assign(y_score=(frame.y_score > 0.5) * 1), folder / name / f"{dataset}.csv")
    cli("batch", folder / "{model}" / "{dataset}.csv", "-o", folder / "site", "--jobs", "1")
    return folder / "site" / "index.html"


@page
def history(folder):
    stored = [folder / f"v1.{release}.json" for release in range(3)]
    for release, path in enumerate(stored):
        reportgen.build(binary(separation=1.5 + release % 2, model=release), name=path.stem, output=path)
    cli("history", *stored, "-o", folder / "history.html")
    return folder / "history.html"
