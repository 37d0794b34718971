"""The tables behind docs/methods.md: `make coverage`, or `make coverage COVERAGE='intervals 300'` for a part."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads: the settings already run in parallel

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from simulations import findings, intervals, parts, promises, regression, scales
from simulations.populations import ORDINARY, SCARCE

POPULATIONS = ORDINARY | SCARCE
HEADLINE = {
    "binary": "recall precision f1 balanced_accuracy accuracy average_precision roc_auc brier",
    "multiclass": "balanced_accuracy f1_macro mcc accuracy average_precision_macro roc_auc_macro log_loss",
    "multilabel": "f1_macro f1_micro recall_macro accuracy average_precision_macro roc_auc_macro hamming_loss",
}
COMPARED = (
    *("30 positives in 1,000", "40 positives in 80", "Five grades", "Uneven weights", "50 clusters of 20"),
    *("4 classes", "4 classes, 200 clusters", "4 labels"),
)


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def cell(found):
    return str(found) if found.is_good else f"**{found}**"


def print_headline_tables(results):
    for task, names in HEADLINE.items():
        settings = [setting for setting in results if POPULATIONS[setting].task == task]
        rows = [[setting, *(cell(results[setting][name]) for name in names.split())] for setting in settings]
        print_table([task.capitalize(), *(f"`{name}`" for name in names.split())], rows)


def print_ranges(results):
    """Every other figure, with its averages, over the ordinary settings."""
    by_metric = {}
    for setting in results.keys() & ORDINARY.keys():
        headline = HEADLINE[POPULATIONS[setting].task].split()
        for name, found in results[setting].items():
            if name not in headline:
                metric = name.removesuffix("_macro").removesuffix("_weighted").removesuffix("_micro")
                by_metric.setdefault(metric, []).append(found)
    rows = []
    for metric, each in sorted(by_metric.items()):
        covered, widths = sorted(found.covered for found in each), sorted(found.width for found in each)
        middle = len(each) // 2
        coverage = f"{covered[middle]:.0%} ({covered[0]:.0%} to {covered[-1]:.0%})"
        rows.append([f"`{metric}`", coverage, f"{widths[middle]:.2f} ({widths[-1]:.2f})"])
    print_table(["Metric", "Median coverage (range)", "Median width (most)"], rows)


def of_intervals(pool, runs=1500):
    results = pool.map(partial(intervals.of_one_model, runs=runs), POPULATIONS.values())
    results = dict(zip(POPULATIONS, results, strict=True))
    print_headline_tables(results)
    print_ranges(results)


def of_differences(pool, runs=400):
    results = pool.map(partial(intervals.of_differences, runs=runs), map(POPULATIONS.get, COMPARED))
    print_headline_tables(dict(zip(COMPARED, results, strict=True)))


def _rates(key, runs):
    silent, firing = findings.SCENARIOS[key]
    return [f"{findings.rate(silent, key[0], runs):.1%}", f"{findings.rate(firing, key[0], runs // 4):.0%}"]


def of_findings(pool, runs=200):
    rates = pool.map(partial(_rates, runs=runs), findings.SCENARIOS)
    rows = [[f"`{code}`", data, *found] for (code, data), found in zip(findings.SCENARIOS, rates, strict=True)]
    print_table(["Finding", "Data", "False alarms", "Power"], rows)


def of_sound_models(pool, runs=200):
    found = pool.map(partial(parts.false_alarms, runs=runs), parts.SOUND_MODELS.values())
    rows = [
        [name, f"{rate:.1%}", ", ".join(f"`{code}` {times}" for code, times in codes.most_common())]
        for name, (rate, codes) in zip(parts.SOUND_MODELS, found, strict=True)
    ]
    print_table(["Sound model", "Not called sound", "Open findings"], rows)


def of_promises(pool, runs=300):
    rows = pool.map(partial(promises.row, runs=runs), promises.SETTINGS)
    print_table(["Data", *(target.title for target in promises.TARGETS), "`cost` covered"], rows)


def of_regression(pool, runs=2000):
    def print_coverage(heading, settings, simulate):
        results = list(pool.map(simulate, map(regression.SETTINGS.get, settings)))
        names = list(max(results, key=len))
        rows = [
            [setting, *(cell(found[name]) if name in found else "no true value" for name in names)]
            for setting, found in zip(settings, results, strict=True)
        ]
        print_table([heading, *(f"`{name}`" for name in names)], rows)

    compared = regression.COMPARED
    print_coverage("Regression", regression.SETTINGS, partial(regression.of_one_model, runs=runs))
    print_coverage("Paired differences", compared, partial(intervals.of_differences, runs=runs // 5))
    rates = pool.map(partial(regression.warned, runs=runs // 20), map(regression.SETTINGS.get, compared))
    print_table(
        ["Sound model", "Any warning"], [[name, f"{rate:.0%}"] for name, rate in zip(compared, rates, strict=True)]
    )


def of_scales(pool, runs=500):
    columns = list(pool.map(partial(scales.column, runs=runs), scales.DESIGNS))
    print_table(["Metric", *scales.DESIGNS], [[f"`{name}`", *(each[name] for each in columns)] for name in columns[0]])


if __name__ == "__main__":
    tables = {
        "intervals": of_intervals,
        "differences": of_differences,
        "findings": of_findings,
        "sound": of_sound_models,
        "promises": of_promises,
        "regression": of_regression,
        "scales": of_scales,
    }
    runs, names = [int(word) for word in sys.argv[1:] if word.isdigit()], [w for w in sys.argv[1:] if not w.isdigit()]
    if unknown := set(names) - tables.keys():
        sys.exit(f"There is no part {unknown.pop()}. The parts are {', '.join(tables)}.")
    with ProcessPoolExecutor() as pool:
        for name in names or tables:
            tables[name](pool, *runs[:1])
