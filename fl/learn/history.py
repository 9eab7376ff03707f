"""What the work check remembers of earlier uploads and global steps: at most 40 MiB.

Of the latest 512 vectors it keeps a trace: up to 32,768 of their weights, the same ones each time.
Of the latest 65,536 it keeps a fingerprint of 64 numbers, enough to know an exact or scaled repeat.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ... import InputError
from .images import Indices
from .layout import Layout, Vector

TRACE_WEIGHTS = 32_768
TRACES_KEPT = 512
FINGERPRINT_VALUES = 64
FINGERPRINTS_KEPT = 65_536

Rows = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class History:
    """One row of unit length for each vector, oldest first."""

    traces: Rows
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


def summarise(layout: Layout, vectors: Sequence[Vector]) -> History:
    """The traces and fingerprints of finite vectors of the model's length."""
    traced = _traced_weights(layout)
    traces = np.empty((len(vectors), len(traced)), np.float32)
    fingerprints = np.empty((len(vectors), FINGERPRINT_VALUES), np.float32)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], len(traced))
    bins = np.arange(len(traced)) % FINGERPRINT_VALUES
    for row, vector in enumerate(vectors):
        traces[row] = unit(vector[traced])
        fingerprints[row] = unit(np.bincount(bins, signs * traces[row], FINGERPRINT_VALUES))
    return History(traces, fingerprints)


def remember(history: bytes, layout: Layout, vectors: Sequence[Vector]) -> bytes:
    """The history with a round's decoded uploads and its global step added. It starts as b""."""
    old, new = _stored(history, layout), vars(summarise(layout, vectors))
    limits = {"traces": TRACES_KEPT, "fingerprints": FINGERPRINTS_KEPT}
    return safetensors.numpy.save(
        {
            name: np.concatenate([old[name], new[name]], dtype=np.float16)[-limit:]
            for name, limit in limits.items()
        }
    )


def recall(history: bytes, layout: Layout) -> History:
    """What `remember` stored."""
    stored = _stored(history, layout)
    return History(stored["traces"].astype(np.float32), unit(stored["fingerprints"]))


def _stored(history: bytes, layout: Layout) -> dict[str, np.ndarray]:
    if not history:
        return vars(summarise(layout, []))
    try:
        return safetensors.numpy.load(history)
    except safetensors.SafetensorError as error:
        raise InputError(
            f"the work check's history is damaged ({error}): restore it from a copy"
        ) from error
