"""Draw the bundled subset from full MNIST: python make.py [MNIST_DIR]."""

# pyright: reportMissingImports=false
import sys
from pathlib import Path
from typing import Any

import numpy as np
from uavchain.fl.learn import mnist
from uavchain.fl.learn.params import DataParams

if __name__ == "__main__":
    full = mnist.load(DataParams(name="mnist", dir=Path(sys.argv[1]) if sys.argv[1:] else None))
    rng = np.random.default_rng(0)
    arrays: dict[str, Any] = {}
    for part, count in mnist.SUBSET_SIZES.items():
        pool = getattr(full, part)
        drawn = pool[rng.permutation(len(pool))[:count]]
        arrays[f"{part}_pixels"] = drawn.pixels
        arrays[f"{part}_labels"] = drawn.labels.astype(np.uint8)
    np.savez_compressed(mnist.SUBSET_FILE, **arrays)
