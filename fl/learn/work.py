"""The work check: does an update hold anything that only training could have put there?

Let v be the update less its fit by what its sender could see: the global model, earlier steps and
uploads, and this round's earlier arrivals (see `novelty`). The update shows work if v is not
negligible, and v is coherent (see `coherence`), as gradients are and noise is not.

A sparse update is fitted on the weights that it touches. There, error feedback only adds and
subtracts earlier vectors, so a compressed replay is explained as well as a plain one.
"""

from collections.abc import Sequence

import numpy as np

from .codec import LEVELS
from .coherence import is_coherent, layer_inputs
from .history import Rows, extended, recall, remember, unit
from .images import Images
from .layout import Vector
from .learner import Learner
from .novelty import dense_remainder, sparse_remainder

__all__ = ["check", "remember"]

UNCHANGED = "it is the global model, unchanged"
REPEATED = "it repeats the global model or earlier updates"
NOISE = "what it adds to earlier updates is noise"

# Novelty is |v| / |update|. Below the first an update is a repeat to the last digits; below the
# second, v may be only the rounding of 16-bit traces.
EXACT_NOVELTY, ROUNDED_NOVELTY = 2e-5, 0.001
ROUNDING_MARGIN = 3  # over the novelty that 8-bit values would give a repeat
# The least coherence, and how many standard deviations above that of random signs it must be. Both
# lie between what noise and the weakest honest updates give.
COHERENT, COHERENT_COMPRESSED = (1.6, 8), (1.45, 4)
# If compression or a tiny model leaves it fewer weights, an update gets the benefit of the doubt.
WEIGHTS_TO_FIT, WEIGHTS_TO_TELL_NOISE = 32, 800
# In a smaller model, as under compression, honest work can leave an incoherent v. There only the
# whole update must be coherent.
WEIGHTS_TO_TEST_REMAINDER = 10_000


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
    known = extended(recall(history, layout), layout, [model, *updates])
    (layers,) = learner.map(lambda w: layer_inputs(learner.network, w, images, seed), [model])
    layer_weights = sum(layer.span.stop - layer.span.start for layer in layers)
    few_by_design = compressed or layer_weights < 2 * WEIGHTS_TO_TELL_NOISE

    def fault(index: int) -> str | None:
        if not updates[index][: layout.size.weights].any():
            return UNCHANGED
        row = len(known.traces) - len(updates) + index
        whole = unit(known.traces[row])
        touched = np.count_nonzero(whole)
        if few_by_design and touched < WEIGHTS_TO_FIT:
            return None
        if not touched or _repeats(known.fingerprints, index - len(updates)):
            return REPEATED

        new = (dense_remainder if 2 * touched >= len(whole) else sparse_remainder)(known, row)
        floor = ROUNDING_MARGIN * _rounding(whole) if compressed else EXACT_NOVELTY
        if (novelty := float(np.sqrt(np.square(new).sum()))) < floor:
            return REPEATED
        if not layers or (few_by_design and touched < WEIGHTS_TO_TELL_NOISE):
            return None
        tested = whole if compressed or layer_weights < WEIGHTS_TO_TEST_REMAINDER else new
        if is_coherent(tested, layers, *(COHERENT_COMPRESSED if compressed else COHERENT)):
            return None
        return REPEATED if novelty < ROUNDED_NOVELTY else NOISE

    return learner.map(fault, range(len(updates)))


def _repeats(fingerprints: Rows, row: int) -> bool:
    earlier, own = fingerprints[:row], fingerprints[row]
    rest = own - np.einsum("ij,j->i", earlier, own)[:, None] * earlier
    return bool((np.linalg.norm(rest, axis=1) < EXACT_NOVELTY).any())


def _rounding(whole: Rows) -> float:
    """The length of the error that 8-bit values leave in a trace."""
    return float(np.abs(whole).max() / LEVELS * np.sqrt(np.count_nonzero(whole) / 12))
