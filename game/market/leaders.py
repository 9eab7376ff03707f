"""The UAVs' contest: each chooses a volume X, from which its user_share follows.

A volume is searched as a level z in [0, 1], X = top z^2, which is finer near zero.
"""

import math

import numpy as np
from scipy.optimize import brentq

from .fleet import Block, Fleet
from .followers import Links, inverse_price, longest_upload_s, make_links, uploads
from .model import TINY, Array, Game, least_cpu_hz, reward, rivals_of, running_cost

FIRST_LEVELS = np.linspace(0, 1, 49)
WINDOW = np.linspace(0, 1, 33)
WINDOW_CELLS_KEPT = 2
FINEST_WINDOW = 2e-7
MAX_ZOOMS = 24

REPLY_LEVELS = np.linspace(0, 1, 65)
REPLY_BEAM = 4
REPLY_SPLIT = np.arange(-3, 4) / 7
REPLY_ZOOMS = 6

# A gain below this part of the budget is not worth another search.
SETTLED = 1e-7
MAX_RESTARTS = 6
RESTART_WINDOW = 1e-3


def links_at(game: Game, block: Block, uav_xy: Array) -> Links:
    return make_links(game.params, block.user_xy - uav_xy, block.size, block.data_bits)


def top_volume(game: Game, links: Links) -> Array:
    """The most that a UAV can get, train on in time, and pay for with the whole budget."""
    affordable = game.budget / links.kappa.min(axis=0)
    return np.minimum(np.minimum(links.cap.sum(axis=0), affordable), game.trainable_bits)


def cost(game: Game, links: Links, volume: Array) -> Array:
    """K(X) = p X + training and hovering: all that it costs a UAV to collect and use X."""
    u = inverse_price(links, volume)
    hover_s = longest_upload_s(game.params, links, uploads(links, u, volume))
    return volume / u + running_cost(game, volume, least_cpu_hz(game, volume), hover_s)


def utility(game: Game, links: Links, volume: Array, accuracy: Array, rivals: Array) -> Array:
    """U = R mu X / (mu X + Z) - K(X)."""
    return reward(game, accuracy * volume, rivals) - cost(game, links, volume)


def rough_volumes(game: Game, fleet: Fleet) -> Array:
    """The equilibrium for costs interpolated from a coarse table: right to a few per cent."""
    levels = np.broadcast_to(FIRST_LEVELS, (len(fleet), len(FIRST_LEVELS)))
    top = _tops(game, fleet)
    volumes = top[:, None] * levels**2
    return _crossing(game, fleet.accuracy, volumes, _costs(game, fleet, volumes))


def equilibrium_volumes(game: Game, fleet: Fleet) -> Array:
    """Volumes from which no UAV gains by leaving or, if none are found, the nearest to that.

    K is not convex, so a local solution is checked against every UAV's best reply, and the
    search starts again from the reply of the UAV that gains most.
    """
    volume = _zoom(game, fleet, rough_volumes(game, fleet), WINDOW_CELLS_KEPT * FIRST_LEVELS[1])
    best, least_gain = volume, math.inf
    for _ in range(MAX_RESTARTS):
        score = fleet.accuracy * volume
        now = reward(game, score, rivals_of(score)) - _costs(game, fleet, volume[:, None])[:, 0]
        reply, reply_utility = best_replies(game, fleet, rivals_of(score))
        gain = reply_utility - now
        if gain.max() < least_gain:
            best, least_gain = volume, gain.max()
        if least_gain <= SETTLED * game.budget:
            break
        volume = _zoom(game, fleet, np.where(gain == gain.max(), reply, volume), RESTART_WINDOW)
    return best


def best_replies(game: Game, fleet: Fleet, rivals: Array) -> tuple[Array, Array]:
    """Each UAV's best volume against its rivals' total score, and its utility there.

    U can have several peaks, so each zoom follows the few levels near which it could be highest.
    """

    def reply(block: Block) -> Array:
        links = links_at(game, block, fleet.uav_xy[block.uavs, None])
        top = top_volume(game, links)
        accuracy, against = fleet.accuracy[block.uavs, None], rivals[block.uavs, None]
        rows = np.arange(len(top))[:, None]

        def values_at(levels: Array) -> Array:
            return utility(game, links, top * levels.clip(0, 1) ** 2, accuracy, against)

        levels = np.broadcast_to(REPLY_LEVELS, (len(top), len(REPLY_LEVELS)))
        values, run, spacing = values_at(levels), len(REPLY_LEVELS), REPLY_LEVELS[1]
        for _ in range(REPLY_ZOOMS):
            hope = np.where(abs(levels - 0.5) <= 0.5, values + _bulge(values, run), -np.inf)
            hope[rows[:, 0], np.where(hope > -np.inf, values, hope).argmax(axis=1)] = np.inf
            kept = levels[rows, np.argsort(-hope, axis=1, kind="stable")[:, :REPLY_BEAM]]
            levels = (kept[..., None] + spacing * REPLY_SPLIT).reshape(len(top), -1)
            values, run, spacing = values_at(levels), len(REPLY_SPLIT), spacing / len(REPLY_SPLIT)
        best = values.argmax(axis=1)[:, None]
        return np.hstack([top * levels[rows, best].clip(0, 1) ** 2, values[rows, best]])

    volume, value = fleet.gather(reply).T
    return volume, value


