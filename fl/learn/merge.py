"""Merging updates into the global model."""

from collections.abc import Sequence

import numpy as np

from .layout import Vector


def merge(model: Vector, updates: Sequence[Vector], shares: Sequence[float]) -> Vector:
    """w + sum of a_m u_m, for weights and buffers alike.

    Each product and sum is one IEEE float32 operation, taken in the order given, so every
    machine gets the same bits. An update whose share is zero is never read.
    """
    step, term = np.zeros_like(model), np.empty_like(model)
    for update, share in zip(updates, shares, strict=True):
        if share:
            step += np.multiply(update, np.float32(share), out=term)
    return model + step
