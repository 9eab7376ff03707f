"""The ant colony and the particle swarm."""

import numpy as np
import pytest
from support.swarm import flying_fleet, oracle_swarm, phases, uneven, varied_gains
from uavchain.game.swarm import deadline
from uavchain.game.swarm.aco import solve_aco
from uavchain.game.swarm.costs import evaluate
from uavchain.game.swarm.exact import solve_exact
from uavchain.game.swarm.params import SwarmParams
from uavchain.game.swarm.search import penalty, solve_pso

AGENTS, STEPS = SwarmParams().search_agents, SwarmParams().search_steps


def gap(solver, phase, seed, steps=STEPS):
    costs = evaluate(phase, solver(phase, np.random.default_rng(seed), AGENTS, steps))
    assert costs.within_limits.all()
    return costs.duration_s / evaluate(phase, solve_exact(phase)).duration_s - 1


@pytest.mark.parametrize(("followers", "allowed"), [(9, 0.01), (50, 0.05)])
def test_ants_are_always_feasible_and_near_the_optimum(followers, allowed):
    gaps = [gap(solve_aco, varied_gains(followers, seed), seed) for seed in range(20)]
    assert np.median(gaps) < allowed


@pytest.mark.parametrize("followers", [9, 50])
def test_ants_cope_when_every_energy_limit_binds(followers):
    assert gap(solve_aco, uneven(followers, 1, tight=True), 1) < 0.05
    assert gap(solve_aco, phases(flying_fleet(followers + 1, 1), leader=0)[0], 1) < 0.05


def test_ants_owe_their_result_to_the_search():
    phase = uneven(9, 2, tight=False)
    assert gap(solve_aco, phase, 0, steps=1) > 100 * abs(gap(solve_aco, phase, 0))


def test_ants_never_take_a_step_of_the_exact_solver(monkeypatch):
    monkeypatch.delattr(deadline.Sender, "__new__")
    phase = varied_gains(9, 0)
    assert solve_aco(phase, np.random.default_rng(0), AGENTS, 20) is not None
    with pytest.raises(TypeError):
        solve_exact(phase)


def test_particles_come_near_the_optimum():
    assert max(gap(solve_pso, varied_gains(9, seed), seed) for seed in range(3)) < 0.01


@pytest.mark.parametrize("solver", [solve_aco, solve_pso])
def test_a_search_returns_nothing_rather_than_break_a_limit(solver):
    for phase in phases(oracle_swarm("infeasible_megabytes")):
        assert solver(phase, np.random.default_rng(0), 10, 10) is None


def test_the_penalty_has_four_stages_and_grows_with_the_step():
    excess = np.array([[0], [0.0005], [0.05], [0.5], [2]])
    assert penalty(excess, 4) == pytest.approx(8 * np.array([0, 0.005, 1, 50, 1200]))
