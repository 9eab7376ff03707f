"""The two workloads, and how a run learns of its workload and reports back."""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROUNDS = 10
SCORED_IMAGES = 1000
MEAN, STD = 0.1307, 0.3081


@dataclass(frozen=True)
class Workload:
    clients: int
    samples: int
    model: str
    hidden: tuple[int, ...]
    optimizer: str
    learning_rate: float
    batch: int


WORKLOADS = {
    "W1": Workload(6, 2400, "cnn", (128,), "adam", 1e-3, 64),
    "W2": Workload(100, 100, "mlp", (200, 200), "sgd", 0.1, 20),
}


def current() -> Workload:
    return WORKLOADS[os.environ["BENCH_WORKLOAD"]]


def variant() -> str:
    return os.environ["BENCH_VARIANT"]


def images(part: str) -> tuple[np.ndarray, np.ndarray]:
    """Pixels and labels. Client n trains on the n-th run of `samples` training images."""
    with np.load(Path(os.environ["BENCH_DIR"], "images.npz")) as stored:
        return stored[f"{part}_pixels"], stored[f"{part}_labels"]


class Clock:
    """Ticks before the first round and after each."""

    def __init__(self) -> None:
        self.ticks: list[float] = []

    def tick(self) -> None:
        self.ticks.append(time.perf_counter())

    def report(self, accuracy: float) -> None:
        """A round's time is the median, less the first round, which warms up."""
        result = {"round_s": np.median(np.diff(self.ticks)[1:]), "accuracy": accuracy}
        Path(os.environ["BENCH_DIR"], "result.json").write_text(json.dumps(result))
