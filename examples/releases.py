"""Writes the JSON reports of seven releases of a synthetic churn model, for `reportgen history`.

python examples/releases.py out/releases
reportgen history out/releases/*.json -o out/history.html
"""

import sys
from pathlib import Path

import numpy as np

import reportgen

# Each release's test set, how far its scores set the classes apart, and its error in the log-odds.
RELEASES = {
    "v1.0": ("spring", 1.2, 0.0),
    "v1.1": ("spring", 1.5, 0.0),
    "v1.2": ("spring", 1.52, 0.0),
    "v1.9": ("spring", 1.15, 0.7),
    "v1.10": ("spring", 1.7, 0.0),
    "v2.0": ("autumn", 1.45, 0.0),
    "v2.1": ("autumn", 1.8, 0.0),
}
# The seed, the rows and the share that churns.
TEST_SETS = {"spring": (1, 4000, 0.3), "autumn": (2, 5000, 0.35)}


def predictions(test_set: str, separation: float, offset: float, seed: int) -> dict[str, np.ndarray]:
    data_seed, rows, share = TEST_SETS[test_set]
    customers = np.random.default_rng(data_seed)
    churns = customers.random(rows) < share
    noise = 0.9 * customers.standard_normal(rows) + 0.436 * np.random.default_rng([0, seed]).standard_normal(rows)
    log_odds = separation * (noise + separation * (churns - 0.5)) + np.log(share / (1 - share)) + offset
    return {
        "id": np.arange(rows) + 10_000 * data_seed,
        "y_true": np.where(churns, "churn", "stay"),
        "p_churn": 1 / (1 + np.exp(-log_odds)),
    }


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (version, recipe) in enumerate(RELEASES.items()):
        reportgen.build(
            predictions(*recipe, seed),
            positive="churn",
            threshold=0.35,
            gate="roc_auc >= 0.8",
            card={"name": "Churn model", "version": version},
            output=folder / f"{version}.json",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
