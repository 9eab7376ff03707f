"""Long experiments keep each finished run in a file, and so resume."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from uavchain.fl.learn.workers import Compute
from uavchain.fl.simulation import simulate


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description.splitlines()[0])
    options.add_argument("--memo", type=Path, required=True, help="the file of finished runs")
    options.add_argument("--workers", type=int)
    options.add_argument("--mnist", help="MNIST's folder; unset, it is downloaded")
    return options


def runner(options: argparse.Namespace) -> Callable[..., list[dict[str, Any]]]:
    """A function from a preset and overrides to the records of its rounds."""
    lines = options.memo.read_text().splitlines() if options.memo.exists() else []
    finished = dict(json.loads(line) for line in lines)

    def run(preset: str, overrides: dict[str, Any]) -> list[dict[str, Any]]:
        overrides = {key: value for key, value in overrides.items() if value is not None}
        key = json.dumps([preset, overrides], sort_keys=True)
        if key not in finished:
            rounds = simulate(preset, overrides, compute=Compute(options.workers)).rounds
            finished[key] = [record.to_json() | {"schedule": None} for record in rounds]
            with options.memo.open("a") as file:
                print(json.dumps([key, finished[key]]), file=file)
        return finished[key]

    return run
