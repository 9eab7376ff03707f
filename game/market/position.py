"""Where a UAV hovers: the search for its best utility, and the rule of the shortest upload."""

import numpy as np

from .fleet import Block, Fleet
from .leaders import links_at, top_volume, utility
from .model import LN2, TINY, Array, Game, snr_per_watt, squared


def _ring(count: int, turn: float = 0.0) -> Array:
    return np.exp(2j * np.pi * (np.arange(count) + turn) / count)


# The first scan: the centre and three rings, as parts of the way to the edge of the range.
SCAN_DIRECTIONS = np.concatenate([_ring(1), _ring(6), _ring(10, 0.5), _ring(14)])
SCAN_REACH = np.repeat([0, 0.33, 0.67, 1], [1, 6, 10, 14])
SCAN_VOLUMES = np.array([0.85, 1, 1.15, np.inf])
LEAST_SCAN_VOLUME = 1e-4

# Then a pattern that shrinks and turns, so that it does not stall on a ridge.
PATTERN_MOVES = np.repeat(np.append(0, _ring(8)), 3)
PATTERN_VOLUMES = np.tile([0, -1, 1], 9)
PATTERN_STEPS = 6
PATTERN_SHRINK = 0.55
PATTERN_TURN = np.exp(0.3j)
FIRST_MOVE = 0.2
FIRST_VOLUME_STEP = 0.06

MINIMAX_BISECTIONS = 50


def best_places(game: Game, fleet: Fleet, volume: Array, rivals: Array) -> tuple[Array, Array]:
    """Search position and volume together for each UAV's best utility against its rivals.

    Returns the positions and the utilities. The search is not convex and proves nothing.
    """
    radius_m = game.params.coverage_radius_m

    def search(block: Block) -> Array:
        accuracy, against = fleet.accuracy[block.uavs, None], rivals[block.uavs, None]
        rows = np.arange(len(block.uavs))[:, None]

        def best_of(places: Array, volumes: Array) -> tuple[Array, Array, Array]:
            links = links_at(game, block, places)
            volumes = np.minimum(volumes, top_volume(game, links))
            values = utility(game, links, volumes, accuracy, against)
            best = values.argmax(axis=1)[:, None]
            return places[rows, best], volumes[rows, best], values[rows, best]

        edge = block.into_range(block.centre + 2 * radius_m * SCAN_DIRECTIONS, radius_m)
        edge -= block.centre
        places = np.hstack([fleet.uav_xy[block.uavs, None], block.centre + edge * SCAN_REACH])
        bits = volume[block.uavs, None]
        bits = np.where(bits > 0, bits, LEAST_SCAN_VOLUME * block.data_bits.sum(axis=0))
        place, bits, value = best_of(
            np.repeat(places, len(SCAN_VOLUMES), axis=1),
            bits * np.tile(SCAN_VOLUMES, places.shape[1]),
        )
        move, step = FIRST_MOVE * abs(edge).max(axis=1, keepdims=True), FIRST_VOLUME_STEP
        for _ in range(PATTERN_STEPS):
            places = block.into_range(place + move * PATTERN_MOVES, radius_m)
            place, bits, value = best_of(places, bits * (1 + step * PATTERN_VOLUMES))
            move, step = move * PATTERN_SHRINK * PATTERN_TURN, step * PATTERN_SHRINK
        return np.hstack([place, value])

    place, value = fleet.gather(search).T
    return place, value.real


def minimax_places(game: Game, fleet: Fleet, upload_bits: Array, power_w: Array) -> Array:
    """The positions that minimise each cluster's longest upload, for fixed uploads and powers.

    An upload ends within a time nu only in a disc around its user, whose squared radius is
    (g0 P / (2^(x/(b nu)) - 1))^(2/alpha) H^2 - H^2, with g0 the gain from overhead. Bisect on nu.
    """
    params = game.params

    def minimax(block: Block) -> Array:
        users, size = block.user_xy[..., 0] - block.centre[:, 0], block.size[:, 0]
        nats_per_hz = upload_bits[block.users] * LN2 * size / params.bandwidth_hz
        power = power_w[block.users]
        overhead = snr_per_watt(params, 0 * users, size) * power
        low = (nats_per_hz / np.log1p(overhead)).max(axis=0)
        high = (nats_per_hz / np.log1p(snr_per_watt(params, users, size) * power)).max(axis=0)
        best = np.zeros(len(size), complex)
        for _ in range(MINIMAX_BISECTIONS):
            time_s = (low + high) / 2 + TINY
            spare = overhead / (np.expm1(nats_per_hz / time_s) + TINY)
            radii = params.altitude_m**2 * (spare ** (2 / params.path_loss_exponent) - 1)
            point, found = _common_point(users, radii.clip(0, params.coverage_radius_m**2))
            best = np.where(found & (high > 0), point, best)
            low, high = np.where(found, low, time_s), np.where(found, time_s * (high > 0), high)
        return block.into_range(block.centre + best[:, None], params.coverage_radius_m)[:, 0]

    return fleet.gather(minimax)


def _common_point(centres: Array, squared_radii: Array) -> tuple[Array, Array]:
    """A point in all discs, if there is one: then a centre or a crossing of two circles is."""
    apart = centres[None] - centres[:, None]
    span = squared(apart) + TINY
    along = np.clip((1 + (squared_radii[:, None] - squared_radii[None]) / span) / 2, -1e9, 1e9)
    across = np.sqrt(np.maximum(squared_radii[:, None] / span - along**2, 0))
    points = (centres[:, None] + apart * (along + 1j * across)).reshape(-1, centres.shape[1])
    outside = (squared(points[:, None] - centres) - squared_radii).max(axis=1)
    columns = np.arange(centres.shape[1])
    best = outside.argmin(axis=0)
    return points[best, columns], outside[best, columns] <= 1e-12 * squared_radii.max(axis=0)
