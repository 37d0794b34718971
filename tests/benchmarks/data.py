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


def multiclass_blocks(rows, classes):
    for start in range(0, rows, 10_000):
        size, random = min(10_000, rows - start), np.random.default_rng(start)
        truth, logits = random.integers(0, classes, size), random.standard_normal((classes, size), dtype="f4")
        logits[truth, np.arange(size)] += 4
        scores = np.exp(3 * logits)
        scores /= scores.sum(axis=0)
        yield pa.table({"y_true": truth} | {f"p_{index}": column for index, column in enumerate(scores)})


def write(path, blocks):
    staged, first = path.with_suffix(".part"), next(blocks)
    kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with kind(staged, first.schema) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block)
    staged.rename(path)


if __name__ == "__main__":
    # A file's name is its recipe: binary-ROWS-MODEL-GROUPS or multiclass-ROWS-CLASSES.
    for path in map(Path, sys.argv[1:]):
        kind, *numbers = path.stem.split("-")
        write(path, {"binary": binary_blocks, "multiclass": multiclass_blocks}[kind](*map(int, numbers)))
