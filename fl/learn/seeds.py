"""Independent random streams, all drawn from the scenario's one seed."""

import hashlib

import numpy as np


def derive(seed: int, purpose: str, *keys: int) -> int:
    """A 63-bit seed for one purpose, such as derive(seed, "train", round, uav)."""
    text = "/".join([str(seed), purpose, *map(str, keys)])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def stream(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """A generator of its own for one purpose."""
    return np.random.default_rng(derive(seed, purpose, *keys))
