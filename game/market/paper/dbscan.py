"""The paper's clustering: DBSCAN, with a radius that shrinks until every cluster fits a UAV."""

import numpy as np
from sklearn.cluster import DBSCAN

from ..grouping import Cluster, Grouping
from ..model import UNSERVED, Array, as_columns
from ..params import MarketParams

# The paper's 70 m, 65 m, ... 5 m, as parts of its coverage radius of 50 m.
RADII = np.arange(70, 0, -5) / 50


def dbscan(params: MarketParams, user_xy: Array) -> Array:
    """Each user's cluster, or UNSERVED. A cluster that no radius makes fit is left out."""
    grouping = Grouping(params, user_xy)
    fitting: list[Array] = []
    for radius_m in RADII * params.coverage_radius_m:
        search = DBSCAN(eps=radius_m, min_samples=params.min_cluster_users, algorithm="kd_tree")
        labels = search.fit_predict(as_columns(user_xy))
        clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        fitting = [users for users in clusters if _fits(grouping, users.tolist())]
        if len(fitting) == len(clusters):
            break
    # A cluster can lose its border users to an earlier one.
    large = [users for users in fitting if len(users) >= params.min_cluster_users]
    uav_of = np.full(len(user_xy), UNSERVED)
    for uav, users in enumerate(sorted(large, key=len, reverse=True)[: params.max_uavs]):
        uav_of[users] = uav
    return uav_of


def _fits(grouping: Grouping, users: list[int]) -> bool:
    if len(users) > grouping.most:
        return False
    cluster: Cluster | None = Cluster((users[0],), grouping.xy[users[0]])
    for user in users[1:]:
        cluster = cluster and grouping.widened(cluster, user)
    return cluster is not None
