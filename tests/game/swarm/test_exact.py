"""The evaluator and the exact solver, against stored cases, SLSQP and every decoding order."""

import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from support.swarm import CASES, flying_fleet, oracle_swarm, phases, uneven
from uavchain.game.swarm.costs import Allocation, evaluate
from uavchain.game.swarm.exact import BEST_ORDER_LIMIT, is_feasible, solve_exact
from uavchain.game.swarm.order import quick_order_for

OPTIMA = [name for name, case in CASES.items() if case["kind"] == "optimum"]


def duration_s(phase, allocation):
    if allocation is None:
        return np.inf
    costs = evaluate(phase, allocation)
    assert costs.within_limits.all()
    return costs.duration_s


@pytest.mark.parametrize("point", ["paper_aco_point", "paper_baseline_point"])
def test_the_evaluator_costs_the_papers_operating_points(point):
    expected = CASES["paper_operating_points"]["expected"][point]
    followers, leader = phases(oracle_swarm("paper_operating_points"))
    up = evaluate(
        followers, Allocation(np.array(expected["p_w"]), np.array(expected["f_hz"]), range(9))
    )
    down = evaluate(
        leader,
        Allocation(np.array([expected["leader_p_w"]]), np.array([expected["leader_f_hz"]]), [0]),
    )
    assert up.upload_s == pytest.approx(expected["upload_s"], rel=1e-9)
    assert up.energy_j == pytest.approx(expected["follower_energy_j"], rel=1e-9)
    assert down.energy_j[0] == pytest.approx(expected["leader_energy_j"], rel=1e-9)
    assert up.duration_s + down.duration_s == pytest.approx(expected["round_s"], rel=1e-9)
    assert np.flatnonzero(~up.within_limits).tolist() == expected["followers_over_budget"]


@pytest.mark.parametrize(
    "broken",
    [
        {"power_w": [0.31]},
        {"cpu_hz": [4.1e8]},
        {"cpu_hz": [1.9e8]},
        {"bandwidth_hz": [5.1e6]},
    ],
)
def test_the_evaluator_rejects_each_broken_bound(broken):
    leader = phases(oracle_swarm("paper_optimum"))[1]

    def passes(values):
        arrays = {key: np.array(value) for key, value in values.items()}
        return evaluate(leader, Allocation(order=[0], **arrays)).within_limits.all()

    sound = {"power_w": [0.3], "cpu_hz": [4e8], "bandwidth_hz": [5e6]}
    assert passes(sound)
    assert not passes(sound | broken)


@pytest.mark.parametrize("name", OPTIMA)
def test_the_optimum_matches_the_stored_case(name):
    expected = CASES[name]["expected"]
    followers, leader = phases(oracle_swarm(name))
    listed = solve_exact(followers, range(len(followers)))
    best_s = expected.get("best_order_follower_phase_s", expected["follower_phase_s"])
    assert duration_s(followers, listed) == pytest.approx(expected["follower_phase_s"])
    assert listed.power_w == pytest.approx(expected["least_power_solution"]["p_w"], rel=1e-4)
    assert listed.cpu_hz == pytest.approx(expected["least_power_solution"]["f_hz"], rel=1e-4)
    assert duration_s(followers, solve_exact(followers)) == pytest.approx(best_s)
    assert duration_s(leader, solve_exact(leader)) == pytest.approx(expected["leader_phase_s"])


def test_megabyte_sizes_are_infeasible_in_both_phases():
    for phase in phases(oracle_swarm("infeasible_megabytes")):
        assert solve_exact(phase) is None
        assert not is_feasible(phase)


def slsqp_s(phase, order, rng, starts=6):
    """The best of several local searches over log powers, clocks and the deadline."""
    n, hardware = len(phase), phase.hardware

    def costs(x):
        return evaluate(phase, Allocation(np.exp(x[:n]), x[n:-1] * hardware.max_cpu_hz, order))

    def margins(x):
        found = costs(x)
        finish_s = found.compute_s + found.upload_s
        return np.log(np.r_[x[-1] / finish_s, phase.limit_j / found.energy_j])

    bounds = [(-30, np.log(hardware.max_power_w))] * n
    bounds += [(hardware.min_cpu_hz / hardware.max_cpu_hz, 1)] * n + [(1e-3, 10)]
    best_s = np.inf
    for _ in range(starts):
        start = np.r_[rng.uniform(-12, -2, n), rng.uniform(0.5, 1, n), 2]
        x = minimize(
            lambda x: x[-1],
            start,
            method="SLSQP",
            bounds=bounds,
            constraints={"type": "ineq", "fun": margins},
            options={"ftol": 1e-11, "maxiter": 200},
        ).x
        if margins(x).min() > -1e-8:
            best_s = min(best_s, costs(x).duration_s)
    return best_s


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_multi_start_slsqp_finds_the_same_optimum(seed, tight):
    phase = uneven(1 + seed % 4, seed, tight=tight)
    exact = solve_exact(phase)
    found_s = slsqp_s(phase, exact.order, np.random.default_rng(seed))
    assert found_s == pytest.approx(duration_s(phase, exact), rel=1e-5)


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_no_decoding_order_is_better(seed, tight):
    phase = uneven(4, seed, tight=tight)
    orders = itertools.permutations(range(4))
    best_s = min(duration_s(phase, solve_exact(phase, order)) for order in orders)
    assert duration_s(phase, solve_exact(phase)) == pytest.approx(best_s, rel=1e-7)


@pytest.mark.parametrize("tight", [False, True])
def test_the_quick_order_is_nearly_the_best(tight):
    gaps = []
    for seed in range(15):
        phase = uneven(BEST_ORDER_LIMIT, seed, tight=tight)
        best_s = duration_s(phase, solve_exact(phase))
        quick = solve_exact(phase, quick_order_for(phase)(best_s))
        gaps.append(duration_s(phase, quick) / best_s - 1)
    assert min(gaps) > -1e-7
    assert np.median(gaps) < 0.002


@pytest.mark.parametrize("uavs", [2, 12, 500])
def test_a_flying_fleet_is_scheduled_within_its_limits(uavs):
    for phase in phases(flying_fleet(uavs, seed=uavs), leader=1):
        assert np.isfinite(duration_s(phase, solve_exact(phase)))
