"""Time whole processes side by side, with their peak memory: `make bench`, or `make bench BENCH='small batch'`.

Data and the peers' environments are kept in .tools/. Nothing large is imported here, because a child's peak
memory starts from its parent's.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[1] / ".tools"
WORK = TOOLS / "bench"
REPORTGEN = Path(sys.executable).with_name("reportgen")
PEERS = {"skore": ["skore==0.28.0", "pyarrow"], "evidently": ["evidently==0.7.23", "pandas<3"]}
ENVIRONMENT = os.environ | {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "MPLBACKEND": "agg"}
SMALL, LARGE = 284_807, 10_000_000


@dataclass
class Cost:
    seconds: float
    megabytes: float


def data(*names):
    if missing := [WORK / name for name in names if not (WORK / name).exists()]:
        subprocess.run([sys.executable, HERE / "data.py", *missing], check=True)
    return WORK / names[0]


def run_once(command):
    started = time.perf_counter()
    with (WORK / "log.txt").open("w") as log:
        process = subprocess.Popen(command, cwd=WORK, env=ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{(WORK / 'log.txt').read_text()}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def measure(commands, runs):
    """Median costs. The commands take turns, so that a busy spell on the machine slows them alike."""
    found = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            if not found[name] or found[name][0].seconds < 60:
                found[name].append(run_once(command))
    costs = [
        Cost(statistics.median(c.seconds for c in each), max(c.megabytes for c in each)) for each in found.values()
    ]
    for name, cost in zip(commands, costs, strict=True):
        print(f"  {name:<52}{cost.seconds:8.2f} s {cost.megabytes:7,.0f} MB", flush=True)
    return costs


def target(what, value, *, most=None, least=None):
    met = value <= most if least is None else value >= least
    limit = f"at most {most}" if least is None else f"at least {least}"
    print(f"  {'met   ' if met else 'MISSED'} {what}: {value:,.2f} ({limit})", flush=True)


def build(source, *options, output="report.html"):
    return [REPORTGEN, "build", source, *options, "-o", output]


def floor(source, output):
    return [sys.executable, HERE / "floor.py", source, output]


def peer(name, source):
    python = TOOLS / name / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", TOOLS / name], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *PEERS[name]], check=True)
    return [python, HERE / f"peer_{name}.py", source, f"{name}.html"]


def with_peers(rows, runs):
    source = data(f"binary-{rows}.csv")
    commands = {"reportgen": build(source), "floor": floor(source, "floor.html")}
    commands |= {name: peer(name, source) for name in PEERS}
    return measure({f"{rows:,} rows to HTML: {name}": command for name, command in commands.items()}, runs)


def start():
    for cost in measure({flag: [REPORTGEN, flag] for flag in ("--help", "--version")}, 9):
        target("seconds", cost.seconds, most=0.3)


def small():
    own, _, skore, _ = with_peers(SMALL, 5)
    target("times skore's speed", skore.seconds / own.seconds, least=2)


def pdf():
    source = data(f"binary-{SMALL}.csv")
    commands = {"reportgen": build(source, output="report.pdf"), "floor": floor(source, "floor.pdf")}
    own, least = measure({f"{SMALL:,} rows to PDF: {name}": command for name, command in commands.items()}, 5)
    target("times the floor", own.seconds / least.seconds, most=2)


def large():
    own, least, skore, _ = with_peers(LARGE, 3)
    target("times skore's speed", skore.seconds / own.seconds, least=10)
    target("times the floor", own.seconds / least.seconds, most=2)
    target("MB", own.megabytes, most=800)


def extras():
    source, other = data(f"binary-{LARGE}.csv"), data(f"binary-{LARGE}-1.csv")
    sliced = ("--slice", "group", "--slice-bins", "0")
    tenth, single, paired, twenty, more = measure(
        {
            "1,000,000 rows": build(data(f"binary-{LARGE // 10}.csv")),
            "10,000,000 rows": build(source),
            "10,000,000 rows, paired with a baseline": build(source, "--baseline", other),
            "10,000,000 rows, 20 slices": build(data(f"binary-{LARGE}-0-20.csv"), *sliced),
            "10,000,000 rows, 200 slices": build(data(f"binary-{LARGE}-0-200.csv"), *sliced),
        },
        3,
    )
    target("paired, times a single report", paired.seconds / single.seconds, most=3)
    target("20 slices, times a single report", twenty.seconds / single.seconds, most=2)
    target("ten times the rows", single.seconds / tenth.seconds, most=12)
    target("ten times the slices", more.seconds / twenty.seconds, most=12)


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


def batch():
    (WORK / "runs").mkdir(exist_ok=True)
    data(*(f"runs/binary-20000-{model}.csv" for model in range(100)))
    shutil.rmtree(WORK / "site", ignore_errors=True)
    command = [REPORTGEN, "batch", "runs", "-o", "site"]
    loop = ["sh", "-ec", 'for file in runs/*.csv; do "$0" build "$file" -o loop.html -o loop.json; done', REPORTGEN]
    names = (f"100 models of 20,000 rows: {name}" for name in ("shell loop", "batch", "unchanged rerun"))
    looped, first, again = measure(dict(zip(names, (loop, command, command), strict=True)), 1)
    target("times the loop's speed", looped.seconds / first.seconds, least=3)
    target("rerun, times the first run's speed", first.seconds / again.seconds, least=5)


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (start, small, pdf, large, extras, clusters, classes, huge, batch)}
    if unknown := set(sys.argv[1:]) - suites.keys():
        sys.exit(f"There is no suite {unknown.pop()}. The suites are {', '.join(suites)}.")
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or suites:
        print(name, flush=True)
        suites[name]()
