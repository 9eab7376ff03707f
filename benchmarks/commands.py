"""Time every command and its API call, on the default task and on one ten times as large.

    python benchmarks/commands.py [--mnist DIR]

A command is a fresh process. The API calls share one, so the difference is mostly start-up. A step
that takes under 5 s is the median of three runs, each on a fresh copy of the task.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import uavchain

COMMAND = Path(sys.executable).with_name("uavchain")
QUICK_S, REPEATS = 5, 3
# As dense a field, with all of MNIST's training images dealt out.
LARGE = {"users.count": 300, "users.field_m": 790, "users.samples": 180, "data.name": "mnist"}

Overrides = dict[str, Any]


def serve(_: Overrides) -> None:
    with uavchain.serve(port=0):
        pass


# In the order of a task's life. SCENARIO stands for the --set options.
STEPS: dict[str, Callable[[Overrides], object] | None] = {
    "--help": None,
    "init": lambda _: uavchain.init(),
    "market SCENARIO": lambda overrides: uavchain.market("default", overrides),
    "schedule SCENARIO": lambda overrides: uavchain.schedule("default", overrides),
    "compare SCENARIO --methods exact,uniform": lambda overrides: uavchain.compare(
        "default", overrides, methods=["exact", "uniform"]
    ),
    "deploy SCENARIO": lambda overrides: uavchain.deploy("default", overrides),
    "run-round": lambda _: uavchain.run_round(),
    "close": lambda _: uavchain.close(),
    "run-round --rounds 7": lambda _: uavchain.run_rounds(),
    "claim --all": lambda _: uavchain.claim(),
    "status": lambda _: uavchain.status(),
    "statement uav-0": lambda _: uavchain.statement(who="uav-0"),
    "audit": lambda _: uavchain.audit(),
    "audit --deep": lambda _: uavchain.audit(deep=True),
    "report": lambda _: uavchain.report(),
    "export copy": lambda _: uavchain.export(folder="copy"),
    "node --port 0": serve,
    "demo SCENARIO": lambda overrides: uavchain.demo("default", overrides),
}
ADVANCE = ("deploy", "run-round", "claim")


def run_command(step: str, overrides: Overrides) -> float:
    """Run it to its end, or `node` until it serves. Returns its peak memory in MB."""
    options = [f"--set={key}={value}" for key, value in overrides.items()]
    words = [each for word in step.split() for each in (options if word == "SCENARIO" else [word])]
    with subprocess.Popen([COMMAND, *words], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        if serves := step.startswith("node"):
            process.stdout.readline()
            process.terminate()
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert serves or status == 0, step
    return usage.ru_maxrss / 1024


def timed(action: Callable[[], Any], start: Path) -> tuple[float, Any]:
    """The action's time and result. It runs in `work`, a copy of the folder `start`."""
    seconds, result, work = [], None, start.with_name("work")
    while len(seconds) < REPEATS and max(seconds, default=0) < QUICK_S:
        shutil.rmtree(work, ignore_errors=True)
        with contextlib.chdir(shutil.copytree(start, work)):
            began = time.perf_counter()
            result = action()
            seconds.append(time.perf_counter() - began)
    return median(seconds), result


def each_step(measure: Callable[[str, Path], str]) -> dict[str, str]:
    """Each step's cells, measured on the task as the steps before it leave it."""
    cells = {}
    with tempfile.TemporaryDirectory() as scratch:
        (start := Path(scratch, "start")).mkdir()
        for step in STEPS:
            cells[step] = measure(step, start)
            if step.startswith(ADVANCE):
                shutil.rmtree(start)
                start.with_name("work").rename(start)
    return cells


def command_cells(overrides: Overrides) -> dict[str, str]:
    def measure(step: str, start: Path) -> str:
        seconds, peak_mb = timed(lambda: run_command(step, overrides), start)
        return f"{seconds:.2f} | {peak_mb:,.0f}"

    return each_step(measure)


def api_cells(overrides: Overrides) -> dict[str, str]:
    def measure(step: str, start: Path) -> str:
        call = STEPS[step]
        return "" if call is None else f"{timed(lambda: call(overrides), start)[0]:.2f}"

    return each_step(measure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mnist", type=Path, help="MNIST's folder; unset, it is downloaded")
    folder = parser.parse_args().mnist
    tasks = [{}, LARGE | ({"data.dir": folder.resolve()} if folder else {})]
    # Commands first: a child's peak memory starts from its parent's, which the API swells.
    commands = [command_cells(task) for task in tasks]
    calls = [api_cells(task) for task in tasks]
    print("| Command | Default: s | MB | API s | Ten times: s | MB | API s |")
    print("|---|" + "--:|" * 6)
    for step in STEPS:
        cells = (each[size][step] for size in (0, 1) for each in (commands, calls))
        print(f"| `{step.replace(' SCENARIO', '')}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
