"""Write the predictions of four recipes on eight synthetic data sets, each trained with three seeds.

python examples/models_by_datasets.py out
reportgen batch 'out/benchmark/{model}/{dataset}/seed{repeat}.csv' -o out/benchmark-site
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles, make_classification, make_moons
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

ROWS = 1600
SEEDS = 3
DATASETS = {
    "circles": lambda: make_circles(ROWS, noise=0.2, factor=0.6, random_state=1),
    "clusters": lambda: make_classification(ROWS, n_informative=6, n_clusters_per_class=4, random_state=2),
    "correlated": lambda: make_classification(ROWS, n_informative=5, n_redundant=12, random_state=3),
    "moons": lambda: make_moons(ROWS, noise=0.35, random_state=4),
    "noisy-labels": lambda: make_classification(ROWS, n_informative=4, flip_y=0.3, random_state=5),
    "overlapping": lambda: make_classification(ROWS, n_informative=4, class_sep=0.4, random_state=6),
    "separated": lambda: make_classification(ROWS, n_informative=4, class_sep=1.3, random_state=7),
    "wide": lambda: make_classification(ROWS, n_features=60, n_informative=10, random_state=8),
}
RECIPES = {
    "forest": lambda seed: ExtraTreesClassifier(40, min_samples_leaf=2, max_features=0.5, random_state=seed),
    "linear": lambda seed: LogisticRegression(max_iter=500),
    "naive-bayes": lambda seed: GaussianNB(),
    "small-tree": lambda seed: DecisionTreeClassifier(max_depth=3, min_samples_leaf=20, random_state=seed),
}


def write_benchmark(folder: Path) -> None:
    for dataset, make in DATASETS.items():
        train, test, labels, truth = train_test_split(*make(), test_size=0.5, random_state=0)
        for name, recipe in RECIPES.items():
            (folder / name / dataset).mkdir(parents=True, exist_ok=True)
            for seed in range(SEEDS):
                # Each run trains on its own draw of the rows, and all are scored on the same ones.
                drawn = np.random.default_rng(seed).permutation(len(train))[: len(train) * 9 // 10]
                scores = recipe(seed).fit(train[drawn], labels[drawn]).predict_proba(test)[:, 1]
                rows = pd.DataFrame({"y_true": truth, "y_score": scores.round(6)})
                rows.to_csv(folder / name / dataset / f"seed{seed}.csv", index=False)


if __name__ == "__main__":
    write_benchmark(Path(sys.argv[1]) / "benchmark")
