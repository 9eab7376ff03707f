"""Whole rounds, and the check of the energy limits."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from support.swarm import flying_fleet, oracle_swarm
from uavchain import InputError
from uavchain.game.swarm.fleet import formation_of, own_swarm
from uavchain.game.swarm.limits import InfeasibleSchedule, check_rounds
from uavchain.game.swarm.params import Solver, SwarmParams
from uavchain.game.swarm.round import schedule_round


def paper(**keys):
    return own_swarm(SwarmParams(**{"followers": 9} | keys))


def play(fleet, uploaders=None, leader=None, **options):
    payload_bits = dict.fromkeys(
        range(len(fleet)) if uploaders is None else uploaders, fleet.model_bits
    )
    return schedule_round(fleet, leader=leader, payload_bits=payload_bits, **options)


@pytest.mark.parametrize(
    ("solver", "uploaders", "round_s"),
    [
        ("exact", 9, 2.5042),
        ("exact", 5, 1.536),
        ("exact", 3, 1.053),
        ("exact", 1, 0.569),
        ("noma", 9, 2.5042),
        ("fdma-equal", 9, 2.4852),
        ("tdma", 9, 2.5032),
        ("fixed", 9, 4.8662),
    ],
)
def test_known_latencies_of_the_papers_swarm(solver, uploaders, round_s):
    schedule = play(paper(solver=solver), range(uploaders))
    assert schedule.round_s == pytest.approx(round_s, abs=5e-4)
    assert schedule.within_limits == (solver != "fixed")
    if uploaders == 9:
        assert schedule.gap == pytest.approx(round_s / 2.5042 - 1, abs=1e-4)


@pytest.mark.parametrize("solver", get_args(Solver))
@pytest.mark.parametrize(
    ("uploaders", "forced"), [([0, 3, 4], False), ([3], True), ([], False)], ids=str
)
def test_every_schedulers_timeline_adds_up(solver, uploaders, forced):
    fleet = flying_fleet(6, seed=1, solver=solver, search_steps=15)
    schedule = play(fleet, uploaders, leader=2, absent=[5], forced=forced, seed=[1, 2])
    latency = schedule.latency
    merge_start_s = latency.wait_s + latency.call_s + latency.followers_s

    assert sum(vars(latency).values()) == pytest.approx(schedule.round_s)
    assert sorted(schedule.decoding_order) == uploaders
    assert schedule.leader.compute_start_s == merge_start_s
    assert [schedule.uavs[uav].activity for uav in (1, 2, 5)] == ["skipped", "trained", "absent"]
    assert schedule.uavs[5].energy_j == 0
    for uav, cycles in zip(schedule.uavs[:5], fleet.cycles, strict=False):
        assert uav.cpu_hz * uav.compute_s == pytest.approx(cycles)
        end_s = max(uav.compute_start_s + uav.compute_s, uav.send_start_s + uav.send_s)
        assert end_s <= merge_start_s * (1 + 1e-9)
        assert (uav.radio_j > 0) == (uav.activity == "uploaded")
        assert solver == "fixed" or uav.energy_j <= uav.limit_j * (1 + 1e-9)
    assert schedule == play(fleet, uploaders, leader=2, absent=[5], forced=forced, seed=[1, 2])


def test_the_decoding_order_gives_the_upload_times():
    fleet = oracle_swarm("heterogeneous")
    schedule, gains = play(fleet), fleet.params.uplink_gain
    heard_w = 5e6 * 10**-20.4
    for index in reversed(schedule.decoding_order):
        uav = schedule.uavs[index]
        rate_bps = 5e6 * np.log2(1 + uav.power_w * gains[index] / heard_w)
        assert uav.send_s * rate_bps == pytest.approx(fleet.update_bits[index])
        heard_w += uav.power_w * gains[index]


def test_a_forced_upload_costs_a_full_follower_phase_and_a_call():
    alone, full = play(paper(), [4]), play(paper())
    expected_s = full.latency.followers_s + alone.latency.broadcast_s + alone.round_s
    assert play(paper(), [4], forced=True).round_s == pytest.approx(expected_s)


def test_a_slow_skipper_holds_up_the_round():
    schedule = play(paper(followers=2, data_bits=[1e6, 4e6]), [0])
    assert schedule.latency.followers_s == pytest.approx(70 * 4e6 / 4e8)


def test_compression_shortens_the_upload_but_not_the_merge():
    dense = play(paper(), [0])
    small = schedule_round(paper(), leader=None, payload_bits={0: 0.02 * 1.8e6})
    assert small.uavs[0].send_s == pytest.approx(0.02 * dense.uavs[0].send_s, rel=1e-4)
    assert small.latency.aggregate_s == dense.latency.aggregate_s


def test_the_exact_solver_steps_in_when_a_scheduler_finds_nothing():
    schedule = play(oracle_swarm("energy_tight", solver="noma"))
    assert schedule.fell_back and schedule.within_limits
    assert schedule.round_s == play(oracle_swarm("energy_tight")).round_s


def test_an_impossible_round_is_still_played_and_says_so():
    schedule = play(oracle_swarm("infeasible_megabytes"))
    assert np.isfinite(schedule.round_s)
    assert not schedule.within_limits


def test_the_default_limits_follow_their_formulas():
    fleet = flying_fleet(4, seed=0)
    far_m = np.linalg.norm(fleet.positions_m - fleet.positions_m[1], axis=1).max()
    send_s = 3.4e6 / (5e6 * np.log2(1 + 0.1 * 1e-4 / far_m**2 / (5e6 * 10**-20.4)))
    training_j = (1e-28 * fleet.market_cpu_hz**3 + 0.01) / 8
    formation = formation_of(fleet, 1)
    assert formation.limit_j == pytest.approx(training_j + 0.11 * 3 * send_s)
    assert formation.leader_limit_j == pytest.approx(0.11 * (50 * 3 * 3.4e6 / 1e9 + send_s))


@pytest.mark.parametrize("model_bits", [1e4, 1.6e6, 3.2e7, 3.6e8])
@pytest.mark.parametrize("uavs", [2, 3, 30])
def test_the_default_limits_fit_under_every_leader(uavs, model_bits):
    fleet = flying_fleet(uavs, seed=uavs, model_bits=model_bits)
    check_rounds(fleet, model_bits)
    assert play(fleet, [0], leader=1, forced=True).within_limits


def test_tdma_may_fit_where_a_shared_band_does_not():
    fleet = paper(solver="tdma", follower_energy_j=0.006)
    check_rounds(fleet, fleet.model_bits)
    schedule = play(fleet)
    assert schedule.within_limits and not schedule.fell_back
    assert schedule.gap is None


@pytest.mark.parametrize(
    "keys",
    [
        {"cycles_per_data_bit": 0.0024, "max_cpu_hz": 2e11, "noise_w_per_hz": 2.2e-20},
        {"cycles_per_data_bit": 1e-5, "cpu_energy_exponent": 4.7},
        {"cpu_energy_coefficient": 1e-14, "uplink_bandwidth_hz": 2e8},
        {"cpu_energy_exponent": 1},
        {"cpu_energy_coefficient": 0},
    ],
    ids=str,
)
def test_the_optimum_survives_very_different_scales(keys):
    keys = keys | {"followers": 10, "solver": "noma"}
    for _ in range(2):
        try:
            check_rounds(paper(**keys), 1.8e6)
        except InfeasibleSchedule as error:
            keys[error.key.removeprefix("swarm.")] = error.least_j
    schedule = play(paper(**keys))
    assert schedule.within_limits
    assert schedule.gap > -1e-7


def test_fifty_followers_fit_the_papers_limits():
    assert play(paper(followers=50)).within_limits


@pytest.mark.parametrize(
    ("fleet", "key"),
    [
        (paper(follower_energy_j=0.001), "follower_energy_j"),
        (paper(followers=500), "follower_energy_j"),
        (paper(leader_energy_j=0.01), "leader_energy_j"),
        (paper(solver="fdma-equal", follower_energy_j=0.0053), "follower_energy_j"),
        (flying_fleet(7, seed=3, follower_energy_j=0.004), "follower_energy_j"),
        (flying_fleet(7, seed=3, leader_energy_j=0.004), "leader_energy_j"),
    ],
)
def test_an_infeasible_swarm_names_the_limit_and_the_least_value_that_would_do(fleet, key):
    def check(value):
        params = fleet.params.model_copy(update={key: value})
        check_rounds(replace(fleet, params=params), fleet.model_bits)

    with pytest.raises(InfeasibleSchedule, match=f"swarm.{key}") as caught:
        check_rounds(fleet, fleet.model_bits)
    assert f"at least {caught.value.least_j:g}" in str(caught.value)
    check(caught.value.least_j)
    with pytest.raises(InfeasibleSchedule):
        check(caught.value.least_j * 0.998)


def test_a_list_of_limits_is_told_which_entry_is_short():
    with pytest.raises(InfeasibleSchedule, match=r"entries \[1\]"):
        check_rounds(paper(followers=3, follower_energy_j=[0.04, 0.001, 0.04]), 1.8e6)


def test_a_list_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="lists 2 values, but the swarm has 9"):
        play(paper(uplink_gain=[1e-7, 2e-7]))
