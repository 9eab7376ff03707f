"""How a UAV may earn without doing the work, from nothing but what it can see.

`job_for` gives the training that a behaviour really does. Where it does none, `forge` gives the
update that it sends instead. When to skip is the round's business: `idle-skip` sends a skip notice
without training whenever it may, and works honestly when it must upload.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .job import Job
from .layout import Size, Vector

Cheat = Literal[
    "echo",  # returns the global model
    "noise",  # adds Gaussian noise to it
    "scale",  # multiplies it by 1.05
    "last-step",  # repeats the last global step
    "old-step",  # repeats any earlier global step
    "replay",  # sends any UAV's earlier upload
    "mixture",  # blends earlier steps and uploads, the scaled model and noise
    "copy",  # sends what a rival sent this round
    "flip-labels",  # trains on wrong labels
    "tenth",  # trains on a tenth of its samples
    "idle-skip",  # skips without training
    "nan",  # sends a broken update
]
NOISE_STD = 1e-3
SCALE = 1.05
MIXED = 3  # how many steps, and how many uploads, a mixture blends


@dataclass(frozen=True, eq=False)
class Seen:
    """What any UAV can know in a round. The sequences may load their items on demand."""

    model: Vector
    size: Size
    steps: Sequence[Vector]  # every earlier global step, oldest first
    uploads: Sequence[Vector]  # every UAV's decoded uploads of earlier rounds
    rivals: Sequence[Vector]  # this round's uploads so far


def job_for(behaviour: str, honest: Job) -> Job | None:
    """The training done in place of the honest job; None if the update is forged."""
    if behaviour == "tenth":
        return replace(honest, indices=honest.indices[::10])
    if behaviour == "flip-labels":
        return replace(honest, flip_labels=True)
    return None if behaviour in FORGERIES else honest


def forge(behaviour: str, seen: Seen, seed: int) -> Vector:
    """The update of a UAV that did not train. With nothing to repeat yet, it is zero."""
    update = np.array(FORGERIES[behaviour](seen, np.random.default_rng(seed)), np.float32)
    update[seen.size.weights :] = 0  # a careful cheat leaves BatchNorm's statistics alone
    return update


def _any_of(vectors: Sequence[Vector], seen: Seen, rng: np.random.Generator) -> Vector:
    return vectors[int(rng.integers(len(vectors)))] if len(vectors) else np.zeros_like(seen.model)


def _noise(seen: Seen, rng: np.random.Generator) -> Vector:
    return NOISE_STD * rng.standard_normal(len(seen.model), np.float32)


def _mixture(seen: Seen, rng: np.random.Generator) -> Vector:
    parts = [_any_of(old, seen, rng) for old in (seen.steps, seen.uploads) for _ in range(MIXED)]
    parts.append((SCALE - 1) * seen.model)
    shares = rng.dirichlet(np.ones(len(parts))).tolist()
    return sum((a * part for a, part in zip(shares, parts, strict=True)), _noise(seen, rng))


FORGERIES: dict[str, Callable[[Seen, np.random.Generator], Vector]] = {
    "echo": lambda seen, _: np.zeros_like(seen.model),
    "noise": _noise,
    "scale": lambda seen, _: (SCALE - 1) * seen.model,
    "last-step": lambda seen, _: seen.steps[-1] if len(seen.steps) else np.zeros_like(seen.model),
    "old-step": lambda seen, rng: _any_of(seen.steps, seen, rng),
    "replay": lambda seen, rng: _any_of(seen.uploads, seen, rng),
    "mixture": _mixture,
    "copy": lambda seen, rng: _any_of(seen.rivals, seen, rng),
    "nan": lambda seen, _: np.full_like(seen.model, np.nan),
}
