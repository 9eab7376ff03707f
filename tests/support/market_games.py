"""Games for the market's tests."""

import numpy as np
from uavchain.game.market.model import Game
from uavchain.game.market.params import PAPER, MarketParams


def game_of(points, samples=300, bits=784, budget=None, passes=16, **params):
    """A game of users at these points, complex or (x, y)."""
    xy = np.array([complex(*p) if np.ndim(p) else p for p in points], complex)
    data_bits = np.broadcast_to(samples, len(xy)) * float(bits)
    return Game(MarketParams(**params), xy, data_bits, budget or 3.0 * len(xy), passes)


def layout(seed, count, field_m):
    return np.random.default_rng(seed).uniform(0, field_m, (count, 2)) @ [1, 1j]


def default_game(seed, count=30, field_m=250, **params):
    return game_of(layout(seed, count, field_m), **params)


def paper_game(seed, count=30, **params):
    return game_of(layout(seed, count, 400), 600, budget=90.0, passes=30, **PAPER | params)


def varied_game(seed, **params):
    """Uneven data, and prices and radios that reach every regime of a user's cost."""
    rng = np.random.default_rng([seed, 7])

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    count = int(rng.integers(9, 17))
    drawn = {
        "user_energy_price": between(3, 3000),
        "training_energy_price": between(3, 3000),
        "hover_energy_price": between(1e-3, 0.1),
        "bandwidth_hz": between(2e6, 2e7),
        "altitude_m": between(20, 100),
        "upload_deadline_s": between(0.2, 2),
        "noise_band": str(rng.choice(["user", "total"])),
    }
    points = layout(seed, count, 40 * count**0.5)
    samples, bits = rng.integers(50, 900, count), rng.choice([784, 6272])
    return game_of(points, samples, bits, between(1, 10) * count, **drawn | params)


def assert_within_limits(game, terms, outcome):
    """What must hold of any method's terms."""
    params, served, slack = game.params, terms.uav_of >= 0, 1 + 1e-9
    sizes = np.bincount(terms.uav_of[served])
    assert sizes.min() >= params.min_cluster_users
    assert sizes.max() <= params.max_cluster_users
    distance_m = abs(game.user_xy - terms.uav_xy[terms.uav_of])[served]
    assert distance_m.max() <= params.coverage_radius_m * slack
    assert (terms.upload_bits >= 0).all()
    assert (terms.upload_bits <= game.data_bits * served * slack).all()
    assert outcome.upload_s.max() <= params.upload_deadline_s * slack
    assert terms.power_w[served].min() >= params.min_power_w
    assert terms.power_w.max() <= params.max_power_w
    assert params.min_cpu_hz <= terms.cpu_hz.min() <= terms.cpu_hz.max() <= params.max_cpu_hz
    training_s = params.cycles_per_bit * game.passes * terms.volume_bits / terms.cpu_hz
    assert training_s.max() <= params.training_deadline_s * slack
    assert 0 <= terms.user_share.min() <= terms.user_share.max() <= 1
    assert np.isclose(outcome.reward.sum(), game.budget, rtol=1e-12)
    paid = outcome.user_utility + params.user_energy_price * terms.power_w * outcome.upload_s
    assert np.allclose(terms.per_uav(paid), terms.user_share * outcome.reward, rtol=1e-9)
