"""Novelty: what is left of a trace once a few earlier ones have explained what they can.

The terms are few on purpose. Hundreds would span every direction in which the data lets a small
model move, and leave of honest work something that looks like noise.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .history import History, Rows

TRACED_PER_TERM = 1024  # so at most 32 terms
TOUCHED_PER_TERM = 32
CHOOSING_WEIGHTS = 2048  # of a sparse trace, by which its terms are chosen
RIDGE = 1e-8


def dense_remainder(known: History, row: int) -> Rows:
    """The trace in `row`, less its fit by the traces before it."""
    gram = known.gram[: row + 1, : row + 1]
    chosen = _choose(gram.__getitem__, gram.diagonal(), _terms(known))
    return _remainder(torch.from_numpy(known.traces[[*chosen, row]]))


def sparse_remainder(known: History, row: int) -> Rows:
    """The same, on the weights that it touches."""
    traces, support = torch.from_numpy(known.traces), np.flatnonzero(known.traces[row])
    sample = traces[: row + 1, support[:: 1 + len(support) // CHOOSING_WEIGHTS]].double()
    lengths = sample.square().sum(dim=1).numpy()
    terms = min(_terms(known), len(support) // TOUCHED_PER_TERM)
    chosen = _choose(lambda one: (sample @ sample[one]).numpy(), lengths, terms)
    remainder = np.zeros(traces.shape[1], np.float32)
    remainder[support] = _remainder(traces[[*chosen, row]][:, support])
    return remainder


def _terms(known: History) -> int:
    return max(1, known.traces.shape[1] // TRACED_PER_TERM)


def _choose(
    products: Callable[[int], NDArray[np.float64]], squares: NDArray[np.float64], terms: int
) -> list[int]:
    """The rows that explain the last, chosen greedily: each is the one that leaves least of it.

    `products` gives a row's product with every row, and `squares` each row's with itself.
    """
    last, chosen = len(squares) - 1, []
    basis = np.zeros((min(terms, last), last + 1))
    overlaps, rests = products(last).copy(), squares + RIDGE
    for step in range(len(basis)):
        gains = overlaps**2 / rests
        gains[[*chosen, last]] = -1
        chosen.append(best := int(gains.argmax()))
        basis[step] = products(best) - np.einsum("i,ij->j", basis[:, best], basis)
        basis[step] /= np.sqrt(rests[best])
        overlaps -= basis[step] * basis[step, last]
        rests = np.maximum(rests - basis[step] ** 2, RIDGE)
    return chosen


def _remainder(rows: Tensor) -> Rows:
    """The last row, less its least-squares fit by the others."""
    others, last = rows[:-1].double(), rows[-1].double()
    shares = torch.linalg.solve(others @ others.T + RIDGE * torch.eye(len(others)), others @ last)
    return (last - shares @ others).float().numpy()
