"""Why a user has no UAV, and what holds a UAV's purchase down."""

import numpy as np
from scipy.spatial import KDTree

from .grouping import Grouping
from .model import UNSERVED, Game, Terms, as_columns, running_cost
from .outcome import Outcome, user_links

AT_LIMIT = 1 - 1e-6
# A price is named as the limit when a UAV buys less than this part of what it could.
PRICED_OUT = 0.5


def unserved_reasons(game: Game, terms: Terms) -> dict[int, str]:
    """The reason for each user that has no UAV."""
    params = game.params
    unserved = terms.uav_of == UNSERVED
    reasons = dict.fromkeys(np.flatnonzero(game.data_bits == 0).tolist(), "it holds no samples")
    holders = np.flatnonzero(game.data_bits)
    if not unserved[holders].any():
        return reasons
    if params.mechanism is not None:
        excluded = "the mechanism left it out"
    elif len(terms.uav_xy) == params.max_uavs:
        excluded = "market.max_uavs leaves no UAV for it"
    elif params.steps.clustering == "dbscan":
        excluded = "DBSCAN put it in no cluster that fits under a UAV"
    else:
        excluded = "the users near it are needed to fill other UAVs"
    lonely = (
        f"too few users near it: a UAV needs {params.min_cluster_users} within "
        f"{params.coverage_radius_m:g} m"
    )
    grouping = Grouping(params, game.user_xy[holders])
    distance_m, nearest = KDTree(as_columns(terms.uav_xy)).query(as_columns(game.user_xy))
    is_full = terms.sizes[nearest] == params.max_cluster_users
    shut_out = is_full & (distance_m <= params.coverage_radius_m)
    for index in np.flatnonzero(unserved[holders]).tolist():
        user = int(holders[index])
        if not grouping.can_cluster(index):
            reasons[user] = lonely
        else:
            reasons[user] = (
                f"the nearest UAV is full, and {excluded}" if shut_out[user] else excluded
            )
    return reasons


def purchase_limits(game: Game, terms: Terms, outcome: Outcome) -> list[str | None]:
    """For each UAV, the key of the deadline or price that keeps it from buying more."""
    volume = outcome.volume_bits
    held, sendable = terms.per_uav(game.data_bits), terms.per_uav(user_links(game, terms).cap)
    training = running_cost(game, volume, terms.cpu_hz, 0 * volume)
    hovering = outcome.reward - outcome.prize - training - outcome.uav_utility
    prices = np.array(["user_energy_price", "training_energy_price", "hover_energy_price"])
    dearest = prices[np.argmax([outcome.prize, training, hovering], axis=0)]
    params = game.params
    chosen_freely = params.baseline == "none" and params.mechanism is None
    keys = np.select(
        [
            volume >= AT_LIMIT * held,
            volume >= AT_LIMIT * game.trainable_bits,
            volume >= AT_LIMIT * sendable,
            (volume < PRICED_OUT * held) & chosen_freely,
        ],
        ["", "training_deadline_s", "upload_deadline_s", dearest],
        "",
    )
    return [f"market.{key}" if key else None for key in keys.tolist()]
