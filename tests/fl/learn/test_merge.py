import struct

import numpy as np
from uavchain.fl.learn.merge import merge


def float32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def test_the_bits_are_those_of_scalar_float32_arithmetic_in_order():
    model, *updates = np.random.default_rng(0).standard_normal((6, 200), np.float32)
    shares = [0.3, 0.1, 0.25, 0.05, 0.2]
    for place, merged in enumerate(merge(model, updates, shares).tolist()):
        step = 0.0
        for update, share in zip(updates, shares, strict=True):
            step = float32(step + float32(float(update[place]) * float32(share)))
        assert merged == float32(float(model[place]) + step)


def test_an_update_with_no_share_never_reaches_the_model():
    model = np.ones(3, np.float32)
    broken = [np.full(3, np.nan, np.float32), np.ones(5, np.float32)]
    assert merge(model, [*broken, model], [0, 0, 0.5]).tolist() == [1.5] * 3
