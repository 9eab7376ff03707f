"""An update as the bytes that go over the air.

Dense: every value as a little-endian float32, and nothing else.

Top-k: the k weights that moved most, as

    header    k (uint32) and the scale (float32)
    values    k signed bytes; a weight's update is its byte times the scale
    indices   Elias-Fano coded: with b = floor(log2(weights / k)), the low b bits of each index,
              then a bitmap in which the j-th index sets bit (index >> b) + j
    buffers   float32

Indices cost about b + 2 bits each, whatever the model's size, and the length is known in advance.
Buffers travel whole and leave no residual: a variance that was corrected twice could turn negative.
"""

import struct
from dataclasses import dataclass

import numpy as np

from ... import InputError
from .layout import Size, Vector, is_sound

HEADER = struct.Struct("<If")
FLOAT = np.dtype("<f4")
LEVELS = 127


class MalformedUpdate(InputError):
    """The bytes are no update of this model."""


@dataclass(frozen=True)
class Codec:
    """Dense when `topk_share` is None; otherwise that share of the weights is sent."""

    size: Size
    topk_share: float | None = None

    @property
    def payload_bytes(self) -> int:
        """The length of every update that this codec writes."""
        if self.topk_share is None:
            return FLOAT.itemsize * self.size.total
        index_bytes = (self._index_bits + 7) // 8
        return HEADER.size + self._kept + index_bytes + FLOAT.itemsize * self.size.buffers

    def encode(self, update: Vector) -> bytes:
        """The payload. For error feedback, add the last residual to the update first.

        An update that is misshapen or not finite gives no bytes, which `decode` refuses.
        """
        if not is_sound(update, self.size):
            return b""
        if self.topk_share is None:
            return update.astype(FLOAT, copy=False).tobytes()
        indices = _largest(np.abs(update[: self.size.weights]), self._kept)
        scale = np.float32(np.abs(update[indices]).max() / LEVELS)
        values = np.rint(update[indices] / (scale or 1)).clip(-LEVELS, LEVELS).astype(np.int8)
        low = (indices[:, None] >> np.arange(self._low_bits)) & 1
        bits = np.zeros(self._index_bits, np.uint8)
        bits[: low.size] = low.ravel()
        bits[low.size + (indices >> self._low_bits) + np.arange(self._kept)] = 1
        buffers = update[self.size.weights :].astype(FLOAT)
        parts = (values, np.packbits(bits), buffers)
        return HEADER.pack(self._kept, scale) + b"".join(part.tobytes() for part in parts)

    def decode(self, payload: bytes) -> Vector:
        """The update that the payload stands for: finite, and of the model's length."""
        if len(payload) != self.payload_bytes:
            raise MalformedUpdate(
                f"an update of this model has {self.payload_bytes:,} bytes, not {len(payload):,}"
            )
        dense = self.topk_share is None
        update = np.frombuffer(payload, FLOAT) if dense else self._decode_topk(payload)
        if not is_sound(update, self.size):
            raise MalformedUpdate("the update holds a NaN or an infinity")
        return update

    def _decode_topk(self, payload: bytes) -> Vector:
        kept, scale = HEADER.unpack_from(payload)
        if kept != self._kept:
            raise MalformedUpdate(f"the update names {kept:,} weights, not {self._kept:,}")
        buffers_start = len(payload) - FLOAT.itemsize * self.size.buffers
        bits = np.unpackbits(np.frombuffer(payload[HEADER.size + kept : buffers_start], np.uint8))
        low, high = np.split(bits, [kept * self._low_bits])
        marks = np.flatnonzero(high)
        if len(marks) != kept:
            raise MalformedUpdate(f"the update has {len(marks):,} indices, not {kept:,}")
        indices = (marks - np.arange(kept)) << self._low_bits
        indices += low.reshape(kept, self._low_bits) @ (1 << np.arange(self._low_bits))
        if indices[-1] >= self.size.weights or (np.diff(indices) <= 0).any():
            raise MalformedUpdate("the update's indices repeat or lie outside the model")
        update = np.zeros(self.size.total, np.float32)
        with np.errstate(all="ignore"):
            update[indices] = np.frombuffer(payload, np.int8, kept, HEADER.size) * np.float32(scale)
        update[self.size.weights :] = np.frombuffer(payload[buffers_start:], FLOAT)
        return update

    @property
    def _kept(self) -> int:
        return max(1, int((self.topk_share or 1) * self.size.weights))

    @property
    def _low_bits(self) -> int:
        return (self.size.weights // self._kept).bit_length() - 1

    @property
    def _index_bits(self) -> int:
        return self._kept * (self._low_bits + 1) + ((self.size.weights - 1) >> self._low_bits)


def _largest(magnitudes: Vector, count: int) -> np.ndarray:
    """The indices of the `count` largest, ascending. Ties go to the lower index on any machine."""
    least = np.partition(magnitudes, -count)[-count]
    chosen = magnitudes > least
    chosen[np.flatnonzero(magnitudes == least)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)
