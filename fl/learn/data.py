"""From the scenario's [data] section to images. Nothing here imports torch but a download."""

from pathlib import Path

from . import folder, mnist
from .images import DataInfo, Dataset
from .params import DataParams


def describe(params: DataParams) -> DataInfo:
    """The sample shape, class count and training-set size, without loading the images."""
    if params.name == "folder":
        return folder.describe(params)
    return mnist.describe(params)


def load(params: DataParams, cache: Path | None = None) -> Dataset:
    """The training, validation and test images.

    `cache` names a file in which a folder's decoded images are kept until the folder changes.
    """
    if params.name == "folder":
        return folder.load(params, cache)
    return mnist.load(params)
