import numpy as np
import pytest
from uavchain.game.swarm.params import SwarmParams
from uavchain.game.swarm.skip import SkipMemory, contributions, decide_uploads, remember


def vectors(values):
    return {uav: np.array([value], np.float32) for uav, value in values.items()}


def decide(sizes, *, last_step=1.0, leader=None, memory=None, seed=0, **options):
    arguments = {"round_number": 2, "samples": [10] * 3, "skips_in_a_row": [0] * 3}
    params = SwarmParams(**{key: options.pop(key) for key in options.keys() - arguments.keys()})
    return decide_uploads(
        params,
        updates=vectors(sizes),
        leader=leader,
        last_step=last_step and np.array([last_step], np.float32),
        memory=memory or SkipMemory(),
        seed=seed,
        **arguments | options,
    )


MIXED = {0: 0.5, 1: 1.9, 2: 2.1}


@pytest.mark.parametrize(
    ("options", "skippers"),
    [
        ({"upload_threshold": 0.25}, (0, 1)),
        ({"upload_threshold": 0.5}, (0,)),
        ({"upload_threshold": 1}, ()),
        ({"skip_rule": "literal", "upload_threshold": 0.75}, (0, 1)),
        ({"skip_rule": "none"}, ()),
        ({"last_step": None}, ()),
        ({"leader": 0}, ()),
        ({"samples": [28, 1, 1], "upload_threshold": 0.6}, (1, 2)),
        ({"upload_threshold": 0.25, "skips_in_a_row": [2, 1, 0]}, (1,)),
        ({"max_skips": 0}, ()),
    ],
)
def test_who_skips(options, skippers):
    decision = decide(MIXED, **options)
    assert decision.skippers == skippers
    assert sorted(decision.skippers + decision.uploaders) == [0, 1, 2]
    assert not decision.forced


def test_when_every_follower_skips_a_random_one_uploads():
    options = {"skip_rule": "literal", "upload_threshold": 1, "leader": 0}
    decisions = [decide(MIXED, seed=seed, **options) for seed in range(10)]
    assert all(decision.forced for decision in decisions)
    assert {decision.uploaders for decision in decisions} == {(0, 1), (0, 2)}


def test_a_leader_alone_forces_nobody():
    decision = decide({1: 0.1}, leader=1)
    assert (decision.uploaders, decision.forced) == ((1,), False)


def test_a_broken_update_never_passes_for_a_lazy_one():
    assert decide({0: np.nan, 1: 0.1}).skippers == (1,)


def test_between_checks_a_uav_repeats_itself_untested():
    options = {"check_every": 3, "skips_in_a_row": [0, 2, 1]}
    decisions = [decide(MIXED, round_number=number, **options) for number in (2, 3, 4, 5)]
    assert [decision.tests for decision in decisions] == [2, 0, 0, 2]
    assert [decision.skippers for decision in decisions] == [(0,), (2,), (2,), (0,)]


def test_lag_tests_the_change_and_reuses_the_last_upload():
    memory = SkipMemory(last_uploads=vectors({0: 5, 1: 1.5}))
    decision = decide(MIXED, skip_rule="lag", memory=memory)
    received = {uav: decision.pending[uav] for uav in decision.uploaders}
    assert decision.skippers == (1,)
    assert contributions(memory, decision, received) == vectors({0: 0.5, 1: 1.5, 2: 2.1})
    after = remember(SwarmParams(skip_rule="lag"), memory, decision, received)
    assert after.last_uploads == vectors({0: 0.5, 1: 1.5, 2: 2.1})


def test_plain_eaflm_drops_a_skipped_update_and_remembers_nothing():
    decision = decide(MIXED)
    received = {uav: decision.pending[uav] for uav in decision.uploaders}
    assert list(contributions(SkipMemory(), decision, received)) == [1, 2]
    assert remember(SwarmParams(), SkipMemory(), decision, received) == SkipMemory()


@pytest.mark.parametrize("compression", ["none", "topk"])
def test_error_feedback_loses_nothing(compression):
    rng, memory = np.random.default_rng(0), SkipMemory()
    params = SwarmParams(error_feedback=True, compression=compression)
    made, merged, skips = 0, 0, 0
    for _ in range(30):
        sizes = dict(enumerate(rng.normal(size=3)))
        decision = decide(sizes, memory=memory)
        sent = np.trunc if compression == "topk" else np.copy
        received = {uav: sent(decision.pending[uav]) for uav in decision.uploaders}
        merged += sum(contributions(memory, decision, received).values())
        memory = remember(params, memory, decision, received)
        made, skips = made + sum(sizes.values()), skips + len(decision.skippers)
    assert skips > 10
    assert merged + sum(memory.residuals.values()) == pytest.approx(made, abs=1e-4)


def test_a_rejected_upload_leaves_nothing_behind():
    memory = SkipMemory(vectors({2: 1}), vectors({2: 1}))
    params = SwarmParams(skip_rule="lag", compression="topk")
    assert remember(params, memory, decide({2: np.nan}, memory=memory), {}) == SkipMemory()
