"""Clusters under construction, with the edits that the cover's search makes and undoes."""

import cmath
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .model import Array, as_columns
from .params import MarketParams

# A user looks at this many times a full cluster of neighbours.
NEIGHBOURHOOD = 3
SMALLEST_CLUSTERS_KEPT = 24
MAX_PARTIAL_CLUSTERS = 400
# Lets users exactly two radii apart share a UAV despite rounding.
RANGE_ROUNDING = 1 + 1e-12


class Cluster(NamedTuple):
    users: tuple[int, ...]
    hover: complex
    """Some point in range of them all."""


class Grouping:
    """The cluster of each user, and a journal of changes since the last commit."""

    def __init__(self, params: MarketParams, user_xy: Array) -> None:
        self.radius_m = params.coverage_radius_m * RANGE_ROUNDING
        self.fewest, self.most = params.min_cluster_users, params.max_cluster_users
        self.xy: list[complex] = user_xy.tolist()
        self.cluster_of: list[Cluster | None] = [None] * len(user_xy)
        self.count = 0
        points = as_columns(user_xy)
        _, nearest = KDTree(points).query(
            points, NEIGHBOURHOOD * self.most, distance_upper_bound=2 * self.radius_m
        )
        self._nearest = np.asarray(nearest)
        counts = (self._nearest < len(user_xy)).sum(axis=1)
        self._counts: list[int] = counts.tolist()
        order = np.lexsort((np.imag(user_xy), np.real(user_xy), counts))
        self.loneliest_first: list[int] = order[counts[order] >= self.fewest].tolist()
        self._smallest: dict[int, list[Cluster]] = {}
        self._journal: list[tuple[int, Cluster | None]] = []

    def neighbours(self, user: int) -> list[int]:
        """Users near enough to share a UAV with this one, nearest first."""
        nearest = self._nearest[user, : self._counts[user]].tolist()
        return [other for other in nearest if other != user]

    def is_free(self, user: int) -> bool:
        return self.cluster_of[user] is None

    def clusters(self) -> list[Cluster]:
        return [c for user, c in enumerate(self.cluster_of) if c and c.users[0] == user]

    def widened(self, cluster: Cluster, user: int) -> Cluster | None:
        """The cluster with one more user, if a UAV can be in range of them all.

        If the old point is too far, a new one lies on the circle around the new user. A member at
        distance d allows an arc of it, acos(d / 2 rho) to each side of the member's bearing.
        """
        here, radius_m = self.xy[user], self.radius_m
        ahead = cluster.hover - here
        if abs(ahead) <= radius_m:
            return Cluster((*cluster.users, user), cluster.hover)
        low, high = -math.pi, math.pi
        first = None
        for member in cluster.users:
            offset = self.xy[member] - here
            if not offset:
                continue
            reach = abs(offset) / (2 * radius_m)
            if reach > 1:
                return None
            first = first or offset
            bearing, half = cmath.phase(offset / first), math.acos(reach)
            low, high = max(low, bearing - half), min(high, bearing + half)
            if low > high:
                return None
        hover = here + cmath.rect(radius_m, cmath.phase(first or ahead) + (low + high) / 2)
        return Cluster((*cluster.users, user), hover)

    def grow(self, user: int) -> Cluster | None:
        """A cluster of this user and the nearest free users that fit, if they are enough."""
        cluster = Cluster((user,), self.xy[user])
        for other in self.neighbours(user):
            if self.cluster_of[other] is None:
                cluster = self.widened(cluster, other) or cluster
                if len(cluster.users) == self.most:
                    break
        return cluster if len(cluster.users) >= self.fewest else None

    def smallest_clusters(self, user: int) -> list[Cluster]:
        """Clusters of the least size that hold this user, whoever serves their users now."""
        if user not in self._smallest:
            self._smallest[user] = list(islice(self._find_smallest(user), SMALLEST_CLUSTERS_KEPT))
        return self._smallest[user]

    def can_cluster(self, user: int) -> bool:
        return any(self._find_smallest(user))

    def _find_smallest(self, user: int) -> Iterator[Cluster]:
        found = self._extensions(Cluster((user,), self.xy[user]), self.neighbours(user))
        return (c for c in islice(found, MAX_PARTIAL_CLUSTERS) if len(c.users) == self.fewest)

    def _extensions(self, cluster: Cluster, others: list[int]) -> Iterator[Cluster]:
        yield cluster
        if len(cluster.users) < self.fewest:
            for index, other in enumerate(others):
                if wider := self.widened(cluster, other):
                    yield from self._extensions(wider, others[:index])

    def displaced_by(self, cluster: Cluster) -> int:
        """How many users `take` would leave unserved, less those it would newly serve."""
        donors = [self.cluster_of[user] for user in cluster.users]
        left = [len(donor.users) - donors.count(donor) for donor in set(donors) if donor]
        return sum(size for size in left if size < self.fewest) - donors.count(None)

    def take(self, cluster: Cluster) -> tuple[int, ...]:
        """Form a cluster from others' users. Returns the users of those left too small."""
        displaced: tuple[int, ...] = ()
        for user in cluster.users:
            if donor := self.cluster_of[user]:
                self.remove(donor)
                left = tuple(other for other in donor.users if other not in cluster.users)
                if len(left) >= self.fewest:
                    self.add(Cluster(left, donor.hover))
                else:
                    displaced += left
        self.add(cluster)
        return displaced

    def join(self, user: int) -> bool:
        """Add a free user to the nearest cluster that can take it."""
        tried: list[Cluster] = []
        for other in self.neighbours(user):
            cluster = self.cluster_of[other]
            if cluster and len(cluster.users) < self.most and cluster not in tried:
                if wider := self.widened(cluster, user):
                    self.add(wider)
                    return True
                tried.append(cluster)
        return False

    def add(self, cluster: Cluster) -> None:
        self._assign(cluster.users, cluster)

    def remove(self, cluster: Cluster) -> None:
        self._assign(cluster.users, None)

    def _assign(self, users: tuple[int, ...], cluster: Cluster | None) -> None:
        for user in users:
            self._journal.append((user, self.cluster_of[user]))
            self._set(user, cluster)

    def _set(self, user: int, cluster: Cluster | None) -> None:
        # A cluster is counted at its first user.
        for change, which in ((-1, self.cluster_of[user]), (1, cluster)):
            if which and which.users[0] == user:
                self.count += change
        self.cluster_of[user] = cluster

    def mark(self) -> int:
        return len(self._journal)

    def undo(self, mark: int) -> None:
        while len(self._journal) > mark:
            self._set(*self._journal.pop())

    def commit(self) -> None:
        self._journal.clear()
