import numpy as np
import pytest
from support.swarm import CASES, oracle_swarm, phases, uneven
from uavchain.game.swarm.baselines import solve_fdma, solve_noma, solve_tdma
from uavchain.game.swarm.costs import evaluate
from uavchain.game.swarm.exact import solve_exact


def duration_s(phase, allocation):
    if allocation is None:
        return np.inf
    costs = evaluate(phase, allocation)
    assert costs.within_limits.all()
    return costs.duration_s


@pytest.mark.parametrize("name", ["paper_optimum", "heterogeneous", "energy_tight"])
def test_noma_and_equal_fdma_match_the_stored_case(name):
    expected, phase = CASES[name]["expected"], phases(oracle_swarm(name))[0]
    noma_s = duration_s(phase, solve_noma(phase, range(len(phase))))
    fdma_s = duration_s(phase, solve_fdma(phase, equal=True))
    assert noma_s == pytest.approx(expected["noma_common_slot_follower_phase_s"] or np.inf)
    assert fdma_s == pytest.approx(expected["fdma_equal_follower_phase_s"] or np.inf)


def test_tdma_sends_nine_equal_uploads_back_to_back():
    phase = phases(oracle_swarm("paper_optimum"))[0]
    upload_s = 1.8e6 / (5e6 * np.log2(1 + 0.3 * 2e-7 / (5e6 * 10**-20.4)))
    assert duration_s(phase, solve_tdma(phase)) == pytest.approx(0.315 + 9 * upload_s)


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_baselines_keep_their_own_rules(seed, tight):
    phase = uneven(5, seed, tight=tight)
    assert duration_s(phase, solve_noma(phase)) >= duration_s(phase, solve_exact(phase)) - 1e-8
    equal_s = duration_s(phase, solve_fdma(phase, equal=True))
    assert duration_s(phase, solve_fdma(phase, equal=False)) <= equal_s * (1 + 1e-6)

    turns = solve_tdma(phase)
    costs = evaluate(phase, turns)
    start_s, upload_s = costs.upload_start_s[turns.order], costs.upload_s[turns.order]
    assert costs.within_limits.all()
    assert (start_s[1:] >= (start_s + upload_s)[:-1]).all()
    assert (costs.upload_start_s >= costs.compute_s).all()
