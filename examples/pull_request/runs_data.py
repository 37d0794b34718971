"""Synthetic predictions of two made-up recipes, each trained with five seeds. No real data is involved.

python examples/pull_request/runs_data.py out
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, SEEDS, PREVALENCE = 3000, 5, 0.3
# How far each recipe sets the classes apart, in standard deviations.
SEPARATION = {"main": 1.5, "new": 1.9}


def runs(recipe: str) -> pd.DataFrame:
    rows = np.random.default_rng(0)
    truth, hardness = rows.random(ROWS) < PREVALENCE, rows.standard_normal(ROWS)
    frames = []
    for seed in range(SEEDS):
        training = np.random.default_rng([seed, list(SEPARATION).index(recipe) + 1])
        separation = SEPARATION[recipe] * training.normal(1, 0.04)
        signal = 0.9 * hardness + 0.44 * training.standard_normal(ROWS) + separation * (truth - 0.5)
        score = 1 / (1 + (1 - PREVALENCE) / PREVALENCE * np.exp(-separation * signal))
        frames.append(pd.DataFrame({"id": range(ROWS), "seed": seed, "y_true": truth * 1, "y_score": score.round(6)}))
    return pd.concat(frames)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write runs-main.csv and runs-new.csv, which are synthetic.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for recipe in SEPARATION:
        runs(recipe).to_csv(folder / f"runs-{recipe}.csv", index=False)
