"""MNIST, Fashion-MNIST and the bundled subset of MNIST."""

import contextlib
import gzip
import io
import math
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ... import InputError, WorkError
from .images import DataInfo, Dataset, Images
from .params import DataParams

SUBSET_FILE = Path(__file__).with_name("mnist_subset") / "digits.npz"
SUBSET_SIZES = {"train": 9_000, "validation": 2_000, "test": 2_000}
SHAPE = (1, 28, 28)
FILE_SIZES = {"train": 60_000, "t10k": 10_000}
TRAIN_SAMPLES = 54_000  # the last tenth of the training file is the validation pool


@dataclass(frozen=True)
class Source:
    """A data set in MNIST's four-file format."""

    title: str  # torchvision's class, and the folder that it downloads to
    class_names: tuple[str, ...]
    mean: float
    std: float
    first_labels: tuple[int, ...]  # both sets use the same file names; this tells them apart


MNIST = Source("MNIST", tuple("0123456789"), 0.1307, 0.3081, (5, 0, 4, 1))
FASHION_MNIST = Source(
    "FashionMNIST",
    ("top", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"),
    0.2860,
    0.3530,
    (9, 0, 0, 3),
)


def describe(params: DataParams) -> DataInfo:
    """These sets have fixed sizes, so no file is read."""
    samples = SUBSET_SIZES["train"] if params.name == "mnist-subset" else TRAIN_SAMPLES
    return DataInfo(SHAPE, len(MNIST.class_names), samples)


def load(params: DataParams) -> Dataset:
    """Read the set from the package, from `data.dir`, or from a download kept in the cache."""
    source = FASHION_MNIST if params.name == "fashion-mnist" else MNIST
    if params.name == "mnist-subset":
        with np.load(SUBSET_FILE) as stored:
            train, validation, test = (
                Images(stored[f"{part}_pixels"], stored[f"{part}_labels"].astype(np.int64))
                for part in SUBSET_SIZES
            )
    else:
        root = params.dir or _download(source)
        whole, test = (_read_part(root, source, part) for part in FILE_SIZES)
        if tuple(whole.labels[: len(source.first_labels)]) != source.first_labels:
            raise InputError(f"{root} does not hold {source.title}: check data.name and data.dir")
        train, validation = whole[:TRAIN_SAMPLES], whole[TRAIN_SAMPLES:]
    return Dataset(train, validation, test, source.class_names, source.mean, source.std)


def _download(source: Source) -> Path:
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uavchain"
    done = root / source.title / "complete"
    if not done.exists():
        from torchvision import datasets

        # torchvision trusts any unpacked file, even one that an interrupted download cut short.
        for unpacked in (root / source.title).glob("raw/*-ubyte"):
            unpacked.unlink()
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                getattr(datasets, source.title)(root, download=True)
        except (OSError, RuntimeError) as error:
            raise WorkError(
                f"cannot download {source.title} to {root}: check the network, or set data.dir "
                "to a folder that holds its four files"
            ) from error
        done.touch()
    return root


def _read_part(root: Path, source: Source, part: str) -> Images:
    count = FILE_SIZES[part]
    pixels = _read_idx(_find(root, source, f"{part}-images-idx3-ubyte"), (count, *SHAPE[1:]))
    label_file = _find(root, source, f"{part}-labels-idx1-ubyte")
    labels = _read_idx(label_file, (count,))
    if labels.max() >= len(source.class_names):
        raise InputError(f"{label_file} holds a label above 9: replace it with a fresh copy")
    return Images(pixels.reshape(count, *SHAPE), labels.astype(np.int64))


def _find(root: Path, source: Source, name: str) -> Path:
    for place in (root / source.title / "raw", root / source.title, root / "raw", root):
        for spelling in (name, f"{name}.gz", name.replace("-idx", ".idx")):
            if (place / spelling).is_file():
                return place / spelling
    raise InputError(
        f"{name} is missing from {root}: set data.dir to the folder that holds "
        f"{source.title}'s four files, or leave it unset to download them"
    )


def _read_idx(path: Path, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """An IDX file of bytes: a type code, the dimensions, then the values."""
    header = np.array([0x800 + len(shape), *shape], ">u4").tobytes()
    size = len(header) + math.prod(shape)
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(size + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path} ({error}): replace it with a fresh copy") from error
    if len(content) != size or not content.startswith(header):
        fault = "is truncated" if len(content) < size else "is not the expected IDX file"
        raise InputError(f"{path} {fault}: replace it with a fresh copy")
    return np.frombuffer(content, np.uint8, offset=len(header))
