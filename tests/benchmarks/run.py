"""The benchmarks: `make bench` for the targets, `make bench BENCH='small batch'` for some suites, or BENCH=all."""

import os
import shutil
import sys

from timing import PEERS, REPORTGEN, WORK, build, data, floor, in_release, measure, peer, target

SMALL, LARGE = 284_807, 10_000_000
BY_GROUP = ("--slice", "group", "--slice-bins", "0")


def beside_release(name, command):
    return {name: command, f"{name}: release": in_release(command)}


def against_plain(job, source, variant, flags, runs):
    """The cost with these flags, and that as a multiple of the plain report's time."""
    plain, own = measure({job: build(source), variant: build(source, *flags)}, runs)
    return own, own.seconds / plain.seconds


def groups():
    _, ratio = against_plain("200,000 rows", data("loans-200000.csv"), "in 2,000 groups", BY_GROUP, 3)
    target("times the plain report", ratio, most=3)


def labels():
    flags = ("--baseline", data("visits-100000-2000-1.csv"), "--cluster", "group", "--time", "day")
    job, variant = "100,000 labels of 2,000 classes", "with a baseline, --cluster and --time"
    _, ratio = against_plain(job, data("visits-100000-2000-0.csv"), variant, flags, 2)
    target("times the plain report", ratio, most=6)


def probabilities():
    source = data("multiclass-50000-1000-100.parquet")
    own, ratio = against_plain("50,000 rows by 1,000 class probabilities", source, "in 100 groups", BY_GROUP, 1)
    target("times the plain report", ratio, most=5)
    target("MB", own.megabytes, most=1500)


def small():
    source, job = data(f"binary-{SMALL}.csv"), f"{SMALL:,} rows to HTML"
    own, skore = measure({job: build(source), f"{job}: skore": peer("skore", source)}, 5)
    target("times skore's speed", skore.seconds / own.seconds, least=3)


def large():
    source, baseline = data(f"binary-{LARGE}.csv"), data(f"binary-{LARGE}-1.csv")
    jobs = {f"{LARGE:,} rows": build(source), "paired with a baseline": build(source, "--baseline", baseline)}
    for job, command in jobs.items():
        own, release = measure(beside_release(job, command), 2)
        target("times the release's memory", own.megabytes / release.megabytes, most=1.1)
        target("times the release's time", own.seconds / release.seconds, most=1.1)


def regression():
    source, job = data("amounts-1000000.csv"), "1,000,000 amounts to HTML"
    own, skore = measure({job: build(source), f"{job}: skore": peer("skore", source, "regression")}, 3)
    target("times skore's speed", skore.seconds / own.seconds, least=2)
    (cost,) = measure({f"{LARGE:,} amounts": build(data(f"amounts-{LARGE}.csv"))}, 1)
    target("MB", cost.megabytes, most=700)


def rows():
    source, job = data(f"binary-{LARGE}.csv"), f"{LARGE:,} rows"
    exports = {f"with --rows {name}": build(source, "--rows", name) for name in ("rows.csv", "rows.parquet")}
    plain, *others = measure({job: build(source), **exports}, 2)
    for name, own in zip(exports, others, strict=True):
        target(f"{name}, times the plain report's time", own.seconds / plain.seconds, most=2.5)
        target("times its memory", own.megabytes / plain.megabytes, most=1.5)


def models(count):
    """The command for a first run over this many models."""
    (WORK / "runs").mkdir(exist_ok=True)
    names = [f"runs/binary-20000-{model}.csv" for model in range(count)]
    data(*names)
    for site in ("site", "release-site"):
        shutil.rmtree(WORK / site, ignore_errors=True)
    return [REPORTGEN, "batch", linked(f"runs-{count}", [WORK / name for name in names], count), "-o"]


def batch():
    command, job = models(100), "100 models of 20,000 rows"
    commands = {job: [*command, "site"], f"{job}: release": in_release([*command, "release-site"])}
    own, release, again = measure(commands | {"an unchanged rerun": [*command, "site"]}, 1)
    target("times the release's time", own.seconds / release.seconds, most=0.9)
    target("rerun, times the first run's speed", own.seconds / again.seconds, least=5)


def start():
    for cost in measure({flag: [REPORTGEN, flag] for flag in ("--help", "--version")}, 9):
        target("seconds", cost.seconds, most=0.3)


def peers():
    for rows, runs in ((SMALL, 5), (LARGE, 3)):
        source, job = data(f"binary-{rows}.csv"), f"{rows:,} rows to HTML"
        commands = {job: build(source), f"{job}: floor": floor(source, "floor.html")}
        own, least, skore, _ = measure(commands | {f"{job}: {name}": peer(name, source) for name in PEERS}, runs)
    target("ten million rows, times skore's speed", skore.seconds / own.seconds, least=10)
    target("times the floor", own.seconds / least.seconds, most=2)


