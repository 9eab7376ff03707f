"""How well a model labels a set of images. Scoring is always fp32, on the CPU."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .images import Indices
from .layout import Vector
from .network import Network

BASIS_POINTS = 10_000
# Kinds of CPU round differently; a margin below this share of the largest logit might change sign.
NEAR_TIE = 1e-4
BATCH_VALUES = 100_000  # input values in one batch of a convolutional model: it stays in cache


@dataclass(frozen=True)
class Score:
    """Accuracy rounded down, and mean cross-entropy. A broken model has no loss."""

    accuracy_bp: int
    loss: float | None
    slack_bp: int = 0  # how far another kind of CPU might find the accuracy to differ


BROKEN = Score(0, None)


def logits(network: Network, model: Vector, inputs: Tensor) -> NDArray[np.float32]:
    """The model's outputs, one row an image."""
    convolves = any(len(shape) > 2 for _, shape in network.layout.weights)
    batch = max(16, BATCH_VALUES // inputs[0].numel()) if convolves else len(inputs)
    with network.replica(model) as replica, torch.inference_mode():
        replica.module.eval()
        return torch.cat([replica.forward(part, 0) for part in inputs.split(batch)]).numpy()


def tally(outputs: NDArray[np.float32], labels: Indices) -> NDArray[np.float64]:
    """How many images are right, how many are near ties, and their summed loss.

    An image is right if its label's logit is above every other.
    """
    if not np.isfinite(outputs).all():
        return np.full(3, np.nan)
    by_class = np.array(outputs.T, np.float64, order="C")
    places = labels, np.arange(len(labels))
    top, own = by_class.max(axis=0), by_class[places]
    loss = np.log(np.exp(by_class - top).sum(axis=0)) + top - own
    doubt = NEAR_TIE * np.abs(by_class).max(axis=0)
    by_class[places] = -np.inf
    margin = own - by_class.max(axis=0)
    return np.array([(margin > 0).sum(), (np.abs(margin) < doubt).sum(), loss.sum()])


def summarise(totals: NDArray[np.float64], images: int) -> Score:
    """The score for the summed tallies of that many images."""
    if np.isnan(totals).any():
        return BROKEN
    right, near_ties, loss = totals.tolist()
    slack_bp = -(-BASIS_POINTS * int(near_ties) // images)
    return Score(BASIS_POINTS * int(right) // images, loss / images, slack_bp)
