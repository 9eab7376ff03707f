"""A UAV's search for its best position, together with the volume that it would buy there.

Utility has ridges and several peaks, so a scan of the whole range picks starts for a pattern
search. It is thorough only where what depends on position is a real part of the budget.
"""

from dataclasses import dataclass

import numpy as np

from .fleet import Block, Fleet
from .leaders import cost, links_at, top_volume, utility
from .model import Array, Game, least_cpu_hz, reward, running_cost


@dataclass(frozen=True)
class Effort:
    rings: tuple[int, ...]
    """The points on each of the scan's rings, out to the edge of the range."""
    near_volumes: tuple[float, ...]
    """Multiples of the present volume, tried at each point."""
    top_volumes: tuple[float, ...]
    """Parts of the greatest volume, tried too."""
    volume_zooms: tuple[float, ...]
    starts: int
    steps: int
    shrink: float


QUICK = Effort((6, 10, 14), (0.85, 1, 1.15), (1,), (), starts=1, steps=6, shrink=0.55)
THOROUGH = Effort(
    (6, 12, 18, 28),
    (0.8, 0.88, 0.94, 1, 1.06, 1.13, 1.25),
    (0.04, 0.12, 0.22, 0.34, 0.47, 0.6, 0.74, 0.88, 1),
    (0.07, 0.014),
    starts=5,
    steps=14,
    shrink=0.75,
)
THOROUGH_STAKE = 0.01
LEAST_VOLUME = 1e-4
ZOOM = np.linspace(-1, 1, 9)

# The pattern stays or goes one of eight ways, each with three volumes. It turns as it shrinks.
PATTERN_MOVES = np.repeat(np.append(0, np.exp(2j * np.pi * np.arange(8) / 8)), 3)
PATTERN_VOLUMES = np.tile([0, -1, 1], 9)
PATTERN_TURN = np.exp(0.3j)
FIRST_MOVE = 0.2
FIRST_VOLUME_STEP = 0.04


def best_places(
    game: Game, fleet: Fleet, volume: Array, rivals: Array, most: Effort = THOROUGH
) -> tuple[Array, Array]:
    """The best position found for each UAV against its rivals' total score, and its utility."""

    def search(block: Block) -> Array:
        place, bits, accuracy, against = (
            values[block.uavs, None] for values in (fleet.uav_xy, volume, fleet.accuracy, rivals)
        )
        links = links_at(game, block, place)
        bits = np.minimum(bits, top_volume(game, links))
        training = running_cost(game, bits, least_cpu_hz(game, bits), 0 * bits)
        stake = cost(game, links, bits) - training
        if links.cap is not links.knee:
            # The deadline binds, so the position also decides how much can be bought.
            stake += reward(game, accuracy * bits, against)
        effort = most if stake.max() > THOROUGH_STAKE * game.budget else QUICK
        bits = np.where(bits > 0, bits, LEAST_VOLUME * top_volume(game, links))
        return _search(game, block, place, bits, accuracy, against, effort)

    place, value = fleet.gather(search).T
    return place, np.real(value)


def _search(
    game: Game,
    block: Block,
    place: Array,
    bits: Array,
    accuracy: Array,
    rivals: Array,
    effort: Effort,
) -> Array:
    """Rows of the best position and its utility."""
    radius_m, count = game.params.coverage_radius_m, len(place)
    rows = np.arange(count)[:, None]

    def best_of_runs(places: Array, volumes: Array, run: int) -> tuple[Array, Array, Array]:
        links = links_at(game, block, places)
        volumes = np.minimum(volumes, top_volume(game, links))
        values = utility(game, links, volumes, accuracy, rivals)
        best = values.reshape(count, -1, run).argmax(axis=2) + np.arange(0, values.shape[1], run)
        return places[rows, best], volumes[rows, best], values[rows, best]

    turns = np.concatenate([(np.arange(n) + i / 2) / n for i, n in enumerate(effort.rings)])
    reach = np.repeat(np.arange(1, len(effort.rings) + 1) / len(effort.rings), effort.rings)
    far = block.centre + 2 * radius_m * np.exp(2j * np.pi * turns)
    edge = block.into_range(far, radius_m) - block.centre
    places = np.hstack([place, block.centre, block.centre + edge * reach])
    tops = top_volume(game, links_at(game, block, places))[..., None]
    near = bits[..., None] * effort.near_volumes + 0 * tops
    volumes = np.concatenate([near, tops * effort.top_volumes], axis=2)
    run = volumes.shape[2]
    place, bits, value = best_of_runs(places.repeat(run, axis=1), volumes.reshape(count, -1), run)
    # A peak in volume can be a sharp kink, which the scan's few volumes would miss.
    for width in effort.volume_zooms:
        volumes = (bits[..., None] * (1 + width * ZOOM)).reshape(count, -1)
        place, bits, value = best_of_runs(place.repeat(len(ZOOM), axis=1), volumes, len(ZOOM))

    starts = np.argsort(-value, axis=1, kind="stable")[:, : effort.starts]
    place, bits = place[rows, starts], bits[rows, starts]
    move, step = FIRST_MOVE * abs(edge).max(axis=1)[:, None, None], FIRST_VOLUME_STEP
    for _ in range(effort.steps):
        places = (place[..., None] + move * PATTERN_MOVES).reshape(count, -1)
        volumes = (bits[..., None] * (1 + step * PATTERN_VOLUMES)).reshape(count, -1)
        places = block.into_range(places, radius_m)
        place, bits, value = best_of_runs(places, volumes, len(PATTERN_MOVES))
        move, step = move * effort.shrink * PATTERN_TURN, step * effort.shrink
    best = value.argmax(axis=1)[:, None]
    return np.hstack([place[rows, best], value[rows, best]])
