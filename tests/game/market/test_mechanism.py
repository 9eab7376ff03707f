"""A researcher's mechanism: completed, scored alike, and refused when it breaks a limit."""

import numpy as np
import pytest
from support.market_games import assert_within_limits, default_game, game_of
from uavchain import InputError
from uavchain.game.market.certificate import deviation_gains
from uavchain.game.market.mechanism import Offer
from uavchain.game.market.model import NoGame
from uavchain.game.market.outcome import score
from uavchain.game.market.solve import solve

POINTS = [0, 10, 20, 30, 500, 510, 520]
FIRST = {"users": [0, 1, 2], "position_m": (10, 0), "user_share": 0.3, "upload_ratios": [1, 1, 1]}
SECOND = Offer(users=[4, 5, 6], position_m=(510, 0), user_share=0.3)


def copy_of(game, terms, dictate):
    def mechanism(_market):
        for uav, place in enumerate(terms.uav_xy):
            users = np.flatnonzero(terms.uav_of == uav)
            ratios = terms.upload_bits[users] / game.data_bits[users]
            yield Offer(
                users=users,
                position_m=(place.real, place.imag),
                user_share=terms.user_share[uav],
                upload_ratios=ratios if dictate(uav) else None,
            )

    return mechanism


@pytest.mark.parametrize("dictate", [lambda _: True, lambda _: False, lambda uav: uav % 2])
def test_offering_the_equilibriums_terms_gives_the_equilibrium(dictate):
    game = default_game(0)
    exact = solve(game, 0)
    terms = solve(game, 0, mechanism=copy_of(game, exact, dictate))
    outcome = score(game, terms)
    assert_within_limits(game, terms, outcome)
    gains = deviation_gains(game, terms, outcome)
    assert gains.users <= 1e-6 * game.budget
    assert terms.upload_bits == pytest.approx(exact.upload_bits, rel=1e-4, abs=1)
    assert outcome.uav_utility == pytest.approx(score(game, exact).uav_utility, rel=1e-4)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.9])
@pytest.mark.parametrize("bits", [784, 6272])
def test_users_play_their_equilibrium_against_any_share(share, bits):
    def flat(market):
        return [
            Offer(users=c.users, position_m=c.centre_m, user_share=share) for c in market.clusters
        ]

    game = default_game(1, bits=bits)
    terms = solve(game, 0, mechanism=flat)
    assert terms.volume_bits.sum() > 0
    assert deviation_gains(game, terms, score(game, terms)).users <= 1e-9


def test_given_powers_and_clocks_are_kept():
    offer = Offer(**FIRST, powers_w=[0.02, 0.03, 0.04], cpu_hz=1e9)
    terms = solve(game_of(POINTS), 0, mechanism=lambda _: [offer, SECOND])
    assert terms.power_w[:4].tolist() == [0.02, 0.03, 0.04, 0]
    assert terms.cpu_hz[0] == 1e9


@pytest.mark.parametrize(
    ("change", "params", "message"),
    [
        ({"users": [0, 1], "upload_ratios": None}, {}, "offer 0 .* has 2 users"),
        ({"users": [0, 1, 7]}, {}, "no user 7"),
        ({"users": [0, 1, -1]}, {}, "no user -1"),
        ({"users": [0, 1, 1]}, {}, "user 1 is named twice"),
        ({"users": [4, 5, 6], "position_m": (510, 0)}, {}, "offer 1 .* user 4 is named twice"),
        ({"position_m": (60, 0)}, {}, "user 0 is 60.00 m away"),
        ({"position_m": (np.nan, 0)}, {}, "position_m.0: .* finite"),
        ({"user_share": 1.2}, {}, r"line \d+ of .*test_mechanism.py: user_share"),
        ({"upload_ratios": [1, 1, 1.5]}, {}, "upload_ratios.2"),
        ({"upload_ratios": [1, 1]}, {}, "3 users but 2 upload_ratios"),
        ({"upload_ratios": None, "powers_w": [0.01] * 3}, {}, "powers_w needs upload_ratios"),
        ({"powers_w": [0.01, 0.01, 5]}, {}, "5 W is outside"),
        ({"cpu_hz": 0}, {}, "0 Hz is outside"),
        ({"cpu_hz": 1e8}, {}, "offer 0 .* train for 1.69 s"),
        ({}, {"training_deadline_s": 0.01}, "offer 0 .* past market.training_deadline_s"),
        ({}, {"upload_deadline_s": 0.01}, "offer 0 .* past market.upload_deadline_s"),
        ({}, {"samples": [300, 0, 300, 300, 300, 300, 300]}, "user 1 holds no samples"),
    ],
)
def test_an_offer_that_breaks_a_limit_is_refused(change, params, message):
    with pytest.raises(InputError, match=message):
        solve(game_of(POINTS, **params), 0, mechanism=lambda _: [Offer(**FIRST | change), SECOND])


@pytest.mark.parametrize(
    ("mechanism", "message"),
    [
        (lambda _: None, "gave a NoneType"),
        (lambda _: [FIRST, FIRST], "gave a dict"),
        (lambda _: SECOND, "two UAVs"),
        (lambda market: market.nothing, "failed at line .* AttributeError"),
        (lambda: [], "failed.*TypeError"),
    ],
)
def test_a_faulty_function_gets_one_clear_error(mechanism, message):
    with pytest.raises(InputError, match=message):
        solve(game_of(POINTS), 0, mechanism=mechanism)


def test_too_few_or_too_many_offers_are_refused():
    with pytest.raises(NoGame):
        solve(game_of(POINTS), 0, mechanism=lambda _: [SECOND])
    with pytest.raises(InputError, match="max_uavs is 2"):
        solve(game_of(POINTS, max_uavs=2), 0, mechanism=lambda _: [SECOND] * 3)
