"""`make release-check`: honest reports of every earlier release must verify, whatever their options.

Each release is taken from git, and builds the reports in a process of its own. MIXES says how many.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from helpers import KINDS, ROOT

from reportgen.verify import verify
from reportgen.verify.releases import RELEASES

COMMITS = {"0.1.0": "a2957bd", "0.2.0": "f5c1f9b", "0.3.0": "c885611"}
BUILD = """
import json, pathlib, reportgen
for case in pathlib.Path().glob("case-*"):
    try:
        reportgen.build(case / "new.csv", **json.loads((case / "options.json").read_text())).save(case / "report.json")
    except reportgen.ReportError:
        pass  # these options do not go together
"""
OF_ANY = [
    *({"slice": "site"}, {"slice": "age"}, {"weight": "w"}, {"cluster": "family"}, {"fold": "part"}),
    *({"confidence": 0.9}, {"fail_on": "warning"}, {"fail_on": "note"}, {"audit": True}, {"show": "site"}),
    *({"time": "day"}, {"scan": "all"}, {"baseline": "old.csv"}, {"reference": "earlier.csv"}),
]
OF_BINARY = [
    *({"threshold": 0.3}, {"threshold": "none"}, {"threshold": "youden"}, {"prevalence": 0.02}, {"bands": 5}),
    *({"min_recall": 0.8}, {"cost_fp": 1, "cost_fn": 8}, {"protected": "sex"}, {"net_benefit": [0.2]}),
    {"gate": "roc_auc.low >= 0.7"},
]


def table(kind, rows, seed, model, random):
    frame = KINDS[kind](rows, separation=random.choice([0.1, 1, 1.5, 3, 8]), seed=seed, model=model)
    if kind == "binary":  # often too extreme, or too timid
        frame["y_score"] = 1 / (1 + (1 / frame.y_score.clip(1e-9) - 1) ** random.choice([1, 1, 0.6, 1.7]))
    shared = np.random.default_rng(seed)
    return frame.assign(
        site=shared.choice(list("abcd"), rows, p=[0.5, 0.3, 0.18, 0.02]),
        sex=shared.choice(list("fm"), rows),
        age=shared.integers(18, 90, rows),
        w=shared.uniform(0.5, 2, rows),
        family=shared.integers(0, rows // 3, rows),
        part=shared.integers(0, 4, rows),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(shared.integers(0, 240, rows), "D"),
    )


def write_case(folder, seed, known):
    random = np.random.default_rng([seed, 1])
    kind, rows = random.choice(["binary", *KINDS, "binary"]), int(random.choice([80, 400, 3000]))
    choices = OF_ANY + (OF_BINARY if kind == "binary" else [])
    options = {name: value for each in choices if random.random() < 0.2 for name, value in each.items()}
    options = {name: value for name, value in options.items() if name in known}
    new = table(kind, rows, seed, 0, random)
    if kind == "binary" and "baseline" not in options and random.random() < 0.2:  # labels that have not arrived
        new["y_true"] = new.y_true.astype("Int64").mask((new.day > "2024-07") & (random.random(rows) < 0.5))
    folder.mkdir()
    new.to_csv(folder / "new.csv", index=False)
    table(kind, rows, seed, 1, random).to_csv(folder / "old.csv", index=False)
    table(kind, rows, seed + 10**6, 0, random).to_csv(folder / "earlier.csv", index=False)
    options |= {name: str(folder / options[name]) for name in ("baseline", "reference") if name in options}
    (folder / "options.json").write_text(json.dumps(options))
    return options


def failures_of(release, mixes, folder):
    source = f"git+{ROOT.as_uri()}@{COMMITS[release.version]}"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, source], check=True)
    known = release.inventory["options"]
    cases = {folder / f"case-{seed}": write_case(folder / f"case-{seed}", seed, known) for seed in range(mixes)}
    subprocess.run([sys.executable, "-W", "ignore", "-c", BUILD], cwd=folder, env=os.environ, check=True)
    built = {case: options for case, options in cases.items() if (case / "report.json").exists()}
    failures = 0
    for case, options in built.items():
        assert json.loads((case / "report.json").read_text())["provenance"]["versions"]["reportgen"] == release.version
        others = (options.get(name) and Path(options[name]) for name in ("baseline", "reference"))
        if differences := verify(case / "report.json", case / "new.csv", None, *others).differences:
            print(case.name, options, *differences[:3], sep="\n  ", flush=True)
            failures += 1
    print(f"{release.version}: {len(built) - failures} of {len(built)} reports verify", flush=True)
    return failures


if __name__ == "__main__":
    failed = 0
    for each in RELEASES:
        with TemporaryDirectory() as scratch:
            failed += failures_of(each, int(sys.argv[1]) if sys.argv[1:] else 200, Path(scratch))
    sys.exit(bool(failed))
