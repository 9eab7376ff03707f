from typing import get_args

import numpy as np
import pytest
from uavchain.fl.learn.cheats import FORGERIES, Cheat, Seen, forge, job_for
from uavchain.fl.learn.job import Job
from uavchain.fl.learn.layout import Size

MODEL, OLD_STEP, LAST_STEP, UPLOAD, RIVAL = (np.full(4, n, np.float32) for n in (20, 2, 3, 4, 5))
SEEN = Seen(MODEL, Size(3, 1), [OLD_STEP, LAST_STEP], [UPLOAD], [RIVAL])


@pytest.mark.parametrize(
    ("cheat", "values"),
    [
        ("echo", {0}),
        ("scale", {1}),
        ("last-step", {3}),
        ("old-step", {2, 3}),
        ("replay", {4}),
        ("copy", {5}),
    ],
)
def test_a_forger_sends_what_it_saw_and_leaves_the_buffers(cheat, values):
    updates = {tuple(forge(cheat, SEEN, seed).round(5)) for seed in range(20)}
    assert updates == {(value, value, value, 0) for value in values}
    assert LAST_STEP.tolist() == [3] * 4


@pytest.mark.parametrize("cheat", FORGERIES)
def test_a_forger_copes_with_a_first_round(cheat):
    update = forge(cheat, Seen(MODEL, SEEN.size, [], [], []), 0)
    assert (update.shape, update.dtype) == ((4,), np.float32)
    assert np.isfinite(update).all() == (cheat != "nan")


def test_every_other_cheat_trains():
    honest = Job(np.arange(95), 7)
    trained = {cheat: job for cheat in get_args(Cheat) if (job := job_for(cheat, honest))}
    assert trained.keys() == {"flip-labels", "tenth", "idle-skip"}
    assert trained["flip-labels"].flip_labels
    assert len(trained["tenth"].indices) == 10
    assert job_for("honest", honest) is honest
