"""All that one round hands to the next."""

from dataclasses import dataclass, field

import numpy as np
import safetensors.numpy

from ...game.swarm.skip import SkipMemory
from ..learn.layout import Vector


@dataclass(frozen=True, eq=False)
class State:
    model: Vector
    accuracies_bp: tuple[int, ...]
    """What each UAV was last paid for, and keeps if it skips."""
    skips_in_a_row: tuple[int, ...]
    steps: tuple[Vector, ...] = ()
    """The latest global steps, oldest first: one, unless a forger needs more to repeat."""
    overheard: tuple[Vector, ...] = ()
    """Earlier uploads, kept only for forgers."""
    skip_memory: SkipMemory = field(default_factory=SkipMemory)
    work_history: bytes = b""


def initial_state(model: Vector, uav_count: int) -> State:
    return State(model, (0,) * uav_count, (0,) * uav_count)


def to_bytes(state: State) -> bytes:
    """The state as safetensors, less the model, which has a checkpoint of its own."""
    groups = {
        "steps": dict(enumerate(state.steps)),
        "overheard": dict(enumerate(state.overheard)),
        "residuals": state.skip_memory.residuals,
        "last_uploads": state.skip_memory.last_uploads,
    }
    return safetensors.numpy.save(
        {
            "accuracies_bp": np.array(state.accuracies_bp, np.int64),
            "skips_in_a_row": np.array(state.skips_in_a_row, np.int64),
            "work_history": np.frombuffer(state.work_history, np.uint8),
            **{f"{name}.{key}": v for name, group in groups.items() for key, v in group.items()},
        }
    )


def from_bytes(content: bytes, model: Vector) -> State:
    tensors = safetensors.numpy.load(content)

    def group(name: str) -> dict[int, Vector]:
        keys = (int(key.partition(".")[2]) for key in tensors if key.startswith(f"{name}."))
        return {key: tensors[f"{name}.{key}"] for key in sorted(keys)}

    return State(
        model,
        tuple(tensors["accuracies_bp"].tolist()),
        tuple(tensors["skips_in_a_row"].tolist()),
        tuple(group("steps").values()),
        tuple(group("overheard").values()),
        SkipMemory(group("residuals"), group("last_uploads")),
        tensors["work_history"].tobytes(),
    )
