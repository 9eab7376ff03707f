"""Where a real round's time goes on W1, and how a round grows from 20 to 200 UAVs.

python benchmarks/learning/whole_round.py [--mnist DIR]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from uavchain.fl import runner
from uavchain.fl.deploy import deploy
from uavchain.fl.learn import work
from uavchain.fl.learn.learner import Learner
from uavchain.fl.simulation import simulate

W1 = {
    "users.samples": 497,  # 6 UAVs buy all of 29 users' samples: 14,413
    "market.training_energy_price": 10,
    "market.user_energy_price": 10,
    "data.validation_samples": 1000,
    "model.hidden": [128],
    "training.epochs": 1,
    "training.batch": 64,
    "training.learning_rate": 0.001,
    "swarm.skip_rule": "none",
    "task.rounds": 10,
}
FLEET = {
    "users.samples": 250,
    "task.rounds": 4,
    "training.epochs": 1,
    "swarm.skip_rule": "none",
    "swarm.follower_energy_j": 1e4,
    "swarm.leader_energy_j": 1e4,
}


def profile(mnist: dict[str, Any]) -> None:
    spent: Counter[str] = Counter()
    marks: list[dict[str, float]] = []

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            spent[name] += time.perf_counter() - start
            return result

        return wrapper

    Learner.train = timed("train", Learner.train)
    Learner.score_updates = timed("score", Learner.score_updates)
    work.check, work.remember = timed("check", work.check), timed("check", work.remember)
    runner.play_round = timed("play", runner.play_round)
    with tempfile.TemporaryDirectory() as scratch:
        deploy("default", W1 | mnist, task=Path(scratch, "task"))
        settled = runner.run_rounds(
            Path(scratch, "task"),
            on_round=lambda _: marks.append({**spent, "all": time.perf_counter()}),
        )
    seconds = {name: np.diff([mark[name] for mark in marks]) for name in marks[0]}
    learning = seconds["train"] + seconds["score"]
    parts = {
        "Training and scoring, the test set included": learning,
        "The work check": seconds["check"],
        "Encoding, scheduling and merging": seconds["play"] - learning - seconds["check"],
        "Signing, checkpoints and the chain": seconds["all"] - seconds["play"],
    }
    print(f"W1: {[uav.samples for uav in settled[0].uavs]} samples\n")
    print("| Part of a round | Median ms | Adds |\n|---|--:|--:|")
    for name, part in parts.items():
        print(f"| {name} | {1000 * np.median(part):.0f} | {np.median(part / learning):.0%} |")


def fleet_round(overrides: dict[str, Any]) -> tuple[float, float]:
    ticks: list[float] = []
    simulate("default", overrides, progress=lambda *_: ticks.append(time.perf_counter()))
    return np.median(np.diff(ticks)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def grow(mnist: dict[str, Any]) -> None:
    print("| UAVs | Round s | ms a UAV | Peak MB |\n|--:|--:|--:|--:|")
    for uavs in (20, 50, 100, 200):
        overrides = FLEET | mnist | {"swarm.followers": uavs}
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            round_s, peak_mb = fresh_process.apply(fleet_round, (overrides,))
        print(f"| {uavs} | {round_s:.2f} | {1000 * round_s / uavs:.1f} | {peak_mb:,.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mnist", help="MNIST's folder; unset, it is downloaded")
    folder = parser.parse_args().mnist
    source = {"data.name": "mnist"} | ({"data.dir": folder} if folder else {})
    grow(source)
    profile(source)
