"""A folder of images, with one subfolder a class."""

import contextlib
import hashlib
import os
import statistics
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ... import InputError
from .images import DataInfo, Dataset, Images, Indices, Shape
from .params import DataParams

SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm", ".png"}
    | {".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
HELD_OUT_SHARE = 0.15  # of each class, for validation and again for the test
MIN_CLASS_IMAGES = 3
MAX_IMAGES = 1_000_000
MAX_PIXEL_BYTES = 8 * 2**30
DEFAULT_SIDE_LIMIT_PX = 64
PROBED_IMAGES = 256
MEAN, STD = 0.5, 0.25


@dataclass(frozen=True)
class Listing:
    """The image files of each class, and the shape that they are brought to."""

    files: dict[str, list[Path]]
    shape: Shape


def describe(params: DataParams) -> DataInfo:
    """List the files and read a few headers."""
    listing = _list(params)
    samples = sum(len(files) - 2 * _held_out(len(files)) for files in listing.files.values())
    return DataInfo(listing.shape, len(listing.files), samples)


def load(params: DataParams, cache: Path | None) -> Dataset:
    """Decode the images, and split each class 70 : 15 : 15."""
    listing = _list(params)
    pixels = _decode_all(listing) if cache is None else _cached_pixels(listing, cache)
    sizes = [len(files) for files in listing.files.values()]
    images = Images(pixels, np.repeat(np.arange(len(sizes)), sizes))
    train, validation, test = (images[part] for part in _split(pixels, sizes))
    if not len(validation) or not len(test):
        raise InputError(
            f"{params.dir} has too few different images to hold any out for validation and "
            "testing: add images that are not copies"
        )
    return Dataset(train, validation, test, tuple(listing.files), MEAN, STD)


def _held_out(class_size: int) -> int:
    return max(1, round(HELD_OUT_SHARE * class_size))


def _split(pixels: NDArray[np.uint8], class_sizes: list[int]) -> list[Indices]:
    """Order each class by content, so that names do not matter and copies land side by side.

    A held-out image is dropped if an earlier part has the same pixels.
    """
    digests = [hashlib.sha256(image.data).digest() for image in pixels]
    train, validation, test = [], [], []
    start = 0
    for size in class_sizes:
        order = sorted(range(start, start + size), key=digests.__getitem__)
        held = _held_out(size)
        train += order[: -2 * held]
        validation += order[-2 * held : -held]
        test += order[-held:]
        start += size
    parts, earlier = [], set()
    for part in (train, validation, test):
        kept = sorted((i for i in part if digests[i] not in earlier), key=digests.__getitem__)
        earlier.update(digests[i] for i in kept)
        parts.append(np.array(kept, np.int64))
    return parts


def _list(params: DataParams) -> Listing:
    root = params.dir
    if root is None or not root.is_dir():
        raise InputError(f"data.dir {root} is not a folder: name one with a subfolder a class")
    files: dict[str, list[Path]] = {}
    room = MAX_IMAGES
    try:
        for place in sorted(root.iterdir()):
            if place.is_dir() and not _hidden(place.name) and (found := _walk(place, room)):
                files[place.name] = found
                room -= len(found)
    except OSError as error:
        raise InputError(f"cannot list {error.filename}: {error.strerror}") from error
    _check_classes(root, files)
    everything = [path for found in files.values() for path in found]
    shape = _probe(everything[:: max(1, len(everything) // PROBED_IMAGES)], params.image_px)
    if len(everything) * int(np.prod(shape)) > MAX_PIXEL_BYTES:
        raise InputError(
            f"{len(everything):,} images of {shape[1]} px need over {MAX_PIXEL_BYTES >> 30} GiB "
            "of memory: lower data.image_px"
        )
    return Listing(files, shape)


def _hidden(name: str) -> bool:
    return name.startswith(".") or name in {"__MACOSX", "@eaDir"}


def _walk(place: Path, room: int) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(place, onerror=fail):
        folders[:] = sorted(name for name in folders if not _hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not _hidden(name))
        found += (path for path in paths if path.suffix.lower() in SUFFIXES)
        if len(found) > room:
            raise InputError(f"{place.parent} holds over {MAX_IMAGES:,} images: use fewer")
    return found


def _check_classes(root: Path, files: dict[str, list[Path]]) -> None:
    if len(files) < 2:
        raise InputError(
            f"{root} needs a subfolder of images for each of at least 2 classes, and has "
            f"{len(files)}: point data.dir at the folder that holds the class folders"
        )
    if {name.lower() for name in files} <= {"train", "val", "valid", "validation", "test"}:
        raise InputError(
            f"the subfolders of {root} ({', '.join(files)}) are splits, not classes: point "
            "data.dir at one of them, and it will be split again"
        )
    for name, found in files.items():
        if len(found) < MIN_CLASS_IMAGES:
            raise InputError(
                f"{root / name} has {len(found)} images, and a class needs {MIN_CLASS_IMAGES}: "
                "add images or move the folder away"
            )


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            yield image
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path} ({error}): replace or remove it") from error


def _probe(paths: list[Path], side_px: int | None) -> Shape:
    """One channel if every probed image is grey, else three; by default, their median side."""
    sides, channels = [], 1
    for path in paths:
        with _opened(path) as image:
            sides.append(min(image.size))
            if image.mode == "P" or Image.getmodebase(image.mode) != "L":
                channels = 3
    side_px = side_px or min(statistics.median_low(sides), DEFAULT_SIDE_LIMIT_PX)
    return channels, side_px, side_px


def _decode(path: Path, shape: Shape) -> NDArray[np.uint8]:
    channels, height, width = shape
    with _opened(path) as image:
        image.draft(None, (2 * width, 2 * height))  # JPEG can decode at a fraction of its size
        image = _eight_bit(ImageOps.exif_transpose(image))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        image = image.convert("L" if channels == 1 else "RGB")
        image = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(image).reshape(height, width, channels).transpose(2, 0, 1)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale 16-bit and float images, which Pillow's own conversion would clip."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    white = 1 if image.mode == "F" else 2**16 - 1
    values = np.asarray(image) / white
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(f"its values are not all between 0 and {white}")
    return Image.fromarray(np.rint(255 * values).astype(np.uint8))


def _decode_all(listing: Listing) -> NDArray[np.uint8]:
    paths = [path for files in listing.files.values() for path in files]
    pixels = np.empty((len(paths), *listing.shape), np.uint8)
    for index, path in enumerate(paths):
        pixels[index] = _decode(path, listing.shape)
    return pixels


def _cached_pixels(listing: Listing, cache: Path) -> NDArray[np.uint8]:
    """The cache holds one tensor, named by a hash of every file's path, size and times."""
    stamp = hashlib.sha256(repr(listing.shape).encode())
    for files in listing.files.values():
        for path in files:
            with contextlib.suppress(OSError):  # decoding will name the file
                stat = path.stat()
                stamp.update(ascii((path, stat.st_size, stat.st_mtime, stat.st_ctime)).encode())
    with contextlib.suppress(OSError, KeyError, safetensors.SafetensorError):
        return safetensors.numpy.load_file(cache)[stamp.hexdigest()]
    pixels = _decode_all(listing)
    with (
        contextlib.suppress(OSError, safetensors.SafetensorError),  # a cache is only a shortcut
        tempfile.TemporaryDirectory(dir=cache.parent) as scratch,
    ):
        safetensors.numpy.save_file({stamp.hexdigest(): pixels}, Path(scratch, cache.name))
        Path(scratch, cache.name).replace(cache)
    return pixels
