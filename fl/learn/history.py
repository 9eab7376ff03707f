"""What the work check remembers of earlier uploads and global steps: at most 42 MiB.

Of the latest 512 vectors it keeps a trace: up to 32,768 of their weights, the same ones each time.
Of the latest 32,768 it keeps a fingerprint of 64 numbers, enough to know an exact or scaled repeat.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from ... import InputError
from .images import Indices
from .layout import Layout, Vector

TRACE_WEIGHTS = 32_768
TRACES_KEPT = 512
FINGERPRINT_VALUES = 64
FINGERPRINTS_KEPT = 32_768
BLOCK_WEIGHTS = 512  # of every trace at a time, which stay in cache
MAX_BYTES = (
    TRACES_KEPT * (2 * TRACE_WEIGHTS + 8 * TRACES_KEPT) + FINGERPRINTS_KEPT * 4 * FINGERPRINT_VALUES
)

Rows = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class History:
    """One row of unit length for each vector, oldest first."""

    traces: NDArray[np.float16]
    gram: NDArray[np.float64]
    """The product of every two traces."""
    fingerprints: Rows


def trace_spans(layout: Layout) -> dict[str, slice]:
    """Where a trace holds each tensor's first weights, which are whole neurons.

    Tensors get parts as equal as their sizes allow.
    """
    sizes = {name: math.prod(shape) for name, shape in layout.weights}
    spans, start = {}, 0
    for place, name in enumerate(sorted(sizes, key=sizes.__getitem__)):
        quota = min(sizes[name], (TRACE_WEIGHTS - start) // (len(sizes) - place))
        spans[name] = slice(start, start + quota)
        start += quota
    return spans


def _traced_weights(layout: Layout) -> Indices:
    sizes = [math.prod(shape) for _, shape in layout.weights]
    starts = dict(zip(dict(layout.weights), np.cumsum(sizes) - sizes, strict=True))
    spans = trace_spans(layout).items()
    return np.concatenate([starts[name] + np.arange(s.stop - s.start) for name, s in spans])


def unit(rows: np.ndarray) -> Rows:
    """Each row scaled to length 1; a row of zeros stays as it is."""
    lengths = np.sqrt(np.square(rows, dtype=np.float64).sum(axis=-1, keepdims=True))
    return (rows / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def extended(history: History, layout: Layout, vectors: Sequence[Vector]) -> History:
    """The history with a row added for each finite vector of the model's length."""
    traced, old = _traced_weights(layout), len(history.traces)
    traces = np.empty((old + len(vectors), len(traced)), np.float16)
    traces[:old] = history.traces
    fingerprints = np.empty((len(vectors), FINGERPRINT_VALUES), np.float32)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], len(traced))
    bins = np.arange(len(traced)) % FINGERPRINT_VALUES
    for row, vector in enumerate(vectors):
        traces[old + row] = trace = unit(vector[traced])
        fingerprints[row] = unit(np.bincount(bins, signs * trace, FINGERPRINT_VALUES))

    # Products of float16 are multiples of 2^-48, so these sums are exact in any order.
    gram = np.pad(history.gram, (0, len(vectors)))
    for part in torch.from_numpy(traces).split(BLOCK_WEIGHTS, dim=1):
        block = part.double()
        gram[old:] += (block[old:] @ block.T).numpy()
    gram[:old, old:] = gram[old:, :old].T
    return History(traces, gram, np.concatenate([history.fingerprints, fingerprints]))


def remember(history: bytes, layout: Layout, vectors: Sequence[Vector]) -> bytes:
    """The history with a round's decoded uploads and its global step added. It starts as b""."""
    whole, kept = extended(recall(history, layout), layout, vectors), slice(-TRACES_KEPT, None)
    gram, fingerprints = whole.gram[kept, kept].copy(), whole.fingerprints[-FINGERPRINTS_KEPT:]
    return safetensors.numpy.save(vars(History(whole.traces[kept], gram, fingerprints)))


def recall(history: bytes, layout: Layout) -> History:
    """What `remember` stored."""
    if not history:
        traces = np.zeros((0, len(_traced_weights(layout))), np.float16)
        return History(traces, np.zeros((0, 0)), np.zeros((0, FINGERPRINT_VALUES), np.float32))
    try:
        return History(**safetensors.numpy.load(history))
    except safetensors.SafetensorError as error:
        raise InputError(
            f"the work check's history is damaged ({error}): restore it from a copy"
        ) from error
