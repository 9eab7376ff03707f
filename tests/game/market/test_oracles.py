"""Cases that were solved and verified by brute force beforehand."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.market_games import game_of
from uavchain.game.market.fleet import make_fleet
from uavchain.game.market.followers import inverse_price
from uavchain.game.market.leaders import equilibrium_volumes, links_at
from uavchain.game.market.minimax import minimax_places
from uavchain.game.market.outcome import score
from uavchain.game.market.terms import terms_for_uploads, terms_for_volumes, uploads_for_prizes

ORACLES = json.loads((Path(__file__).parents[2] / "oracles/market.json").read_text())
TOLERANCE = ORACLES["tolerance"]
KEYS = {
    "altitude_m": "H_m",
    "coverage_radius_m": "coverage_radius_m",
    "bandwidth_hz": "B_hz",
    "reference_gain": "h0",
    "path_loss_exponent": "alpha",
    "noise_w_per_hz": "N0_w_per_hz",
    "min_power_w": "P_min_w",
    "max_power_w": "P_max_w",
    "upload_deadline_s": "T_up_s",
    "training_deadline_s": "T_loc_s",
    "min_cpu_hz": "f_min_hz",
    "max_cpu_hz": "f_max_hz",
    "cycles_per_bit": "C_cycles_per_bit",
    "capacitance": "zeta",
    "hover_power_w": "hover_w",
    "user_energy_price": "lambda1",
    "training_energy_price": "lambda2",
    "hover_energy_price": "lambda3",
}
FOLLOWER_RUNS = [
    pytest.param(case, run, id=f"{case['name']}-{run['beta']}")
    for case in ORACLES["cases"]
    for run in case.get("runs", [])
]


def oracle_game(given, points, samples, budget, **changes):
    params = {key: given[symbol] for key, symbol in KEYS.items()} | changes
    passes = given["N_global"] * given["N_local"]
    return game_of(points, samples, given["bits_per_sample"], budget, passes, **params)


def one_cluster(case, run):
    game = oracle_game(
        case["params"], case["users_xy"], case["samples"], run["R_m"], training_deadline_s=1e6
    )
    uav_xy = np.array([complex(*case["uav_xy"])])
    fleet = make_fleet(game, np.zeros(len(game.user_xy), int), uav_xy, np.ones(1))
    bits = uploads_for_prizes(game, fleet, np.array([run["beta"] * run["R_m"]]))
    return game, fleet, terms_for_uploads(game, fleet, np.array([run["beta"]]), bits)


@pytest.mark.parametrize(("case", "run"), FOLLOWER_RUNS)
def test_users_reach_the_known_equilibrium(case, run):
    game, _, terms = one_cluster(case, run)
    outcome, expected, rel = score(game, terms), run["expected"], TOLERANCE["followers_rel"]
    assert terms.upload_bits == pytest.approx(expected["x_bits"], rel=rel)
    assert terms.power_w == pytest.approx(expected["P_w"], rel=rel)
    assert outcome.upload_s == pytest.approx(expected["t_s"], rel=rel)
    assert outcome.user_utility == pytest.approx(expected["U_user"], rel=rel)


@pytest.mark.parametrize(("case", "run"), FOLLOWER_RUNS)
def test_the_price_of_a_volume_is_the_least_prize_that_draws_it(case, run):
    game, fleet, terms = one_cluster(case, run)
    volume = terms.volume_bits
    links = links_at(game, fleet.blocks[0], fleet.uav_xy[:, None])
    prize = volume / inverse_price(links, volume[:, None])[:, 0]
    assert prize[0] <= run["beta"] * run["R_m"] * (1 + 1e-9)
    assert uploads_for_prizes(game, fleet, prize) == pytest.approx(terms.upload_bits, rel=1e-9)
    assert uploads_for_prizes(game, fleet, prize * 0.999).sum() < volume[0] * (1 - 1e-6)


@pytest.mark.parametrize(("case", "run"), FOLLOWER_RUNS)
def test_minimax_finds_the_known_position(case, run):
    game, fleet, terms = one_cluster(case, run)
    uav_xy, expected = (
        minimax_places(game, fleet, terms.upload_bits, terms.power_w),
        run["expected"],
    )
    assert abs(uav_xy[0] - complex(*expected["minimax_q"])) <= TOLERANCE["minimax_q_m"]
    longest_s = score(game, replace(terms, uav_xy=uav_xy)).upload_s.max()
    assert longest_s == pytest.approx(expected["minimax_time_s"], rel=TOLERANCE["minimax_time_rel"])


def test_three_uavs_reach_the_known_equilibrium():
    (case,) = (case for case in ORACLES["cases"] if case["name"] == "three_uavs")
    clusters = case["clusters"]
    points = [point for cluster in clusters for point in cluster["users_xy"]]
    samples = [count for cluster in clusters for count in cluster["samples"]]
    game = oracle_game(case["params"], points, samples, case["params"]["R"])
    fleet = make_fleet(
        game,
        np.repeat(np.arange(3), [len(cluster["samples"]) for cluster in clusters]),
        np.array([complex(*cluster["uav_xy"]) for cluster in clusters]),
        np.array([cluster["mu"] for cluster in clusters]),
    )
    terms = terms_for_volumes(game, fleet, equilibrium_volumes(game, fleet))
    outcome = score(game, terms)
    found = {
        "beta": terms.user_share,
        "X_bits": outcome.volume_bits,
        "R_m": outcome.reward,
        "f_hz": terms.cpu_hz,
        "U_uav": outcome.uav_utility,
        "x_bits": terms.upload_bits,
        "P_w": terms.power_w,
        "t_s": outcome.upload_s,
        "U_user": outcome.user_utility,
    }
    for name, values in found.items():
        expected = np.hstack([cluster["expected"][name] for cluster in clusters])
        assert values == pytest.approx(expected, rel=TOLERANCE["full_rel"]), name
