"""Users changing UAV. A move is scored at the present uploads, powers and prizes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from .model import TINY, UNSERVED, Array, Game, Terms, as_columns, rate_bps, snr_per_watt
from .outcome import score

# In a crowd a user weighs only the nearest UAVs that have room.
UAVS_WEIGHED = 8
LEAST_GAIN = 1e-9


@dataclass(frozen=True)
class Moves:
    """For each user who would gain by changing UAV: the best one, and the gain."""

    user: Array
    uav: Array
    gain: Array


def improving_moves(game: Game, terms: Terms) -> Moves:
    """Moves to a UAV in range with room, which leave the old cluster big enough.

    The user would get V x / (X + x) - l1 P x / r on a band of B / (k + 1), within the deadline.
    """
    params, sizes = game.params, terms.sizes
    can_leave = (terms.uav_of != UNSERVED) & (sizes[terms.uav_of] > params.min_cluster_users)
    users = np.flatnonzero(can_leave & (terms.upload_bits > 0))
    with_room = np.flatnonzero(sizes < params.max_cluster_users)
    _, nearest = KDTree(as_columns(terms.uav_xy[with_room])).query(
        as_columns(game.user_xy[users]), UAVS_WEIGHED, distance_upper_bound=params.coverage_radius_m
    )
    row, column = np.nonzero(np.asarray(nearest) < len(with_room))
    user, uav = users[row], with_room[np.asarray(nearest)[row, column]]

    now = score(game, terms)
    bits, power_w, size = terms.upload_bits[user], terms.power_w[user], sizes[uav] + 1
    snr = snr_per_watt(params, game.user_xy[user] - terms.uav_xy[uav], size) * power_w
    upload_s = bits / rate_bps(params, snr, size)
    pay = now.prize[uav] * bits / (now.volume_bits[uav] + bits + TINY)
    gain = pay - params.user_energy_price * power_w * upload_s - now.user_utility[user]
    allowed = (uav != terms.uav_of[user]) & (upload_s <= params.upload_deadline_s)
    improving = np.flatnonzero(allowed & (gain > LEAST_GAIN * pay))
    by_gain = improving[np.argsort(-gain[improving], kind="stable")]
    best = by_gain[np.unique(user[by_gain], return_index=True)[1]]
    return Moves(user[best], uav[best], gain[best])


def associate(game: Game, terms: Terms, may_move: Array) -> Array:
    """Each user's UAV after one round of the scenario's rule. A user moves at most once."""
    rule = game.params.steps.association
    if rule == "none":
        return terms.uav_of
    return (_best_first if rule == "best-move" else _in_turn)(game, terms, may_move)


def _best_first(game: Game, terms: Terms, may_move: Array) -> Array:
    """Apply the best moves, but only one that touches any cluster: the others' scores are stale."""
    moves, uav_of = improving_moves(game, terms), terms.uav_of.copy()
    touched = set()
    for move in np.argsort(-moves.gain, kind="stable"):
        user, uav = moves.user[move], moves.uav[move]
        if may_move[user] and touched.isdisjoint(pair := (uav, uav_of[user])):
            touched.update(pair)
            uav_of[user] = uav
    return uav_of


def _in_turn(game: Game, terms: Terms, may_move: Array) -> Array:
    """The paper's traversal: each user in order takes its best UAV, seeing the earlier moves."""
    turn = 0
    while True:
        moves = improving_moves(game, terms)
        waiting = np.flatnonzero((moves.user >= turn) & may_move[moves.user])
        if not len(waiting):
            return terms.uav_of
        user, uav_of = moves.user[waiting[0]], terms.uav_of.copy()
        uav_of[user] = moves.uav[waiting[0]]
        terms, turn = replace(terms, uav_of=uav_of), user + 1
