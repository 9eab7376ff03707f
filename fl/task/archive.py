"""A round's files: saved before its transaction is sent, and checked when read."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import safetensors.numpy
from pydantic import Field

from ..learn import checkpoint
from ..learn.layout import Layout, Vector
from ..round import state as states
from ..round.play import Played, digest
from . import files
from .directory import TaskDirectory
from .files import DamagedFileError
from .records import RoundRecord


@dataclass(frozen=True)
class Notice:
    """A UAV's signed word to the committee."""

    uav: int
    """Its place in the fleet."""
    skips: bool
    model_hash: Annotated[str, Field(pattern="^0x[0-9a-f]{64}$")]
    signature: Annotated[str, Field(pattern="^0x[0-9a-f]{130}$")]


@dataclass(frozen=True)
class _Notices:
    in_order_of_arrival: tuple[Notice, ...]


def save_start(directory: TaskDirectory, state: states.State, layout: Layout) -> None:
    saved = checkpoint.to_bytes(state.model, layout)
    files.write(directory.round(0).model, saved)
    files.write(directory.model_file, saved)
    files.write(directory.state_file(0), states.to_bytes(state))


def save_round(directory: TaskDirectory, played: Played, notices: tuple[Notice, ...]) -> None:
    number = played.record.round
    paths = directory.round(number)
    uploads = {
        str(uav): np.frombuffer(payload, np.uint8)
        for uav, payload in played.exchange.uploads.items()
    }
    files.remove(paths.record)
    files.write(paths.uploads, safetensors.numpy.save(uploads))
    files.write_json(paths.notices, _Notices(notices))
    files.write(paths.model, played.checkpoint)
    files.write(directory.state_file(number), states.to_bytes(played.state))
    files.write_json(paths.record, played.record)


def read_record(directory: TaskDirectory, number: int) -> RoundRecord:
    return files.read_json(directory.round(number).record, RoundRecord)


def read_notices(directory: TaskDirectory, number: int) -> tuple[Notice, ...]:
    return files.read_json(directory.round(number).notices, _Notices).in_order_of_arrival


def read_checkpoint(directory: TaskDirectory, number: int, model_hash: bytes) -> bytes:
    """The checkpoint that the contract knows by `model_hash`."""
    file = directory.round(number).model
    content = files.read(file)
    if digest(content) != f"0x{model_hash.hex()}":
        raise DamagedFileError(file, "is not the model whose hash the contract holds")
    return content


def read_uploads(directory: TaskDirectory, number: int) -> dict[int, bytes]:
    file = directory.round(number).uploads
    try:
        tensors = safetensors.numpy.load(files.read(file))
        return {int(uav): payload.tobytes() for uav, payload in tensors.items()}
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise DamagedFileError(file, "is damaged") from error


def read_state(directory: TaskDirectory, number: int, model_hash: bytes) -> states.State:
    model: Vector = checkpoint.from_bytes(read_checkpoint(directory, number, model_hash))[0]
    file = directory.state_file(number)
    try:
        return states.from_bytes(files.read(file), model)
    except (safetensors.SafetensorError, KeyError) as error:
        raise DamagedFileError(file, "is damaged") from error


def prune(directory: TaskDirectory, number: int, keep_rounds: int | None) -> None:
    """Delete what round `number` pushes out of the kept ones, but for their first parent model."""
    if keep_rounds is not None and number > keep_rounds:
        files.remove(directory.round(number - keep_rounds).uploads)
        files.remove(directory.round(number - keep_rounds - 1).model)
