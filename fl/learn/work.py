"""The work check: does an update hold anything that only training could have put there?

Let v be the update less its best fit by all that its sender could see: the global model, earlier
steps and uploads, and this round's earlier arrivals. The update shows work if v is not negligible,
and v is coherent (see `coherence`), as gradients are and noise is not.

A sparse update is fitted on the weights that it touches. There, error feedback only adds and
subtracts earlier vectors, so a compressed replay is explained as well as a plain one.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from .coherence import Layer, coherence, layer_inputs
from .history import Rows, recall, remember, summarise, unit
from .images import Images
from .layout import Vector
from .learner import Learner

__all__ = ["check", "remember"]

UNCHANGED = "it is the global model, unchanged"
REPEATED = "it repeats the global model or earlier updates"
NOISE = "what it adds to earlier updates is noise"

# Novelty is |v| / |update|. These floors lie just above the rounding of 16-bit traces, and of
# 8-bit values; the coherence floors lie between what noise and the weakest honest updates give.
DENSE_NOVELTY, SPARSE_NOVELTY = 0.001, 0.02
DENSE_COHERENCE, SPARSE_COHERENCE, WHOLE_COHERENCE = 1.6, 1.3, 1.45
# Keeping the largest values gives noise some of the coherence of whatever it was added to.
BORROWED_COHERENCE = 0.12
# If compression or a tiny model leaves it fewer weights, an update gets the benefit of the doubt.
WEIGHTS_TO_FIT, WEIGHTS_TO_TELL_NOISE = 32, 800
WEIGHTS_PER_TERM = 3  # a fit with as many terms as weights would explain anything
RIDGE = 1e-8


def check(
    learner: Learner,
    model: Vector,
    updates: Sequence[Vector],
    images: Images,
    history: bytes,
    seed: int,
    compressed: bool = False,
) -> list[str | None]:
    """For each decoded update, in order of arrival, why it shows no work; None if it does."""
    layout = learner.layout
    past, fresh = recall(history, layout), summarise(layout, updates)
    known = np.concatenate([summarise(layout, [model]).traces, past.traces, fresh.traces])
    touched = np.count_nonzero(fresh.traces, axis=1)
    count, traced = known.shape
    dense = (2 * touched >= traced) & (count * WEIGHTS_PER_TERM <= traced)
    (layers,) = learner.map(lambda w: layer_inputs(learner.network, w, images, seed), [model])
    layer_weights = sum(layer.span.stop - layer.span.start for layer in layers)
    few_by_design = compressed or layer_weights < 2 * WEIGHTS_TO_TELL_NOISE
    new_parts = (
        learner.map(partial(_unexplained, count=len(updates)), [known])[0] if dense.any() else []
    )

    def fault(index: int) -> str | None:
        if not updates[index][: layout.size.weights].any():
            return UNCHANGED
        if few_by_design and touched[index] < WEIGHTS_TO_FIT:
            return None
        if not touched[index] or _repeats(fresh.fingerprints[index], past.fingerprints):
            return REPEATED
        telling = [] if few_by_design and touched[index] < WEIGHTS_TO_TELL_NOISE else layers
        if dense[index]:
            return _dense_fault(new_parts[index], telling)
        return _sparse_fault(known[: count - len(updates) + index + 1], telling)

    return learner.map(fault, range(len(updates)))


def _repeats(fingerprint: Rows, earlier: Rows) -> bool:
    rest = fingerprint - np.einsum("ij,j->i", earlier, fingerprint)[:, None] * earlier
    return bool((np.linalg.norm(rest, axis=1) < DENSE_NOVELTY).any())


def _dense_fault(new: Rows, layers: list[Layer]) -> str | None:
    if _length(new) < DENSE_NOVELTY:
        return REPEATED
    return NOISE if layers and coherence(new, layers) < DENSE_COHERENCE else None


def _sparse_fault(traces: Rows, layers: list[Layer]) -> str | None:
    """Judge the last trace by those before it, on the weights that it touches."""
    support = np.flatnonzero(traces[-1])
    rows = unit(traces[:, support])
    likeness = np.abs(np.einsum("ij,j->i", rows[:-1], rows[-1]))
    terms = max(0, len(support) - WEIGHTS_TO_FIT) // WEIGHTS_PER_TERM
    rows = rows[[*np.argsort(-likeness, kind="stable")[:terms], -1]]
    new = np.zeros_like(traces[-1])
    new[support] = _unexplained(rows, 1)[0]
    novelty = _length(new)
    if novelty < SPARSE_NOVELTY:
        return REPEATED
    floor = max(SPARSE_COHERENCE, 1 + BORROWED_COHERENCE / novelty)
    if layers and (
        coherence(traces[-1], layers) < WHOLE_COHERENCE or coherence(new, layers) < floor
    ):
        return NOISE
    return None


def _length(row: Rows) -> float:
    return float(np.sqrt(np.square(row).sum()))


def _unexplained(rows: Rows, count: int) -> Rows:
    """Each of the last `count` rows, less its least-squares fit by all the rows before it.

    With L L' the rows' Gram matrix, these are the last rows of diag(L) L^-1 rows.
    """
    matrix = torch.from_numpy(rows).double()
    factor = torch.linalg.cholesky(matrix @ matrix.T + RIDGE * torch.eye(len(rows)))
    picks = torch.diag(factor.diagonal())[len(rows) - count :]
    terms = torch.linalg.solve_triangular(factor, picks, upper=False, left=False)
    return (terms @ matrix).float().numpy()
