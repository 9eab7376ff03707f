"""One UAV's training in one round."""

from dataclasses import dataclass

from .images import Indices


@dataclass(frozen=True, eq=False)
class Job:
    """Which training samples to learn from, and the seed that orders them and drives dropout."""

    indices: Indices
    seed: int
    flip_labels: bool = False
