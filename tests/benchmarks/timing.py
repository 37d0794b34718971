"""Timing whole processes side by side, with their peak memory.

Data, the release and the peers' environments are kept in .tools/. Nothing large is imported here, because a child's
peak memory starts from its parent's.
"""

import os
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
RELEASE = "c885611"  # 0.3.0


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
            if not found[name] or found[name][0].seconds < 30:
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


def in_release(command):
    """The same command, run by the release with today's libraries."""
    folder = TOOLS / f"release-{RELEASE}"
    if not folder.exists():
        source = f"git+{HERE.parents[1].as_uri()}@{RELEASE}"
        subprocess.run([*pip(sys.executable), "--no-deps", "--target", folder, source], check=True)
    return ["env", f"PYTHONPATH={folder}", *command]


def pip(python):
    return [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def floor(source, output):
    return [sys.executable, HERE / "floor.py", source, output]


def peer(name, source, *arguments):
    python = TOOLS / name / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", TOOLS / name], check=True)
    subprocess.run([*pip(python), *PEERS[name]], check=True)
    return [python, HERE / f"peer_{name}.py", source, f"{name}.html", *arguments]
