"""Clusters: valid, and as good as an integer programme's."""

import numpy as np
import pytest
from scipy.optimize import minimize
from support.market_games import game_of, layout
from support.market_reference import most_users_served
from uavchain.game.market.cover import cover
from uavchain.game.market.fleet import centred_fleet
from uavchain.game.market.paper.dbscan import dbscan
from uavchain.game.market.params import MarketParams


def checked(clustering, points, **params):
    game = game_of(points, **params)
    uav_of = clustering(game.params, game.user_xy)
    sizes = np.bincount(uav_of[uav_of >= 0])
    assert (sizes >= game.params.min_cluster_users).all()
    assert (sizes <= game.params.max_cluster_users).all()
    assert len(sizes) <= (game.params.max_uavs or len(sizes))
    if len(sizes):
        distance_m = abs(game.user_xy - centred_fleet(game, uav_of).uav_xy[uav_of])
        assert distance_m[uav_of >= 0].max() <= game.params.coverage_radius_m + 1e-6
    return uav_of


def served(clustering, points, **params):
    return np.count_nonzero(checked(clustering, points, **params) >= 0)


@pytest.mark.parametrize(("count", "share"), [(30, 0.85), (50, 0.97)])
def test_the_cover_serves_most_users_of_the_papers_field(count, share):
    assert np.mean([served(cover, layout(seed, count, 400)) for seed in range(50)]) >= share * count


@pytest.mark.parametrize(("max_uavs", "least"), [(None, 0.995), (4, 0.97)])
def test_the_cover_is_nearly_optimal(max_uavs, least):
    layouts = [layout(seed, 36, 400) for seed in range(100, 120)]
    found = np.array([served(cover, points, max_uavs=max_uavs) for points in layouts])
    best = np.array(
        [most_users_served(MarketParams(max_uavs=max_uavs), p, max_uavs) for p in layouts]
    )
    assert (found <= best).all()
    assert found.sum() >= least * best.sum()


@pytest.mark.parametrize("seed", range(30))
def test_clusters_are_valid_for_any_sizes_and_density(seed):
    rng = np.random.default_rng(seed)
    fewest = int(rng.integers(2, 7))
    params = {
        "min_cluster_users": fewest,
        "max_cluster_users": int(rng.integers(fewest, 21)),
        "coverage_radius_m": rng.uniform(10, 80),
        "max_uavs": [None, 2, 9][seed % 3],
    }
    points = np.round(layout(seed, 150, rng.choice([30, 200, 600])), -(seed % 2))
    checked(cover, points, **params)
    checked(dbscan, points, **params)


def test_a_crowd_is_wholly_served_by_nearly_full_uavs():
    uav_of = checked(cover, layout(0, 5000, 500))
    assert uav_of.min() == 0
    assert uav_of.max() < 520


def test_a_loner_beside_a_full_cluster_is_given_partners():
    assert served(cover, [*np.zeros(10), 95]) == 11


def test_one_cluster_is_split_so_that_there_is_a_game():
    assert np.bincount(checked(cover, np.arange(7.0))).tolist() == [4, 3]


def test_a_narrow_enough_triangle_can_still_be_too_wide_for_a_uav():
    corners = np.exp(2j * np.pi * np.arange(3) / 3)
    assert served(cover, 49.9 * corners) == 3
    assert served(cover, 52 * corners) == 0


def test_dbscan_shrinks_its_radius_until_the_clusters_fit():
    chain = [0, 10, 20, 80, 90, 100, 160, 170, 180, 500]
    assert checked(dbscan, chain).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, -1]


@pytest.mark.parametrize("count", [2, 3, 6, 12])
def test_a_centre_is_that_of_the_smallest_enclosing_circle(count):
    points = layout(count, count, 70)
    (centre,) = centred_fleet(game_of(points), np.zeros(count, int)).uav_xy
    best = minimize(lambda q: abs(points - complex(*q)).max(), [35, 35], method="Nelder-Mead")
    assert best.fun - 0.1 <= abs(points - centre).max() <= best.fun + 1e-9
