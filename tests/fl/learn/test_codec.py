import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from uavchain.fl.learn.codec import Codec, MalformedUpdate
from uavchain.fl.learn.layout import Size


def random_update(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size.total, np.float32)


def test_a_dense_update_is_its_float32_bytes():
    codec, update = Codec(Size(2, 1)), np.array([1, -2, 0.5], np.float32)
    assert codec.encode(update) == struct.pack("<3f", 1, -2, 0.5)
    assert codec.decode(codec.encode(update)).tolist() == [1, -2, 0.5]


def test_the_top_k_format_is_fixed():
    update = np.array([0, 127, 1, 0, 0, 0, -64, 0, 9], np.float32)
    # Indices 1 and 6: low bits 10 and 01, then marks at 0 + 0 and 1 + 1.
    expected = struct.pack("<If2bBf", 2, 1.0, 127, -64, 0b1001_1010, 9.0)
    assert Codec(Size(8, 1), 0.25).encode(update) == expected


def test_the_papers_mlp_takes_under_half_of_the_bytes_that_the_paper_claims():
    size = Size(55_050)
    sent = len(Codec(size, 0.05).encode(random_update(size)))
    assert sent == 4910
    assert sent <= 0.0375 * Codec(size).payload_bytes


@given(st.integers(1, 3000), st.integers(0, 5), st.floats(1e-4, 1), st.integers(0, 99))
def test_top_k_sends_the_largest_weights_and_every_buffer(weights, buffers, share, seed):
    size = Size(weights, buffers)
    codec, update = Codec(size, share), random_update(size, seed)
    payload = codec.encode(update)
    decoded = codec.decode(payload)
    largest = np.argsort(-np.abs(update[:weights]))[: max(1, int(share * weights))]
    assert len(payload) == codec.payload_bytes
    assert set(np.flatnonzero(decoded[:weights])) <= set(largest)
    assert np.abs(decoded - update)[largest].max() <= np.abs(update[largest]).max() / 253
    assert np.array_equal(decoded[weights:], update[weights:])


def test_indices_reach_past_sixteen_bits():
    update = np.zeros(1_000_000, np.float32)
    update[[3, 70_000, 999_999]] = 1
    codec = Codec(Size(len(update)), 0.001)
    assert np.flatnonzero(codec.decode(codec.encode(update))).tolist() == [3, 70_000, 999_999]


def test_ties_go_to_the_lower_index():
    codec = Codec(Size(8), 0.25)
    assert np.flatnonzero(codec.decode(codec.encode(np.ones(8, np.float32)))).tolist() == [0, 1]
    assert not codec.decode(codec.encode(np.zeros(8, np.float32))).any()


@pytest.mark.parametrize("share", [None, 0.25])
@pytest.mark.parametrize("update", [np.full(8, np.nan), np.full(8, np.inf), np.ones(7)])
def test_a_broken_update_is_refused(share, update):
    codec = Codec(Size(8), share)
    payload = codec.encode(update.astype(np.float32))
    with pytest.raises(MalformedUpdate):
        codec.decode(payload)


@pytest.mark.parametrize(
    ("count", "scale", "index_bits", "fault"),
    [
        (3, 1.0, 0b1001_1010, "names 3 weights"),
        (2, np.nan, 0b1001_1010, "NaN"),
        (2, 3e38, 0b1001_1010, "infinity"),
        (2, 1.0, 0b1001_1110, "3 indices"),
        (2, 1.0, 0b1010_1100, "repeat"),
        (2, 1.0, 0b1001_1001, "outside"),
    ],
)
def test_malformed_top_k_bytes_are_refused(count, scale, index_bits, fault):
    with pytest.raises(MalformedUpdate, match=fault):
        Codec(Size(8), 0.25).decode(struct.pack("<If2bB", count, scale, 127, 1, index_bits))


@given(st.data())
def test_damaged_bytes_are_refused_or_give_a_sound_update(data):
    codec = Codec(Size(100, 2), 0.1)
    payload = bytearray(codec.encode(random_update(codec.size)))
    payload[data.draw(st.integers(0, len(payload) - 1))] = data.draw(st.integers(0, 255))
    try:
        decoded = codec.decode(bytes(payload))
    except MalformedUpdate:
        return
    assert decoded.shape == (102,)
    assert np.isfinite(decoded).all()
