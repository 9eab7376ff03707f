"""A researcher's own mechanism: a function from a `Market` to one `Offer` for each UAV."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ... import InputError
from .fleet import Fleet, make_fleet
from .followers import Links, make_links, upload_cost
from .model import UNSERVED, Array, Game, NoGame, Terms, as_columns
from .outcome import score
from .params import MarketParams
from .terms import terms_for_uploads, uploads_for_shares

# A limit may be passed by this factor through rounding.
ROUNDING = 1 + 1e-9

Part = Annotated[float, Field(ge=0, le=1)]


class Offer(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """One UAV's terms. What is left unset is chosen as the exact solver would choose it."""

    users: list[int]
    position_m: tuple[float, float]
    user_share: Part
    upload_ratios: list[Part] | None = None
    """Unset, the users play their equilibrium against the share."""
    powers_w: list[float] | None = None
    cpu_hz: float | None = None


@dataclass(frozen=True)
class Cluster:
    """Users that one UAV can serve, from the centre of their smallest enclosing circle."""

    users: list[int]
    centre_m: tuple[float, float]
    accuracy: float


@dataclass(frozen=True)
class Market:
    """What a mechanism is told. Users are numbered from 0, in the order of the output."""

    params: MarketParams
    budget: float
    positions_m: Array
    data_bits: Array
    trainable_bits: float
    """The most that one UAV can train on in time."""
    clusters: list[Cluster]
    """The scenario's clustering, which a mechanism may keep or ignore."""
    rng: np.random.Generator

    def upload_limits_bits(self, users: list[int], position_m: tuple[float, float]) -> Array:
        """The most that each of a cluster's users holds and can send in time."""
        return self._links(users, position_m).cap

    def upload_costs(self, users: list[int], position_m: tuple[float, float], bits: Array) -> Array:
        """What these uploads cost a cluster's users, each at its cheapest power."""
        return upload_cost(self._links(users, position_m), np.asarray(bits))

    def _links(self, users: list[int], position_m: tuple[float, float]) -> Links:
        offset = (self.positions_m[users] - position_m) @ np.array([1, 1j])
        return make_links(self.params, offset, np.array(len(users)), self.data_bits[users])


Mechanism = Callable[[Market], Iterable[Offer]]


def run_mechanism(
    game: Game, fleet: Fleet, mechanism: Mechanism, rng: np.random.Generator
) -> Terms:
    """Call the mechanism, refuse terms that break a limit, and complete the rest."""
    offers = _call(mechanism, _market(game, fleet, rng))
    params = game.params
    if len(offers) < 2:
        raise NoGame(f"A game needs two UAVs, and market.mechanism offered {len(offers)}.")
    if len(offers) > (params.max_uavs or len(offers)):
        raise InputError(
            f"market.mechanism made {len(offers)} offers, but market.max_uavs is {params.max_uavs}."
        )
    if len(offers) != len(fleet) and (fleet.accuracy != 1).any():
        raise InputError("With measured accuracies, a mechanism must make one offer a cluster.")

    uav_of = np.full(len(game.user_xy), UNSERVED)
    bits, power_w = np.full((2, len(uav_of)), np.nan)
    for uav, offer in enumerate(offers):
        if fault := _fault_in_offer(game, offer, uav_of):
            raise InputError(f"market.mechanism's offer {uav} is refused: {fault}.")
        uav_of[offer.users] = uav
        if offer.upload_ratios is not None:
            bits[offer.users] = game.data_bits[offer.users] * offer.upload_ratios
        if offer.powers_w is not None:
            power_w[offer.users] = offer.powers_w

    accuracy = fleet.accuracy if len(offers) == len(fleet) else np.ones(len(offers))
    fleet = make_fleet(game, uav_of, np.array([complex(*o.position_m) for o in offers]), accuracy)
    shares = np.array([offer.user_share for offer in offers])
    terms = terms_for_uploads(game, fleet, shares, uploads_for_shares(game, fleet, shares, bits))
    terms = replace(
        terms,
        upload_bits=np.where(np.isnan(bits), terms.upload_bits, bits),
        power_w=np.where(np.isnan(power_w), terms.power_w, power_w),
        cpu_hz=np.array([o.cpu_hz or hz for o, hz in zip(offers, terms.cpu_hz, strict=True)]),
    )
    _check_deadlines(game, terms)
    return terms


