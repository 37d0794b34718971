"""Hunt a bug through a report's mistakes. docs/mistakes.md follows the hunt.

    python examples/digits.py out

The pictures are the handwritten digits that ship with scikit-learn: E. Alpaydin and C. Kaynak, "Optical Recognition of
Handwritten Digits", UCI Machine Learning Repository, 1998, CC BY 4.0. The two scanners and the bug are made up.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import reportgen

CREDIT = "Handwritten digits by E. Alpaydin and C. Kaynak (UCI, 1998, CC BY 4.0). The scanners are made up."


def new_loader(pixels, scanner):
    """The change under review. It takes scanner B's pictures to be stored from right to left, and they are not."""
    return np.where((scanner == "B")[:, None, None], pixels[:, :, ::-1], pixels)


def out_of_fold(pixels, labels, *as_loaded):
    """Each version's probabilities, from the one model of five that did not train on the row."""
    versions = np.zeros((len(as_loaded), len(labels), 10))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(pixels, labels):
        model = LogisticRegression(max_iter=500).fit(pixels[train].reshape(-1, 64) / 16, labels[train])
        for scores, loaded in zip(versions, as_loaded, strict=True):
            scores[test] = model.predict_proba(loaded[test].reshape(-1, 64) / 16)
    return [pd.DataFrame(scores.round(6)).add_prefix("p_") for scores in versions]


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "digits"
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    digits = load_digits()
    ids = np.arange(len(digits.target))
    scanner = np.where(np.random.default_rng(0).random(len(ids)) < 0.15, "B", "A")
    rows = pd.DataFrame({"id": ids, "y_true": digits.target, "scanner": scanner})
    rows["picture"] = [f"pictures/{number}.png" for number in ids]

    loaded = new_loader(digits.images, scanner)
    for path, pixels in zip(rows.picture, loaded, strict=True):
        Image.fromarray((255 - pixels * 255 / 16).astype(np.uint8)).save(folder / path)
    before, after = out_of_fold(digits.images, digits.target, digits.images, loaded)
    rows.join(before).to_csv(folder / "before.csv", index=False)
    rows.join(after).to_csv(folder / "after.csv", index=False)

    report = reportgen.build(
        folder / "after.csv",
        baseline=folder / "before.csv",
        image="picture",
        show="scanner",
        rows=folder / "rows.csv",
        name="digits",
        card={"evaluation_data": CREDIT},
        output=folder.with_suffix(".html"),
    )
    print(f"{folder}.html: {report.verdict.headline}.")
