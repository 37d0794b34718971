"""Synthetic loans and hospital visits, scored by made-up risk models. No real data is involved.

python examples/validation_data.py out
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

GRADE_EDGES = {"A": 0, "B": 0.01, "C": 0.02, "D": 0.04, "E": 0.08, "F": 0.16}
HOSPITALS = {"North General": 0.32, "Riverside": 0.26, "Hill Park": 0.2, "Lakeview": 0.14, "East Rural": 0.08}


def _risk(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


def _days(random: np.random.Generator, first: str, days: int, rows: int) -> np.ndarray:
    return np.datetime64(first) + np.sort(random.integers(0, days, rows))


def loans(rows: int, first_day: str, days: int, seed: int, downturn: str | None = None) -> pd.DataFrame:
    """From the `downturn` on, applicants are riskier, and default more often than the model expects."""
    random = np.random.default_rng(seed)
    opened = _days(random, first_day, days, rows)
    in_downturn = opened >= np.datetime64(downturn) if downturn else np.zeros(rows, bool)
    channel = random.choice(["branch", "online", "broker"], rows, p=[0.4, 0.42, 0.18])
    seen = 1.15 * random.standard_normal(rows) + 0.55 * in_downturn
    # The model no longer sees anything in loans that brokers bring, which the scan should find.
    is_blind = (channel == "broker") & (downturn is not None)
    actual = np.where(is_blind, random.permutation(seen), seen) + 0.4 * in_downturn
    predicted = _risk(seen - 3.6)
    return pd.DataFrame(
        {
            "loan_id": [f"L{seed}{number:06d}" for number in range(rows)],
            "opened": opened,
            "default": pd.array((random.random(rows) < _risk(actual - 3.6)).astype(int), "Int64"),
            "pd": predicted.round(6),
            "grade": np.array(list(GRADE_EDGES))[np.searchsorted(list(GRADE_EDGES.values()), predicted) - 1],
            "product": random.choice(["car", "home improvement", "personal"], rows, p=[0.35, 0.2, 0.45]),
            "channel": channel,
            "income": random.lognormal(10.6, 0.45, rows).round(-2),
            "amount": random.lognormal(9.2, 0.6, rows).round(-2),
        }
    )


def recent_loans() -> pd.DataFrame:
    """The last quarter's loans are too young to have an outcome."""
    recent = loans(30_000, "2024-01-01", 456, seed=2, downturn="2024-08-01")
    recent.loc[recent.opened >= "2025-01-01", "default"] = pd.NA
    return recent


def visits(patients: int = 3_000, seed: int = 3) -> pd.DataFrame:
    """A patient's visits share a hospital and a frailty. The new model sees more than the score in use."""
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), random.geometric(0.4, patients))
    rows = len(patient)
    hospital = random.choice(list(HOSPITALS), patients, p=list(HOSPITALS.values()))[patient]
    frailty = random.standard_normal(patients)[patient]
    known = 0.6 * frailty + 0.5 * random.standard_normal(rows)
    novel = 0.7 * random.standard_normal(rows)
    # One hospital readmits more than either model expects.
    actual = known + novel - 2.3 + 0.6 * (hospital == "East Rural")
    luck = np.where(random.random(rows) < 0.5, random.random(patients)[patient], random.random(rows))
    return pd.DataFrame(
        {
            "patient_id": [f"P{number:05d}" for number in patient],
            "discharged": random.permutation(_days(random, "2025-01-01", 365, rows)),
            "hospital": hospital,
            "sex": random.choice(["female", "male"], patients)[patient],
            "age": np.clip(68 + 7 * frailty + 9 * random.standard_normal(patients)[patient], 18, 99).astype(int),
            "readmitted": (luck < _risk(actual)).astype(int),
            "risk": _risk(known + novel - 2.28).round(5),
            "risk_in_use": _risk(0.93 * known - 2.1).round(5),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write synthetic credit and clinical predictions.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    loans(20_000, "2022-01-01", 365, seed=1).to_csv(folder / "credit-development.csv", index=False)
    recent_loans().to_csv(folder / "credit.csv", index=False)
    visits().to_csv(folder / "clinic.csv", index=False)
