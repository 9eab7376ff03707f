"""Labelled images, and the three parts of a data set."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, int, int]  # channels, height, width
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class DataInfo:
    """What can be said of a data set without loading it."""

    shape: Shape
    classes: int
    train_samples: int

    @property
    def sample_values(self) -> int:
        """The 8-bit values in one sample: channels x height x width."""
        channels, height, width = self.shape
        return channels * height * width


@dataclass(frozen=True, eq=False)
class Images:
    """Pixels as (count, channels, height, width), and a class index for each image."""

    pixels: NDArray[np.uint8]
    labels: Indices

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: Indices | slice) -> "Images":
        return Images(self.pixels[chosen], self.labels[chosen])

    @cached_property
    def digest(self) -> bytes:
        """SHA-256 of the four dimensions and the labels, as 64-bit integers, then the pixels."""
        digest = hashlib.sha256(np.array([*self.pixels.shape], "<i8").tobytes())
        digest.update(self.labels.astype("<i8").tobytes())
        digest.update(np.ascontiguousarray(self.pixels).data)
        return digest.digest()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Three parts that share no image. Models see (pixel / 255 - mean) / std."""

    train: Images
    validation: Images
    test: Images
    class_names: tuple[str, ...]
    mean: float
    std: float

    @property
    def info(self) -> DataInfo:
        _, channels, height, width = self.train.pixels.shape
        return DataInfo((channels, height, width), len(self.class_names), len(self.train))
