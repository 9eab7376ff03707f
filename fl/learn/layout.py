"""A model as one flat float32 vector: its weights, then its buffers."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ... import InputError
from .images import DataInfo
from .params import ModelParams

Vector = NDArray[np.float32]
Tensors = tuple[tuple[str, tuple[int, ...]], ...]  # each tensor's name and shape

MAX_VALUES = 200_000_000
KERNEL_PX = 3
RESNET_STEM_WEIGHTS = 64 * 7 * 7  # for each channel of the image
# The weights between the first convolution and the classifier, the buffers, the features.
RESNETS = {
    "resnet18": (11_167_104, 9_620, 512),
    "resnet34": (21_275_264, 17_060, 512),
    "resnet50": (23_498_624, 53_173, 2048),
}


@dataclass(frozen=True)
class Size:
    """How many values are trained, and how many are buffers such as BatchNorm's statistics."""

    weights: int
    buffers: int = 0

    def __post_init__(self) -> None:
        if self.total > MAX_VALUES:
            raise InputError(
                f"the model has {self.total:,} values, and the limit is {MAX_VALUES:,}: "
                "choose a smaller model or a smaller data.image_px"
            )

    @property
    def total(self) -> int:
        return self.weights + self.buffers


@dataclass(frozen=True)
class Layout:
    """The tensors of a model, in the order in which its vector holds them."""

    weights: Tensors
    buffers: Tensors = ()

    @cached_property
    def size(self) -> Size:
        parts = (self.weights, self.buffers)
        return Size(*(sum(math.prod(shape) for _, shape in part) for part in parts))

    def split(self, vector: Vector) -> dict[str, Vector]:
        """Views of the vector, by tensor name."""
        tensors, start = {}, 0
        for name, shape in self.weights + self.buffers:
            end = start + math.prod(shape)
            tensors[name] = vector[start:end].reshape(shape)
            start = end
        return tensors


def is_sound(vector: Vector, size: Size) -> bool:
    """Whether the vector has the model's length, and no NaN or infinity."""
    return vector.shape == (size.total,) and bool(np.isfinite(vector).all())


def dense_inputs(params: ModelParams, info: DataInfo) -> int:
    """How many values reach the first dense layer of the CNN or the MLP."""
    if params.name == "mlp":
        return info.sample_values
    _, height, width = info.shape
    for _ in params.channels:
        height, width = (height - KERNEL_PX + 1) // 2, (width - KERNEL_PX + 1) // 2
    if min(height, width) < 1:
        raise InputError(
            f"images of {info.shape[1]} px are too small for {len(params.channels)} "
            "convolutions: shorten model.channels, raise data.image_px or set model.name to mlp"
        )
    return params.channels[-1] * height * width


def builtin_size(params: ModelParams, info: DataInfo) -> Size:
    """The size of the model that `params.name` names, worked out without torch."""
    if params.name in RESNETS:
        body, buffers, features = RESNETS[params.name]
        ends = RESNET_STEM_WEIGHTS * info.shape[0] + (features + 1) * info.classes
        return Size(body + ends, buffers)
    dense = (dense_inputs(params, info), *params.dense_widths, info.classes)
    weights = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(dense))
    if params.name == "cnn":
        channels = itertools.pairwise((info.shape[0], *params.channels))
        weights += sum((KERNEL_PX**2 * inputs + 1) * outputs for inputs, outputs in channels)
    return Size(weights)
