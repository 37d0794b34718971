"""Synthetic card payments with rare fraud, scored by two made-up models. No real data is involved.

python examples/fraud_data.py out/fraud.csv [--rows 60000] [--model current|previous]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

PREVALENCE = 0.006
# How far each model sets fraud apart, in standard deviations.
SEPARATION = {"current": 3.3, "previous": 2.8}


def payments(rows: int = 60_000, model: str = "current", seed: int = 7) -> pd.DataFrame:
    """The same seed gives the same payments to both models."""
    random = np.random.default_rng(seed)
    fraud = random.random(rows) < PREVALENCE
    channel = random.choice(["in store", "online", "phone"], rows, p=[0.5, 0.35, 0.15])
    region = random.choice(["North", "South", "East", "West"], rows, p=[0.35, 0.3, 0.2, 0.15])
    amount = random.lognormal(3.6, 1.1, rows).round(2)
    shared, *own = random.standard_normal((3, rows))
    noise = 0.95 * shared + 0.312 * own[model == "current"]
    # Both models see less in phone payments, which the audit should find.
    separation = SEPARATION[model] * np.where(channel == "phone", 0.62, 1)
    signal = noise + separation * fraud
    log_odds = separation * signal - separation**2 / 2 + np.log(PREVALENCE / (1 - PREVALENCE))
    return pd.DataFrame(
        {
            "id": [f"tx{number:06d}" for number in range(rows)],
            "y_true": np.where(fraud, "fraud", "genuine"),
            "p_fraud": (1 / (1 + np.exp(-log_odds))).round(8),
            "channel": channel,
            "region": region,
            "amount": amount,
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write synthetic fraud predictions.")
    parser.add_argument("output", type=Path)
    parser.add_argument("--rows", type=int, default=60_000)
    parser.add_argument("--model", choices=SEPARATION, default="current")
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    payments(arguments.rows, arguments.model).to_csv(arguments.output, index=False)
