"""The exact solver and its certificate, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from support import market_reference as brute
from support.market_games import (
    assert_within_limits,
    default_game,
    game_of,
    layout,
    paper_game,
    varied_game,
)
from uavchain.game.market import fleet as fleet_module
from uavchain.game.market.association import improving_moves
from uavchain.game.market.certificate import deviation_gains
from uavchain.game.market.fleet import centred_fleet
from uavchain.game.market.leaders import equilibrium_volumes
from uavchain.game.market.outcome import score
from uavchain.game.market.solve import solve
from uavchain.game.market.terms import terms_for_volumes

GAMES = {
    **{f"default-{seed}": default_game(seed, 20, 200) for seed in range(4)},
    **{f"paper-{seed}": paper_game(seed) for seed in range(3)},
    **{f"varied-{seed}": varied_game(seed) for seed in range(14)},
}


def prizes_around(game, terms, uav, count):
    """From a millionth of the budget to all of it, and closely around the UAV's own prize."""
    own = max(terms.user_share[uav] * brute.rewards(game, terms)[uav], 1e-6 * game.budget)
    wide = np.geomspace(1e-6, 1, count) * game.budget
    return np.append(wide, own * np.geomspace(0.7, 1.4, count))


def share_gain(game, terms, uav):
    return brute.uav_gain(
        game, terms, uav, terms.uav_xy[[uav]], prizes_around(game, terms, uav, 600)
    )


def moving_gain(game, terms, uav):
    places = brute.places_in_range(game, terms, uav, 9)
    return brute.uav_gain(game, terms, uav, places, prizes_around(game, terms, uav, 20))


@pytest.mark.parametrize("name", GAMES)
def test_brute_force_finds_no_gain_from_deviating(name):
    game = GAMES[name]
    terms = solve(game, 0)
    outcome = score(game, terms)
    assert_within_limits(game, terms, outcome)
    assert min(outcome.user_utility.min(), outcome.uav_utility.min()) >= -1e-12
    assert deviation_gains(game, terms, outcome).is_equilibrium(game.budget)
    for uav, utility in enumerate(outcome.uav_utility):
        assert brute.uav_utility(game, terms, uav) == pytest.approx(utility, abs=1e-9)
        assert brute.user_gain(game, terms, uav) <= 1e-6 * game.budget
        assert share_gain(game, terms, uav) <= 1e-6 * game.budget
        assert moving_gain(game, terms, uav) <= 1e-3 * game.budget


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("baseline", ["uniform", "collect-all"])
def test_the_certificate_measures_what_brute_force_finds(seed, baseline):
    game = varied_game(seed, baseline=baseline)
    terms = solve(game, seed)
    gains, uavs = deviation_gains(game, terms, score(game, terms)), range(len(terms.uav_xy))
    close = {"rel": 0.02, "abs": 2e-5 * game.budget}
    by_share = max(0, *(share_gain(game, terms, uav) for uav in uavs))
    assert gains.users == pytest.approx(max(brute.user_gain(game, terms, u) for u in uavs), **close)
    assert gains.user_share == pytest.approx(by_share, **close)
    assert gains.user_share >= by_share - 1e-7 * game.budget
    assert gains.moving >= max(moving_gain(game, terms, uav) for uav in uavs) - 1e-4 * game.budget


def test_the_certificate_sees_a_badly_placed_uav():
    game = GAMES["default-0"]
    fleet = centred_fleet(game, solve(game, 0).uav_of)
    fleet = fleet.at(fleet.gather(lambda block: block.into_range(block.centre + 99, 50)[:, 0]))
    terms = terms_for_volumes(game, fleet, equilibrium_volumes(game, fleet))
    gains = deviation_gains(game, terms, score(game, terms))
    assert gains.user_share <= 1e-6 * game.budget
    assert gains.moving >= max(moving_gain(game, terms, uav) for uav in range(len(fleet))) > 0.1
    assert not gains.is_equilibrium(game.budget)


def test_a_game_with_no_pure_equilibrium_reports_its_gain():
    points = [(371, 373), (329, 378), (381, 381), (56, 148), (144, 110), (122, 134), (97, 106)]
    points += [(91, 117), (76, 131), (132, 123)]
    params = {"noise_band": "total", "upload_deadline_s": 0.3, "hover_energy_price": 0.1}
    prices = {"user_energy_price": 10, "training_energy_price": 100}
    game = game_of(points, 600, 6272, 30.0, 30, **params, **prices)
    fleet = replace(centred_fleet(game, np.repeat([0, 1], [3, 7])), accuracy=np.array([0.55, 0.99]))
    terms = terms_for_volumes(game, fleet, equilibrium_volumes(game, fleet))
    gains = deviation_gains(game, terms, score(game, terms))
    assert not gains.is_equilibrium(game.budget)
    assert 0.002 <= gains.user_share < 0.05
    by_brute_force = max(share_gain(game, terms, uav) for uav in range(2))
    assert gains.user_share == pytest.approx(by_brute_force, rel=0.05)


def test_users_change_uav_until_none_would():
    changed = 0
    for seed in range(6):
        game = default_game(seed)
        fixed = solve(default_game(seed, association="none"), 0)
        terms = solve(game, 0)
        moved = terms.uav_of != fixed.uav_of
        assert moved.any() or not len(improving_moves(game, fixed).user)
        assert moved[improving_moves(game, terms).user].all()
        changed += moved.sum()
    assert changed > 0


def test_a_more_accurate_uav_earns_more_and_kept_clusters_stay():
    game = default_game(1)
    before = solve(game, 0)
    accuracy = np.append(1, np.full(len(before.uav_xy) - 1, 0.7))
    after = solve(game, 0, clusters=before.uav_of, accuracy=accuracy)
    assert (after.uav_of == before.uav_of).all()
    assert score(game, after).reward[0] > 1.2 * score(game, before).reward[0]
    assert deviation_gains(game, after, score(game, after)).is_equilibrium(game.budget)


def test_a_uav_that_would_lose_stays_home():
    game = default_game(1)
    clusters = solve(game, 0).uav_of
    terms = solve(game, 0, clusters=clusters, accuracy=np.append(0.01, np.ones(clusters.max())))
    assert terms.volume_bits[0] == terms.user_share[0] == score(game, terms).uav_utility[0] == 0
    assert share_gain(game, terms, 0) <= 0


def test_splitting_the_fleet_into_blocks_changes_nothing(monkeypatch):
    game = default_game(2, 80, 350)
    clusters = solve(game, 0).uav_of
    whole = equilibrium_volumes(game, centred_fleet(game, clusters))
    monkeypatch.setattr(fleet_module, "BLOCK_UAVS", 4)
    assert equilibrium_volumes(game, centred_fleet(game, clusters)) == pytest.approx(whole, 1e-6)


@pytest.mark.parametrize(
    "points",
    [
        np.zeros(25),
        np.arange(14) * 25.0,
        np.repeat([0, 100, 300, 400 + 0j], 2),
        np.append(layout(0, 12, 150), layout(1, 12, 150) + 9e7 - 9e7j),
        layout(3, 2000, 1200),
    ],
    ids=["one point", "a line", "two radii apart", "far apart", "large"],
)
def test_awkward_layouts_are_solved(points):
    game = game_of(points)
    terms = solve(game, 0)
    outcome = score(game, terms)
    assert_within_limits(game, terms, outcome)
    assert (terms.uav_of >= 0).mean() > 0.9
    assert deviation_gains(game, terms, outcome).is_equilibrium(game.budget)
