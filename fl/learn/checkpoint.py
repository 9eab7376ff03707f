"""A model's vector as a safetensors file, whose SHA-256 is the model's hash."""

import json

import numpy as np
import safetensors.numpy

from ... import InputError
from .layout import Layout, Vector

HEADER_START = 8  # the file opens with its JSON header's length


def to_bytes(model: Vector, layout: Layout) -> bytes:
    """The tensors under the model's own names, all float32. Equal vectors give equal bytes."""
    order = [[name for name, _ in part] for part in (layout.weights, layout.buffers)]
    # One key only: safetensors writes several in no fixed order.
    return safetensors.numpy.save(layout.split(model), {"order": json.dumps(order)})


def from_bytes(content: bytes) -> tuple[Vector, Layout]:
    """The vector and layout that `to_bytes` was given."""
    try:
        tensors = safetensors.numpy.load(content)
        header_end = HEADER_START + int.from_bytes(content[:HEADER_START], "little")
        metadata = json.loads(content[HEADER_START:header_end])["__metadata__"]
        weights, buffers = json.loads(metadata["order"])
        if sorted(weights + buffers) != sorted(tensors):
            raise ValueError("its tensors are not the ones that it lists")
        flat = [tensors[name].ravel() for name in weights + buffers]
        model = np.concatenate(flat, dtype=np.float32, casting="no")
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"not a uavchain checkpoint ({error}): restore it from a copy") from error
    parts = (tuple((name, tensors[name].shape) for name in part) for part in (weights, buffers))
    return model, Layout(*parts)