def _market(game: Game, fleet: Fleet, rng: np.random.Generator) -> Market:
    members: list[list[int]] = [[] for _ in range(len(fleet))]
    for user in np.flatnonzero(fleet.uav_of != UNSERVED).tolist():
        members[fleet.uav_of[user]].append(user)
    clusters = [
        Cluster(users, (centre.real, centre.imag), accuracy)
        for users, centre, accuracy in zip(
            members, fleet.uav_xy.tolist(), fleet.accuracy.tolist(), strict=True
        )
    ]
    positions_m, data_bits = as_columns(game.user_xy), game.data_bits.copy()
    return Market(
        game.params, game.budget, positions_m, data_bits, game.trainable_bits, clusters, rng
    )


def _call(mechanism: Mechanism, market: Market) -> list[Offer]:
    try:
        made = mechanism(market)
        several = isinstance(made, Iterable) and not isinstance(made, Offer)
        offers: list[Any] = list(made) if several else [made]
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == frames[:2][-1].filename][-1]
        reason = f"{type(error).__name__}: {error}"
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(
            f"market.mechanism failed at line {own.lineno} of {own.filename}: {reason}."
        ) from error
    for offer in offers:
        if not isinstance(offer, Offer):
            raise InputError(
                f"market.mechanism gave a {type(offer).__name__}. It must return or yield one "
                "uavchain.game.market.mechanism.Offer for each UAV."
            )
    return offers


def _fault_in_offer(game: Game, offer: Offer, uav_of: Array) -> str | None:
    params, users = game.params, offer.users
    if not params.min_cluster_users <= len(users) <= params.max_cluster_users:
        limits = f"{params.min_cluster_users} to {params.max_cluster_users}"
        return f"it has {len(users)} users, and a UAV serves {limits}"
    for user in users:
        if not 0 <= user < len(uav_of):
            return f"there is no user {user}; they are numbered 0 to {len(uav_of) - 1}"
        if uav_of[user] != UNSERVED or users.count(user) > 1:
            return f"user {user} is named twice, and can have only one UAV"
        if not game.data_bits[user]:
            return f"user {user} holds no samples"
        distance_m = abs(game.user_xy[user] - complex(*offer.position_m))
        if distance_m > params.coverage_radius_m * ROUNDING:
            return f"user {user} is {distance_m:.2f} m away, beyond market.coverage_radius_m"
    for name, values in (("upload_ratios", offer.upload_ratios), ("powers_w", offer.powers_w)):
        if values is not None and len(values) != len(users):
            return f"it has {len(users)} users but {len(values)} {name}"
    if offer.powers_w is not None and offer.upload_ratios is None:
        return "powers_w needs upload_ratios; users who choose their uploads choose their powers"
    for power_w in offer.powers_w or ():
        if not params.min_power_w <= power_w <= params.max_power_w:
            return f"{power_w:g} W is outside market.min_power_w to market.max_power_w"
    if offer.cpu_hz is not None and not params.min_cpu_hz <= offer.cpu_hz <= params.max_cpu_hz:
        return f"{offer.cpu_hz:g} Hz is outside market.min_cpu_hz to market.max_cpu_hz"
    return None


def _check_deadlines(game: Game, terms: Terms) -> None:
    params = game.params
    training_s = game.cycles_per_bit * terms.volume_bits / terms.cpu_hz
    upload_s = score(game, terms).upload_s
    uav, user = training_s.argmax(), upload_s.argmax()
    if terms.volume_bits.max() > game.trainable_bits * ROUNDING:
        uav = terms.volume_bits.argmax()
        training_s[uav] = game.cycles_per_bit * terms.volume_bits[uav] / params.max_cpu_hz
    elif upload_s[user] > params.upload_deadline_s * ROUNDING:
        raise InputError(
            f"market.mechanism's offer {terms.uav_of[user]} is refused: user {user} would upload "
            f"for {upload_s[user]:.3g} s, past market.upload_deadline_s."
        )
    if training_s[uav] > params.training_deadline_s * ROUNDING:
        raise InputError(
            f"market.mechanism's offer {uav} is refused: the UAV would train for "
            f"{training_s[uav]:.3g} s, past market.training_deadline_s."
        )
