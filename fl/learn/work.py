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
from torch import Tensor

from .coherence import Layer, coherence, is_coherent, layer_inputs
from .history import History, Rows, extended, in_blocks, recall, remember, unit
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
# How far, in standard deviations, coherence must stand above that of random signs.
DENSE_SIGMAS, SPARSE_SIGMAS = 8, 4
# Keeping the largest values gives noise some of the coherence of whatever it was added to.
BORROWED_COHERENCE = 0.12
# If compression or a tiny model leaves it fewer weights, an update gets the benefit of the doubt.
WEIGHTS_TO_FIT, WEIGHTS_TO_TELL_NOISE = 32, 800
WEIGHTS_PER_TERM = 3  # a fit with as many terms as weights would explain anything
MOST_FIT_VALUES = 1_000_000  # bounds the time of a sparse fit, which keeps the likest terms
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
    layout, past = learner.layout, recall(history, learner.layout)
    known = extended(past, layout, [model, *updates])
    (count, traced), first = known.traces.shape, len(past.traces) + 1
    touched = np.count_nonzero(known.traces[first:], axis=1)
    dense = (2 * touched >= traced) & (count * WEIGHTS_PER_TERM <= traced)
    earlier, fresh = np.split(unit(known.fingerprints), [-len(updates)])

    (layers,) = learner.map(lambda w: layer_inputs(learner.network, w, images, seed), [model])
    layer_weights = sum(layer.span.stop - layer.span.start for layer in layers)
    few_by_design = compressed or layer_weights < 2 * WEIGHTS_TO_TELL_NOISE
    (new_parts,) = learner.map(partial(_new_parts, first=first), [known]) if dense.any() else [[]]

    def fault(index: int) -> str | None:
        if not updates[index][: layout.size.weights].any():
            return UNCHANGED
        if few_by_design and touched[index] < WEIGHTS_TO_FIT:
            return None
        if not touched[index] or _repeats(fresh[index], earlier):
            return REPEATED
        telling = [] if few_by_design and touched[index] < WEIGHTS_TO_TELL_NOISE else layers
        if dense[index]:
            return _dense_fault(new_parts[index], telling)
        return _sparse_fault(known.traces[: first + index + 1], telling)

    return learner.map(fault, range(len(updates)))


def _repeats(fingerprint: Rows, earlier: Rows) -> bool:
    rest = fingerprint - np.einsum("ij,j->i", earlier, fingerprint)[:, None] * earlier
    return bool((np.linalg.norm(rest, axis=1) < DENSE_NOVELTY).any())


def _dense_fault(new: Rows, layers: list[Layer]) -> str | None:
    if _length(new) < DENSE_NOVELTY:
        return REPEATED
    return NOISE if layers and not is_coherent(new, layers, DENSE_COHERENCE, DENSE_SIGMAS) else None


def _sparse_fault(traces: np.ndarray, layers: list[Layer]) -> str | None:
    """Judge the last trace by those before it, on the weights that it touches."""
    support = np.flatnonzero(traces[-1])
    rows = torch.from_numpy(traces)[:, support].float()
    rows = torch.nn.functional.normalize(rows)
    likeness = (rows[:-1] @ rows[-1]).abs().numpy()
    terms = max(0, len(support) - WEIGHTS_TO_FIT) // WEIGHTS_PER_TERM
    terms = min(terms, MOST_FIT_VALUES // len(support))
    fit = rows[np.r_[np.argsort(-likeness, kind="stable")[:terms], -1]].double()
    new = np.zeros(traces.shape[1], np.float32)
    new[support] = (_residual_terms(fit @ fit.T, len(fit) - 1) @ fit).numpy()[0]
    novelty = _length(new)
    if novelty < SPARSE_NOVELTY:
        return REPEATED
    floor = max(SPARSE_COHERENCE, 1 + BORROWED_COHERENCE / novelty)
    if layers and (
        coherence(unit(traces[-1]), layers) < WHOLE_COHERENCE
        or not is_coherent(new, layers, floor, SPARSE_SIGMAS)
    ):
        return NOISE
    return None


def _length(row: Rows) -> float:
    return float(np.sqrt(np.square(row).sum()))


def _new_parts(known: History, first: int) -> Rows:
    terms = _residual_terms(torch.from_numpy(known.gram), first)
    return torch.cat([(terms @ block).float() for block in in_blocks(known.traces)], 1).numpy()


def _residual_terms(gram: Tensor, first: int) -> Tensor:
    """For each row from `first` on, the sum of rows that is that row less its least-squares fit by
    all before it. With L L' the rows' Gram matrix, these are the rows of diag(L) L^-1."""
    factor = torch.linalg.cholesky(gram + RIDGE * torch.eye(len(gram)))
    picks = torch.diag(factor.diagonal())[first:]
    return torch.linalg.solve_triangular(factor, picks, upper=False, left=False)
