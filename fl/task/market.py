"""Solve a scenario's data market. This needs no chain and no torch."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ... import InputError
from ...game.market.certificate import deviation_gains
from ...game.market.model import UNSERVED, Array, Game, NoGame, Terms
from ...game.market.outcome import Outcome, score
from ...game.market.reasons import purchase_limits, unserved_reasons
from ...game.market.solve import solve
from ..learn.data import describe
from .loading import Overrides, Source, load_scenario
from .market_result import MarketResult, MarketUav, MarketUser
from .plugins import load_function
from .positions import DEFAULT_SAMPLES, Population, random_users
from .projection import degrees_near
from .scenario import Scenario
from .users_file import read_users

# An upload this close to a whole number of samples counts as that number.
SAMPLE_ROUNDING = 1e-6


def solve_market(
    scenario: Source = "default",
    overrides: Overrides | None = None,
    *,
    accuracies: Sequence[float] | None = None,
    keep: MarketResult | None = None,
) -> MarketResult:
    """Cluster the users, set the terms, and find what anyone could still gain by deviating.

    `accuracies` gives each UAV's accuracy, 1 unless set. `keep` holds the clusters of an earlier
    result. Raises `NoGame` if fewer than two UAVs buy data.
    """
    if overrides or not isinstance(scenario, Scenario):
        scenario = load_scenario(scenario, overrides)
    if not scenario.has_market:
        raise InputError("This scenario has no market, because swarm.followers is set.")
    params, users = scenario.market, scenario.users
    people = read_users(users.file) if users.file else random_users(users, scenario.seed)
    samples, samples_source = _samples(scenario, people)
    bits_per_sample = scenario.values_per_sample() * params.bits_per_value
    budget = scenario.budget_units(len(samples))
    game = Game(params, people.xy_m, samples * float(bits_per_sample), budget, scenario.passes)

    terms = solve(
        game,
        scenario.seed,
        clusters=None if keep is None else _clusters(keep, people),
        accuracy=None if accuracies is None else np.array(accuracies, float),
        mechanism=load_function(params.mechanism) if params.mechanism else None,
    )
    outcome = score(game, terms)
    sold = np.minimum(terms.upload_bits / bits_per_sample + SAMPLE_ROUNDING, samples).astype(int)
    _check_buyers(game, terms, sold)
    gains = deviation_gains(game, terms, outcome)
    return MarketResult(
        budget=budget,
        bits_per_sample=bits_per_sample,
        samples_source=samples_source,
        coverage_radius_m=params.coverage_radius_m,
        served_share=float((terms.uav_of != UNSERVED).mean()),
        selling_share=float((sold > 0).mean()),
        equilibrium=gains.is_equilibrium(budget),
        largest_deviation_gain=gains.largest,
        gains=gains,
        users=_users(people, game, terms, outcome, samples, sold),
        uavs=_uavs(people, game, terms, outcome, sold),
    )


def _samples(
    scenario: Scenario, people: Population
) -> tuple[Array, Literal["file", "key", "default"]]:
    """What each user holds: its own row's count, else the key's, else the default."""
    given, usual = people.samples, scenario.users.samples
    if None not in given:
        return np.array(given), "file"
    source = "key" if usual else "default"
    if usual is None and scenario.data.name == "folder":
        images = describe(scenario.data).train_samples - sum(filter(None, given))
        usual = max(images // given.count(None), 1)
    return np.array([usual or DEFAULT_SAMPLES if own is None else own for own in given]), source


def _clusters(keep: MarketResult, people: Population) -> Array:
    if [user.id for user in keep.users] != people.ids:
        raise InputError("The kept clusters are of other users than this scenario's.")
    return np.array([UNSERVED if user.uav is None else user.uav for user in keep.users])


def _check_buyers(game: Game, terms: Terms, sold: Array) -> None:
    buyers = np.count_nonzero(terms.per_uav(sold))
    if buyers >= 2:
        return
    remedy = "Raise task.budget, lower the energy prices, or lengthen the deadlines."
    if game.params.mechanism is not None:
        remedy = "The mechanism must offer more of them terms on which users upload."
    raise NoGame(
        f"Of {len(terms.uav_xy):,} UAVs, {'only one buys' if buyers else 'none buys'} a whole "
        f"sample, and a game needs two. {remedy}"
    )


def _users(
    people: Population, game: Game, terms: Terms, outcome: Outcome, samples: Array, sold: Array
) -> tuple[MarketUser, ...]:
    reasons = unserved_reasons(game, terms)
    buying = terms.volume_bits > 0
    for user in np.flatnonzero((sold == 0) & (terms.uav_of != UNSERVED)).tolist():
        priced_out = "its UAV pays too little for it to upload a sample"
        reasons[user] = priced_out if buying[terms.uav_of[user]] else "its UAV buys nothing"
    return tuple(
        map(
            MarketUser,
            people.ids,
            people.xy_m.real.tolist(),
            people.xy_m.imag.tolist(),
            *_columns(people.degrees, len(sold)),
            samples.tolist(),
            sold.tolist(),
            people.payout_addresses,
            [None if uav == UNSERVED else uav for uav in terms.uav_of.tolist()],
            np.minimum(terms.upload_bits / np.maximum(game.data_bits, 1), 1).tolist(),
            terms.power_w.tolist(),
            outcome.upload_s.tolist(),
            outcome.user_utility.tolist(),
            map(reasons.get, range(len(sold))),
        )
    )


def _uavs(
    people: Population, game: Game, terms: Terms, outcome: Outcome, sold: Array
) -> tuple[MarketUav, ...]:
    degrees = None
    if people.degrees is not None and people.east is not None:
        numbers, first = np.unique(terms.uav_of, return_index=True)
        member = first[numbers != UNSERVED]
        offset_m = (terms.uav_xy - people.xy_m[member]) / people.east[member]
        degrees = degrees_near(people.degrees[member], offset_m)
    return tuple(
        map(
            MarketUav,
            np.real(terms.uav_xy).tolist(),
            np.imag(terms.uav_xy).tolist(),
            *_columns(degrees, len(terms.uav_xy)),
            terms.sizes.tolist(),
            terms.per_uav(sold).astype(int).tolist(),
            outcome.volume_bits.tolist(),
            terms.accuracy.tolist(),
            terms.user_share.tolist(),
            terms.cpu_hz.tolist(),
            outcome.reward.tolist(),
            outcome.uav_utility.tolist(),
            purchase_limits(game, terms, outcome),
        )
    )


def _columns(degrees: Array | None, count: int) -> tuple[list[float | None], list[float | None]]:
    """Latitudes and longitudes, or None for each."""
    if degrees is None:
        return [None] * count, [None] * count
    return degrees[:, 0].tolist(), degrees[:, 1].tolist()
