"""The UAVs with their clusters, packed into arrays so that all are solved at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from .model import TINY, UNSERVED, Array, Game, Terms, squared

# Small enough that a block's working arrays stay in the processor's cache.
BLOCK_UAVS = 128


@dataclass(frozen=True)
class Block:
    """Clusters of similar size. The axes are (user, UAV, trial) or (UAV, trial).

    A short cluster is padded with copies of its first user that hold no data.
    """

    uavs: Array
    users: Array
    user_xy: Array
    data_bits: Array
    size: Array

    @cached_property
    def centre(self) -> Array:
        """The centre of each cluster's smallest enclosing circle, which two or three users fix."""
        origin = self.user_xy[0]
        points = (self.user_xy - origin)[..., 0]
        a, b, c = points[_triples(len(points))]
        b, c = b - a, c - a
        area = 4 * (b.conj() * c).imag
        flat = abs(area) < 1e-9
        through_three = 2j * (squared(c) * b - squared(b) * c) / np.where(flat, 1, area)
        centres = a + np.where(flat, b / 2, through_three)
        radii = squared(centres[:, None] - points).max(axis=1)
        return origin + np.take_along_axis(centres, radii.argmin(axis=0)[None], axis=0).T

    def into_range(self, uav_xy: Array, radius_m: float) -> Array:
        """Pull each point towards the centre until every user is within the radius.

        Along centre + t v, a user at offset e from the centre is in range up to
        t = (e.v + sqrt((e.v)^2 + |v|^2 (rho^2 - |e|^2))) / |v|^2.
        """
        v, e = uav_xy - self.centre, self.user_xy - self.centre
        along = np.real(e) * np.real(v) + np.imag(e) * np.imag(v)
        length = squared(v)
        slack = np.maximum(radius_m**2 - squared(e), 0)
        reach = (along + np.sqrt(along**2 + length * slack)).min(axis=0)
        return self.centre + v * np.minimum(reach / (length + TINY), 1)


@cache
def _triples(count: int) -> Array:
    """Index triples; a pair appears as a triple whose last two are the same."""
    pairs = [(a, b, b) for a, b in combinations(range(count), 2)]
    return np.array(pairs + list(combinations(range(count), 3))).T


@dataclass(frozen=True)
class Fleet:
    """Which UAV serves each user, and each UAV's position and accuracy."""

    uav_of: Array
    uav_xy: Array
    accuracy: Array
    blocks: tuple[Block, ...]

    def __len__(self) -> int:
        return len(self.uav_xy)

    def at(self, uav_xy: Array) -> "Fleet":
        return replace(self, uav_xy=uav_xy)

    def gather(self, solve: Callable[[Block], Array]) -> Array:
        """Solve each block, and return the rows in the order of the UAVs."""
        rows = np.concatenate([solve(block) for block in self.blocks])
        return rows[np.argsort(np.concatenate([block.uavs for block in self.blocks]))]

    def only(self, game: Game, chosen: Array) -> "Fleet":
        """The UAVs of a mask, numbered again from 0."""
        if chosen.all():
            return self
        number = np.append(np.where(chosen, np.cumsum(chosen) - 1, UNSERVED), UNSERVED)
        return make_fleet(game, number[self.uav_of], self.uav_xy[chosen], self.accuracy[chosen])


def make_fleet(game: Game, uav_of: Array, uav_xy: Array, accuracy: Array) -> Fleet:
    return Fleet(uav_of, uav_xy, accuracy, make_blocks(game, uav_of))


def fleet_of(game: Game, terms: Terms) -> Fleet:
    return make_fleet(game, terms.uav_of, terms.uav_xy, terms.accuracy)


def centred_fleet(game: Game, uav_of: Array) -> Fleet:
    """Put a UAV of accuracy 1 over the centre of each cluster."""
    count = uav_of.max() + 1
    fleet = make_fleet(game, uav_of, np.zeros(count, complex), np.ones(count))
    return fleet.at(fleet.gather(lambda block: block.centre[:, 0])) if count else fleet


def centroids(game: Game, fleet: Fleet) -> Array:
    """The mean of each cluster's users, pulled into range of them all."""

    def centroid(block: Block) -> Array:
        mean = (block.user_xy * (block.data_bits > 0)).sum(axis=0) / block.size
        return block.into_range(mean, game.params.coverage_radius_m)[:, 0]

    return fleet.gather(centroid)


def make_blocks(game: Game, uav_of: Array) -> tuple[Block, ...]:
    served = np.flatnonzero(uav_of != UNSERVED)
    by_uav = served[np.argsort(uav_of[served], kind="stable")]
    sizes = np.bincount(uav_of[served])
    first = np.cumsum(sizes) - sizes
    by_size = np.argsort(sizes, kind="stable")
    blocks = []
    for start in range(0, len(sizes), BLOCK_UAVS):
        uavs = by_size[start : start + BLOCK_UAVS]
        slot = np.arange(sizes[uavs].max())[:, None]
        real = slot < sizes[uavs]
        users = by_uav[first[uavs] + slot * real]
        data_bits = game.data_bits[users] * real
        size = sizes[uavs, None].astype(float)
        blocks.append(Block(uavs, users, game.user_xy[users, None], data_bits[..., None], size))
    return tuple(blocks)
