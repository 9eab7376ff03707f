"""The paper's own steps, alone and together, and its baselines."""

from dataclasses import replace

import numpy as np
import pytest
from support.market_games import assert_within_limits, default_game, game_of, layout, paper_game
from uavchain import InputError
from uavchain.game.market.certificate import deviation_gains
from uavchain.game.market.fleet import fleet_of
from uavchain.game.market.minimax import minimax_places
from uavchain.game.market.outcome import score
from uavchain.game.market.paper.golden import golden_section
from uavchain.game.market.paper.pso import pso_places
from uavchain.game.market.solve import MAX_PAPER_USERS, solve

METHODS = [
    {"solver": "paper"},
    {"solver": "paper", "clustering": "cover", "position": "search", "association": "best-move"},
    {"solver": "paper", "share": "exact"},
    {"association": "traversal"},
    {"uploads": "annealing"},
    {"position": "pso"},
    {"position": "minimax"},
    {"share": "golden"},
    *(
        {"baseline": b}
        for b in ("collect-all", "uniform", "centroid", "random-cpu", "random-power")
    ),
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: "-".join(method.values()))
def test_every_method_keeps_every_limit(method):
    points = np.append(layout(0, 4, 60), layout(1, 5, 60) + 200)
    for game in (
        game_of(points, bits=6272, noise_band="total", user_energy_price=10, **method),
        game_of(points, training_deadline_s=0.05, user_energy_price=10, **method),
    ):
        terms = solve(game, 0)
        assert_within_limits(game, terms, score(game, terms))


def test_the_seed_alone_decides_the_papers_result():
    game = paper_game(0, solver="paper", golden_width=0.2)
    first, again, other = (solve(game, seed).uav_xy for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_the_papers_width_overpays_and_a_finer_one_nears_the_equilibrium():
    exact = solve(paper_game(0, association="none"), 0)
    coarse = solve(paper_game(0, association="none", share="golden"), 0)
    fine = solve(game := paper_game(0, association="none", share="golden", golden_width=1e-6), 0)
    assert coarse.user_share.mean() > 1.3 * exact.user_share.mean()
    assert fine.user_share == pytest.approx(exact.user_share, rel=0.1)
    assert deviation_gains(game, fine, score(game, fine)).largest < 1e-3 * game.budget


def test_annealing_comes_close_to_the_users_equilibrium():
    exact, annealed = (solve(default_game(0, uploads=how), 0) for how in ("exact", "annealing"))
    assert (annealed.upload_bits != exact.upload_bits).any()
    assert abs(annealed.upload_bits - exact.upload_bits).max() < 0.05 * exact.upload_bits.max()


def test_the_particle_swarm_comes_close_to_the_minimax_position():
    game = default_game(0)
    terms = solve(game, 0)
    given = game, fleet_of(game, terms), terms.upload_bits, terms.power_w

    def longest_s(uav_xy):
        upload_s = score(game, replace(terms, uav_xy=uav_xy)).upload_s
        return np.array([upload_s[terms.uav_of == uav].max() for uav in range(len(uav_xy))])

    best = longest_s(minimax_places(*given))
    assert longest_s(pso_places(*given, np.random.default_rng(0))) == pytest.approx(best, rel=2e-3)
    assert (best < 0.99 * longest_s(terms.uav_xy)).any()


@pytest.mark.parametrize("peak", [0.0, 0.003, 0.41, 1.0])
def test_golden_section_maximises_and_tries_no_point_twice(peak):
    tried = []

    def trial(x):
        tried.append(x)
        return -abs(x - peak), x

    assert golden_section(trial, 1e-4) == pytest.approx(peak, abs=1e-4)
    assert len(tried) == len(set(tried)) <= 22


def test_each_baseline_changes_what_it_names_at_the_equilibriums_share():
    game, exact = paper_game(1), solve(paper_game(1), 0)
    served = exact.uav_of >= 0
    changes = {
        "collect-all": {"upload_bits", "cpu_hz"},
        "uniform": {"upload_bits", "power_w", "cpu_hz"},
        "centroid": {"uav_xy", "upload_bits", "cpu_hz"},
        "random-cpu": {"cpu_hz"},
        "random-power": {"power_w"},
    }
    terms = {name: solve(paper_game(1, baseline=name), 0) for name in changes}
    for name, expected in changes.items():
        fields = vars(terms[name]).items()
        assert {k for k, v in fields if not np.allclose(v, getattr(exact, k))} == expected, name
    assert (terms["collect-all"].upload_bits == game.data_bits * served).all()
    means = np.array([game.user_xy[exact.uav_of == uav].mean() for uav in range(len(exact.uav_xy))])
    reach_m = np.array(
        [abs(game.user_xy[exact.uav_of == u] - m).max() for u, m in enumerate(means)]
    )
    assert terms["centroid"].uav_xy[reach_m <= 50] == pytest.approx(means[reach_m <= 50])


def test_the_papers_method_refuses_a_field_that_would_take_it_hours():
    with pytest.raises(InputError, match="at most 5,000 users"):
        solve(default_game(0, MAX_PAPER_USERS + 1, solver="paper"), 0)