def _bulge(values: Array, run: int) -> Array:
    """Half the larger step to a neighbour, within each run of evenly spaced levels."""
    runs = values.reshape(-1, run)
    steps = abs(runs[:, 1:] - runs[:, :-1]) / 2
    bulge = np.zeros_like(runs)
    bulge[:, 1:] = steps
    np.maximum(bulge[:, :-1], steps, out=bulge[:, :-1])
    return bulge.reshape(values.shape)


def _tops(game: Game, fleet: Fleet) -> Array:
    def top(block: Block) -> Array:
        return top_volume(game, links_at(game, block, fleet.uav_xy[block.uavs, None]))[:, 0]

    return fleet.gather(top)


def _costs(game: Game, fleet: Fleet, volumes: Array) -> Array:
    def costs(block: Block) -> Array:
        links = links_at(game, block, fleet.uav_xy[block.uavs, None])
        return cost(game, links, volumes[block.uavs])

    return fleet.gather(costs)


def _zoom(game: Game, fleet: Fleet, volume: Array, first_window: float) -> Array:
    """Solve again on a table around each volume, which narrows unless the answer is at its edge."""
    top = _tops(game, fleet)
    half = np.full(len(fleet), first_window)
    volumes, costs = np.empty((2, len(fleet), len(WINDOW)))
    stale = np.ones(len(fleet), bool)
    for _ in range(MAX_ZOOMS):
        level = np.sqrt(volume / top)[stale, None]
        low = np.maximum(level - half[stale, None], 0)
        high = np.minimum(level + half[stale, None], 1)
        volumes[stale] = top[stale, None] * (low * (1 - WINDOW) + high * WINDOW) ** 2
        costs[stale] = _costs(game, fleet.only(game, stale), volumes[stale])
        volume = _crossing(game, fleet.accuracy, volumes, costs)
        at_edge = (volume <= volumes[:, 0]) & (volume > 0)
        at_edge |= (volume >= volumes[:, -1]) & (volume < top)
        stale = at_edge | (half > FINEST_WINDOW)
        if not stale.any():
            break
        half[stale] *= np.where(at_edge, 4, 2 * WINDOW_CELLS_KEPT * WINDOW[1])[stale]
    return volume


def _crossing(game: Game, accuracy: Array, volumes: Array, costs: Array) -> Array:
    """The equilibrium for costs that are linear between the tabulated volumes.

    For a trial total score S, each UAV takes the y = mu X that maximises
    R (y/S - y^2/(2 S^2)) - K; at the equilibrium these add up to S.
    """
    low, high = volumes[:, :-1], volumes[:, 1:]
    slope = (costs[:, 1:] - costs[:, :-1]) / (high - low)
    offset = costs[:, :-1] - slope * low
    rows, mu = np.arange(len(volumes)), accuracy[:, None]

    def choices(log_total: float) -> Array:
        whole = math.exp(log_total) / (mu + TINY)
        margin = game.budget / whole - slope
        curvature = game.budget / whole**2
        volume = np.minimum(np.maximum(margin / curvature, low), high)
        value = volume * (margin - curvature / 2 * volume) - offset
        return volume[rows, value.argmax(axis=1)]

    def excess(log_total: float) -> float:
        return (accuracy * choices(log_total)).sum() / math.exp(log_total) - 1

    most = math.log((accuracy * high[:, -1]).sum()) + 1e-12
    least = math.log(max((accuracy * low[:, 0]).sum(), 1e-15 * math.exp(most))) - 1e-12
    if excess(least) <= 0:
        return choices(least)
    return choices(brentq(excess, least, most, xtol=1e-4 * min(most - least, 1)))  # type: ignore
