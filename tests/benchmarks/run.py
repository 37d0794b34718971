"""The benchmarks and their targets: `make bench`, or `make bench BENCH='small batch'`."""

import os
import shutil
import sys

from timing import REPORTGEN, WORK, build, data, floor, in_release, measure, peer, target

SMALL, LARGE = 284_807, 10_000_000
BY_GROUP = ("--slice", "group", "--slice-bins", "0")


def beside_release(name, command):
    return {name: command, f"{name}: release": in_release(command)}


def start():
    for cost in measure({flag: [REPORTGEN, flag] for flag in ("--help", "--version")}, 9):
        target("seconds", cost.seconds, most=0.3)


def with_peers(rows, runs):
    source, job = data(f"binary-{rows}.csv"), f"{rows:,} rows to HTML"
    commands = beside_release(job, build(source)) | {f"{job}: floor": floor(source, "floor.html")}
    return measure(commands | {f"{job}: {name}": peer(name, source) for name in ("skore", "evidently")}, runs)


def small():
    own, _, _, skore, _ = with_peers(SMALL, 5)
    target("times skore's speed", skore.seconds / own.seconds, least=3)


def pdf():
    source = data(f"binary-{SMALL}.csv")
    own, release = measure(beside_release(f"{SMALL:,} rows to PDF", build(source, output="report.pdf")), 9)
    target("times the release's speed", release.seconds / own.seconds, least=1.3)


def large():
    own, _, least, skore, _ = with_peers(LARGE, 3)
    target("times skore's speed", skore.seconds / own.seconds, least=10)
    target("times the floor", own.seconds / least.seconds, most=2)
    target("MB", own.megabytes, most=800)


def paired():
    command = build(data(f"binary-{LARGE}.csv"), "--baseline", data(f"binary-{LARGE}-1.csv"))
    own, release = measure(beside_release("10,000,000 rows, paired with a baseline", command), 3)
    target("MB", own.megabytes, most=1200)
    target("times the release's speed", release.seconds / own.seconds, least=1)


def slices():
    commands = {"10,000,000 rows": build(data(f"binary-{LARGE}.csv"))}
    commands |= {f"in {count} slices": build(data(f"binary-{LARGE}-0-{count}.csv"), *BY_GROUP) for count in (20, 200)}
    single, twenty, more = measure(commands, 3)
    target("20 slices, times a single report", twenty.seconds / single.seconds, most=2)
    target("ten times the slices", more.seconds / twenty.seconds, most=12)


def groups():
    jobs = {
        "200,000 rows": ("loans-200000.csv", "in 2,000 groups", 4),
        "100,000 labels of 1,000 classes": ("labels-100000-1000-100.csv", "in 100 groups", 5),
    }
    for job, (name, grouped, most) in jobs.items():
        source = data(name)
        plain, own, _ = measure({job: build(source)} | beside_release(grouped, build(source, *BY_GROUP)), 3)
        target("times the plain report", own.seconds / plain.seconds, most=most)
    source = data("multiclass-50000-1000-100.parquet")  # minutes a run, so once and without the release
    plain, own = measure({"50,000 rows by 1,000 classes": build(source), "in 100 groups": build(source, *BY_GROUP)}, 1)
    target("times the plain report", own.seconds / plain.seconds, most=5)


def scan():
    source = data("features-100000-50.csv")
    plain, own = measure({"100,000 rows": build(source), "scanning 50 columns": build(source, "--scan", "all")}, 5)
    target("times the plain report", own.seconds / plain.seconds, most=2)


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
    commands = {"1,000,000 rows": build(source), "in 100,000 clusters": build(source, "--cluster", "group")}
    apart, together = measure(commands, 5)
    target("times the report of independent rows", together.seconds / apart.seconds, most=1.5)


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
    commands = beside_release("100,000,000 rows on Dask", small) | {"1,000,000,000 rows on Dask": large}
    tenth, _, whole = measure(commands, 1)
    target("MB in the largest process", whole.megabytes, most=2000)
    target("ten times the rows", whole.seconds / tenth.seconds, most=12)


def batch():
    (WORK / "runs").mkdir(exist_ok=True)
    names = [f"runs/binary-20000-{model}.csv" for model in range(1000)]
    data(*names)
    hundred = linked("hundred-runs", [WORK / name for name in names], 100)
    for site in ("site", "release-site", "large-site"):
        shutil.rmtree(WORK / site, ignore_errors=True)
    command = [REPORTGEN, "batch", hundred, "-o"]
    own, again, release, thousand = measure(
        {
            "100 models of 20,000 rows": [*command, "site"],
            "100 models of 20,000 rows: unchanged rerun": [*command, "site"],
            "100 models of 20,000 rows: release": in_release([*command, "release-site"]),
            "1,000 models of 20,000 rows": [REPORTGEN, "batch", "runs", "-o", "large-site"],
        },
        1,
    )
    target("times the release's speed", release.seconds / own.seconds, least=1.6)
    target("rerun, times the first run's speed", own.seconds / again.seconds, least=5)
    target("seconds for 1,000 models", thousand.seconds, most=300)


SUITES = (start, small, pdf, large, paired, slices, groups, scan, options, clusters, classes, huge, billion, batch)

if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in SUITES}
    if unknown := set(sys.argv[1:]) - suites.keys():
        sys.exit(f"There is no suite {unknown.pop()}. The suites are {', '.join(suites)}.")
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or suites:
        print(name, flush=True)
        suites[name]()
