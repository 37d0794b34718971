"""Synthetic prediction files for the benchmarks, made once and kept."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

BLOCK = 1_000_000


def binary_blocks(rows, model=0, groups=0):
    """Rare positives, as in the public credit card fraud data: 492 of 284,807. Models share their truth."""
    for start in range(0, rows, BLOCK):
        size, shared = min(BLOCK, rows - start), np.random.default_rng(start)
        truth = shared.random(size) < 492 / 284_807
        noise = 0.9 * shared.standard_normal(size) + 0.44 * np.random.default_rng([start, model]).standard_normal(size)
        score = 1 / (1 + np.exp(-(3.3 * (noise + 3.3 * truth) - 11.8)))
        columns = {"y_true": truth.astype("i1"), "y_pred": (score >= 0.5).astype("i1"), "y_score": score}
        yield pa.table(columns | ({"group": shared.integers(0, groups, size)} if groups else {}))


def amount_blocks(rows):
    """Prices, and predictions that are off by about a fifth."""
    for start in range(0, rows, BLOCK):
        size, random = min(BLOCK, rows - start), np.random.default_rng(start)
        predicted = random.lognormal(5, 0.6, size)
        yield pa.table({"y_true": (predicted * random.lognormal(0, 0.25, size)).round(2), "y_pred": predicted})


def multiclass_blocks(rows, classes, groups=0):
    for start in range(0, rows, 10_000):
        size, random = min(10_000, rows - start), np.random.default_rng(start)
        truth, logits = random.integers(0, classes, size), random.standard_normal((classes, size), dtype="f4")
        logits[truth, np.arange(size)] += 4
        scores = np.exp(3 * logits)
        scores /= scores.sum(axis=0)
        columns = {"y_true": truth} | {f"p_{index}": column for index, column in enumerate(scores)}
        yield pa.table(columns | ({"group": random.integers(0, groups, size)} if groups else {}))


def label_blocks(rows, classes, groups):
    random = np.random.default_rng(0)
    truth, guess = random.integers(0, classes, (2, rows))
    predicted = np.where(random.random(rows) < 0.75, truth, guess)
    yield pa.table({"y_true": truth, "y_pred": predicted, "group": random.integers(0, groups, rows)})


def visit_blocks(rows, classes, model):
    """Labels of 5,000 accounts over a year. Models share all but their predictions."""
    shared, own = np.random.default_rng(0), np.random.default_rng(model + 1)
    truth = shared.integers(0, classes, rows)
    predicted = np.where(own.random(rows) < 0.75, truth, own.integers(0, classes, rows))
    day = np.datetime64("2024-01-01") + shared.integers(0, 366, rows)
    yield pa.table({"y_true": truth, "y_pred": predicted, "group": shared.integers(0, 5000, rows), "day": day})


def _risks(rows, seed=0):
    """About one row in eight is positive. Every seed has the same truth."""
    shared = np.random.default_rng(0)
    log_odds = 1.5 * shared.standard_normal(rows) - 2.6
    truth = shared.random(rows) < 1 / (1 + np.exp(-log_odds))
    seen = log_odds + 0.3 * np.random.default_rng(seed + 1).standard_normal(rows)
    return {"id": np.arange(rows), "y_true": truth.astype("i1"), "y_score": (1 / (1 + np.exp(-seen))).round(6)}


def loan_blocks(rows):
    random, columns = np.random.default_rng(9), _risks(rows)
    columns |= {
        "champion": _risks(rows, seed=1)["y_score"],
        "grade": np.array(list("ABCDE"))[np.searchsorted([0.02, 0.05, 0.1, 0.3], columns["y_score"])],
        "day": np.datetime64("2024-01-01") + random.integers(0, 730, rows),
        "sex": random.choice(["F", "M"], rows),
        "income": random.lognormal(10, 0.5, rows).round(),
        "group": random.integers(0, 2000, rows),
    }
    yield pa.table(columns)


def feature_blocks(rows, features):
    values = np.random.default_rng(9).standard_normal((features, rows)).round(4)
    yield pa.table(_risks(rows) | {f"x{index}": column for index, column in enumerate(values)})


def run_blocks(rows, runs):
    for seed in range(runs):
        yield pa.table(_risks(rows, seed) | {"seed": np.full(rows, seed)})


def write(path, blocks):
    staged, first = path.with_suffix(".part"), next(blocks)
    kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with kind(staged, first.schema) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block)
    staged.rename(path)


KINDS = {
    "binary": binary_blocks,
    "amounts": amount_blocks,
    "multiclass": multiclass_blocks,
    "labels": label_blocks,
    "visits": visit_blocks,
    "loans": loan_blocks,
    "features": feature_blocks,
    "runs": run_blocks,
}

if __name__ == "__main__":
    # A file's name is its recipe: the kind, then its function's arguments, such as binary-1000-0-20.csv.
    for path in map(Path, sys.argv[1:]):
        kind, *numbers = path.stem.split("-")
        write(path, KINDS[kind](*map(int, numbers)))
