"""Grouping users under UAVs: as many users as possible, then few UAVs.

Crowds are cut into full clusters. The rest grow greedily, loneliest user first. Each user still
unserved then starts a bounded search that takes neighbours from other clusters and rehouses
whoever that displaces. Last, every cluster whose users all fit elsewhere is dissolved.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from .grouping import Cluster, Grouping
from .model import UNSERVED, Array
from .params import MarketParams

SEARCH_DEPTH = 4
SEARCH_TRIES = 60


@dataclass
class Allowance:
    """The new clusters that a search may still try, and how many it may end with in all."""

    tries: int
    clusters: float


def cover(params: MarketParams, user_xy: Array) -> Array:
    """Each user's cluster, numbered from 0, or UNSERVED."""
    crowds, rest = _cut_crowds(params, user_xy)
    room = math.inf if params.max_uavs is None else params.max_uavs - len(crowds)
    clusters = crowds[: params.max_uavs]
    if room > 0:
        clusters += [rest[list(cluster.users)] for cluster in _group(params, user_xy[rest], room)]
    if len(clusters) == 1 and len(clusters[0]) >= 2 * params.min_cluster_users:
        # One UAV has no rival, so there would be no game.
        clusters = np.array_split(clusters[0][np.argsort(user_xy[clusters[0]], kind="stable")], 2)
    uav_of = np.full(len(user_xy), UNSERVED)
    for uav, users in enumerate(sorted(clusters, key=min)):
        uav_of[users] = uav
    return uav_of


def _group(params: MarketParams, user_xy: Array, room: float) -> list[Cluster]:
    grouping = Grouping(params, user_xy)
    for user in grouping.loneliest_first:
        if grouping.is_free(user) and (cluster := grouping.grow(user)):
            grouping.add(cluster)
    _house_everyone(grouping, math.inf)
    _dissolve_spare(grouping)
    if grouping.count <= room:
        return grouping.clusters()

    # Too many for the fleet. Keep the largest or start again, whichever serves more.
    for cluster in sorted(grouping.clusters(), key=lambda c: len(c.users))[: -int(room)]:
        grouping.remove(cluster)
    options = (grouping, _largest_first(Grouping(params, user_xy), room))
    for option in options:
        _house_everyone(option, room)
    return min(options, key=lambda option: option.cluster_of.count(None)).clusters()


def _cut_crowds(params: MarketParams, user_xy: Array) -> tuple[list[Array], Array]:
    """Take full clusters from each crowded square that fits under one UAV; return the rest too.

    A square keeps at least one cluster's worth, so that its lonely neighbours find partners.
    """
    full, side_m = params.max_cluster_users, 1.41 * params.coverage_radius_m
    squares = np.floor(np.real(user_xy) / side_m) + 1j * np.floor(np.imag(user_xy) / side_m)
    _, square_of, counts = np.unique(squares, return_inverse=True, return_counts=True)
    by_square, ends = np.argsort(square_of, kind="stable"), np.cumsum(counts)
    crowds: list[Array] = []
    left = np.ones(len(user_xy), bool)
    for square in np.flatnonzero(counts >= 2 * full):
        users = by_square[ends[square] - counts[square] : ends[square]]
        # Compact tiles: strips from west to east, each from south to north.
        strip_users = full * math.isqrt(len(users) // full)
        users = users[np.argsort(np.real(user_xy[users]), kind="stable")]
        users = users[np.lexsort((np.imag(user_xy[users]), np.arange(len(users)) // strip_users))]
        taken = users[: (len(users) // full - 1) * full]
        left[taken] = False
        crowds.extend(taken.reshape(-1, full))
    return crowds, np.flatnonzero(left)


def _house_everyone(grouping: Grouping, room: float) -> None:
    for user in grouping.loneliest_first:
        if grouping.is_free(user):
            grouping.commit()
            depth = SEARCH_DEPTH if grouping.count < room else 0
            _house(grouping, (user,), frozenset(), 0, depth, Allowance(SEARCH_TRIES, room))


def _house(
    grouping: Grouping,
    waiting: tuple[int, ...],
    fixed: frozenset[int],
    spare: int,
    depth: int,
    allowance: Allowance,
) -> bool:
    """Serve the waiting users, all but `spare` of them, or change nothing.

    `fixed` users were placed by this search and stay put.
    """
    waiting = tuple(user for user in waiting if grouping.is_free(user))
    if len(waiting) <= spare:
        if grouping.count > allowance.clusters:
            return False
        for user in waiting:
            grouping.join(user)
        return True
    user, mark = waiting[0], grouping.mark()
    if grouping.join(user):
        if _house(grouping, waiting[1:], fixed | {user}, spare, depth, allowance):
            return True
        grouping.undo(mark)
    options = grouping.smallest_clusters(user) if depth else []
    options = [cluster for cluster in options if fixed.isdisjoint(cluster.users)]
    for cluster in sorted(options, key=grouping.displaced_by):
        if allowance.tries <= 0:
            break
        allowance.tries -= 1
        won = sum(grouping.is_free(other) and other not in waiting for other in cluster.users)
        rest = grouping.take(cluster) + waiting[1:]
        if _house(grouping, rest, fixed.union(cluster.users), spare + won, depth - 1, allowance):
            return True
        grouping.undo(mark)
    return spare > 0 and _house(grouping, waiting[1:], fixed, spare - 1, depth, allowance)


def _dissolve_spare(grouping: Grouping) -> None:
    for cluster in sorted(grouping.clusters(), key=lambda cluster: len(cluster.users)):
        unchanged = grouping.cluster_of[cluster.users[0]] is cluster
        if grouping.count > 2 and unchanged and len(cluster.users) < grouping.most:
            grouping.commit()
            grouping.remove(cluster)
            if not all(grouping.join(user) for user in cluster.users):
                grouping.undo(0)


def _largest_first(grouping: Grouping, room: float) -> Grouping:
    """Again and again, add the largest cluster that grows from any free user."""
    queue = [(-grouping.most, user) for user in grouping.loneliest_first]
    heapq.heapify(queue)
    while queue and grouping.count < room:
        bound, user = heapq.heappop(queue)
        if grouping.is_free(user) and (cluster := grouping.grow(user)):
            if len(cluster.users) < -bound:
                heapq.heappush(queue, (-len(cluster.users), user))
            else:
                grouping.add(cluster)
    return grouping
