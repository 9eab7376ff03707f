"""What a set of terms is worth to everyone. Every method is scored by this code."""

from dataclasses import dataclass

import numpy as np

from .followers import Links, make_links
from .model import (
    TINY,
    UNSERVED,
    Array,
    Game,
    Terms,
    rate_bps,
    reward,
    rivals_of,
    running_cost,
    snr_per_watt,
)


@dataclass(frozen=True)
class Outcome:
    """The first two arrays run over users, the rest over UAVs."""

    upload_s: Array
    user_utility: Array
    volume_bits: Array
    reward: Array
    prize: Array
    """V = user_share x reward: what a UAV's users share."""
    uav_utility: Array


def score(game: Game, terms: Terms) -> Outcome:
    """U_n = V x/X - l1 P t for a user, and U_m = R_m - V - training - hovering for a UAV."""
    volume = terms.volume_bits
    rewards = reward(game, terms.accuracy * volume, rivals_of(terms.accuracy * volume))
    prize = terms.user_share * rewards
    upload_s = terms.upload_bits / rates_bps(game, terms)
    hover_s = np.zeros(len(volume))
    np.maximum.at(hover_s, terms.uav_of, upload_s)
    pay = terms.upload_bits * (prize / (volume + TINY))[terms.uav_of]
    return Outcome(
        upload_s=upload_s,
        user_utility=pay - game.params.user_energy_price * terms.power_w * upload_s,
        volume_bits=volume,
        reward=rewards,
        prize=prize,
        uav_utility=rewards - prize - running_cost(game, volume, terms.cpu_hz, hover_s),
    )


def rates_bps(game: Game, terms: Terms) -> Array:
    """Each user's rate at its power. An unserved user uploads nothing, so any rate does for it."""
    offset, size = _geometry(game, terms)
    power_w = np.maximum(terms.power_w, game.params.min_power_w)
    return rate_bps(game.params, snr_per_watt(game.params, offset, size) * power_w, size)


def user_links(game: Game, terms: Terms) -> Links:
    """Each user's link to its own UAV. An unserved user's has a cap of zero."""
    offset, size = _geometry(game, terms)
    return make_links(game.params, offset, size, game.data_bits * (terms.uav_of != UNSERVED))


def _geometry(game: Game, terms: Terms) -> tuple[Array, Array]:
    offset = (game.user_xy - terms.uav_xy[terms.uav_of]) * (terms.uav_of != UNSERVED)
    return offset, terms.sizes[terms.uav_of]