def pdf():
    measure({f"{SMALL:,} rows to PDF": build(data(f"binary-{SMALL}.csv"), output="report.pdf")}, 9)


def slices():
    commands = {"10,000,000 rows": build(data(f"binary-{LARGE}.csv"))}
    commands |= {f"in {count} slices": build(data(f"binary-{LARGE}-0-{count}.csv"), *BY_GROUP) for count in (20, 200)}
    single, twenty, more = measure(commands, 3)
    target("20 slices, times a single report", twenty.seconds / single.seconds, most=2)
    target("ten times the slices", more.seconds / twenty.seconds, most=12)


def sliced_labels():
    source = data("labels-100000-1000-100.csv")
    _, ratio = against_plain("100,000 labels of 1,000 classes", source, "in 100 groups", BY_GROUP, 3)
    target("times the plain report", ratio, most=5)


def scan():
    source = data("features-100000-50.csv")
    _, ratio = against_plain("100,000 rows", source, "scanning 50 columns", ("--scan", "all"), 5)
    target("times the plain report", ratio, most=2)


def options():
    """To JSON, so that the charts' fixed cost hides no growth."""
    sizes = (100_000, 1_000_000)
    for flags in (
        "--threshold none --net-benefit 0.05,0.1",
        "--bands 10",
        "--grade grade",
        "--reference {} --threshold youden",
        "--time day --every month",
        "--protected sex --protected sex+grade",
        "--scan all",
        "--baseline-score champion",
        "--baseline {} --common-rows",
    ):
        sources = [data(f"loans-{rows}.csv") for rows in sizes]
        commands = [build(path, *flags.format(path).split(), output="report.json") for path in sources]
        growth(flags.replace("{}", "FILE"), sizes, commands)
    commands = [build(data(f"runs-{rows}-3.csv"), "--repeat", "seed", output="report.json") for rows in sizes]
    growth("--repeat seed", sizes, commands)


def growth(job, sizes, commands):
    tenth, whole = measure({f"{rows:,}: {job}": each for rows, each in zip(sizes, commands, strict=True)}, 1)
    target("ten times the rows", whole.seconds / tenth.seconds, most=12)


def clusters():
    source = data("binary-1000000-0-100000.csv")
    _, ratio = against_plain("1,000,000 rows", source, "in 100,000 clusters", ("--cluster", "group"), 5)
    target("times the report of independent rows", ratio, most=1.5)


def classes():
    sources = {count: data(f"multiclass-50000-{count}.parquet") for count in (100, 1000)}
    few, many = measure({f"50,000 rows by {count:,} classes": build(path) for count, path in sources.items()}, 3)
    target("seconds", many.seconds, most=15)
    target("MB", many.megabytes, most=2000)
    target("MB of HTML", (WORK / "report.html").stat().st_size / 1e6, most=1.5)
    target("ten times the classes", many.seconds / few.seconds, most=12)


def huge():
    sources = {rows: data(f"binary-{rows}.parquet") for rows in (LARGE, 10 * LARGE)}
    tenth, whole = measure({f"{rows:,} rows of Parquet": build(path) for rows, path in sources.items()}, 3)
    target("MB", whole.megabytes, most=2000)
    target("ten times the rows", whole.seconds / tenth.seconds, most=12)


def linked(name, sources, count):
    """A folder of many files that takes the room of a few."""
    folder = WORK / name
    folder.mkdir(exist_ok=True)
    for index in range(count):
        source = sources[index % len(sources)]
        if not (link := folder / f"{index:04d}{source.suffix}").exists():
            os.link(source, link)
    return folder


def billion():
    part, sizes = data(f"binary-{LARGE}.parquet"), (10 * LARGE, 100 * LARGE)
    folders = [linked(f"parts-{rows}", [part], rows // LARGE) for rows in sizes]
    small, large = (build(folder, "--scheduler", "local") for folder in folders)
    tenth, whole = measure({"100,000,000 rows on Dask": small, "1,000,000,000 rows on Dask": large}, 1)
    target("MB in the largest process", whole.megabytes, most=2000)
    target("ten times the rows", whole.seconds / tenth.seconds, most=12)


def thousand():
    (cost,) = measure({"1,000 models of 20,000 rows": [*models(1000), "site"]}, 1)
    target("seconds", cost.seconds, most=300)


TARGETS = (groups, labels, probabilities, small, large, regression, rows, batch)
OTHERS = (start, peers, pdf, slices, sliced_labels, scan, options, clusters, classes, huge, billion, thousand)

if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (*TARGETS, *OTHERS)}
    names = list(suites) if sys.argv[1:] == ["all"] else sys.argv[1:] or [suite.__name__ for suite in TARGETS]
    if unknown := set(names) - suites.keys():
        sys.exit(f"There is no suite {unknown.pop()}. The suites are {', '.join(suites)}, or all.")
    WORK.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(name, flush=True)
        suites[name]()
