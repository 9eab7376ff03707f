"""Completing a set of terms from a part of them: volumes, prizes, shares or uploads."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .fleet import Block, Fleet
from .followers import Links, equilibrium_uploads, inverse_price, least_power_w, uploads
from .leaders import links_at
from .model import TINY, UNSERVED, Array, Game, Terms, least_cpu_hz, reward, rivals_of
from .outcome import rates_bps, user_links

# The contest is solved to about this precision, so an upload this near its cap is at its cap.
NEAR_CAP = 1e-7
LEAST_TOTAL = 1e-15
TOTAL_BISECTIONS = 44


def terms_for_volumes(game: Game, fleet: Fleet, volume: Array) -> Terms:
    """The least user_share that draws each volume, beta = p X / R_m, and the users' response."""
    prize = np.empty(len(fleet))

    def respond(block: Block, links: Links) -> Array:
        wanted = volume[block.uavs, None]
        u = inverse_price(links, wanted)
        prize[block.uavs] = (wanted / u)[:, 0]
        bits = uploads(links, u, wanted)
        return np.where(bits > links.cap * (1 - NEAR_CAP), links.cap, bits)

    upload_bits = _each_upload(game, fleet, respond)
    score = fleet.accuracy * volume
    user_share = prize / (reward(game, score, rivals_of(score)) + TINY)
    return terms_for_uploads(game, fleet, np.minimum(user_share, 1), upload_bits)


def uploads_for_prizes(game: Game, fleet: Fleet, prize: Array) -> Array:
    """The users' equilibrium when each cluster shares a fixed prize."""

    def respond(block: Block, links: Links) -> Array:
        return equilibrium_uploads(links, lambda bits: bits / (prize[block.uavs, None] + TINY))

    return _each_upload(game, fleet, respond)


def uploads_for_shares(game: Game, fleet: Fleet, user_share: Array, fixed_bits: Array) -> Array:
    """The users' equilibrium in every cluster at once, where `fixed_bits` is NaN.

    At a total score S, a UAV's users face the price beta R mu / S. Bisect on S until their
    response adds up to it. Users are indifferent to scale at one price, so the response can jump:
    the answer is then a mixture of the two sides.
    """
    offered = user_share * game.budget * fleet.accuracy + TINY

    def response(total: float) -> tuple[Array, float]:
        def respond(block: Block, links: Links) -> Array:
            bits = equilibrium_uploads(links, lambda _: total / offered[block.uavs, None])
            return bits * np.minimum(game.trainable_bits / (bits.sum(axis=0) + TINY), 1)

        bits = np.where(np.isnan(fixed_bits), _each_upload(game, fleet, respond), fixed_bits)
        return bits, (fleet.accuracy[fleet.uav_of] * bits).sum() - total

    if not np.isnan(fixed_bits[fleet.uav_of != UNSERVED]).any():
        return np.nan_to_num(fixed_bits)
    high = 2 * game.data_bits.sum()
    low = high * LEAST_TOTAL
    for _ in range(TOTAL_BISECTIONS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if response(middle)[1] > 0 else (low, middle)
    (more, surplus), (fewer, shortfall) = response(low), response(high)
    return fewer + (more - fewer) * (shortfall / (shortfall - surplus) if surplus > 0 else 0)


def _each_upload(game: Game, fleet: Fleet, respond: Callable[[Block, Links], Array]) -> Array:
    """Find the uploads block by block, and return them in the order of the users."""
    upload_bits = np.zeros(len(fleet.uav_of))
    for block in fleet.blocks:
        links = links_at(game, block, fleet.uav_xy[block.uavs, None])
        real = block.data_bits[..., 0] > 0
        upload_bits[block.users[real]] = respond(block, links)[..., 0][real]
    return upload_bits


def terms_for_uploads(
    game: Game, fleet: Fleet, user_share: Array, upload_bits: Array, power_w: Array | None = None
) -> Terms:
    """Cut the uploads to what can be sent and trained on in time, with the slowest clock.

    With no powers given, each user takes the least that meets the deadline.
    """
    served = fleet.uav_of != UNSERVED
    powers = np.full(len(served), game.params.max_power_w) if power_w is None else power_w
    no_clock = np.zeros(len(fleet))
    terms = Terms(
        fleet.uav_of, upload_bits, powers, fleet.uav_xy, user_share, no_clock, fleet.accuracy
    )
    bits = np.minimum(upload_bits, rates_bps(game, terms) * game.params.upload_deadline_s) * served
    bits *= np.minimum(game.trainable_bits / (terms.per_uav(bits) + TINY), 1)[fleet.uav_of]
    if power_w is None:
        powers = least_power_w(game.params, user_links(game, terms), bits)
    cpu_hz = least_cpu_hz(game, terms.per_uav(bits))
    return replace(terms, upload_bits=bits, power_w=powers * served, cpu_hz=cpu_hz)
