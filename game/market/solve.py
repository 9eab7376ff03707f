"""From a game to its terms, by the steps that the scenario chooses."""

from dataclasses import replace
from functools import partial

import numpy as np

from ... import InputError
from .baselines import apply_baseline
from .cover import cover
from .exact import PlaceRule, solve_exact
from .fleet import Fleet, centred_fleet, centroids, fleet_of
from .mechanism import ROUNDING, Mechanism, run_mechanism
from .minimax import minimax_places
from .model import UNSERVED, Array, Game, NoGame, Terms
from .paper.joint import anneal_uploads, solve_jointly
from .paper.pso import pso_places

# Annealing and golden section go user by user, and DBSCAN's memory is quadratic in a crowd.
MAX_PAPER_USERS = 5_000


def solve(
    game: Game,
    seed: int,
    *,
    clusters: Array | None = None,
    accuracy: Array | None = None,
    mechanism: Mechanism | None = None,
) -> Terms:
    """Cluster the users, then let the solver or the mechanism set the terms.

    Given `clusters`, each user's UAV, nobody changes UAV. `accuracy` has one value a UAV.
    """
    steps = game.params.steps
    solver_rng, baseline_rng = np.random.default_rng([seed, 1]).spawn(2)
    _check_size(game)
    fleet = centred_fleet(game, _cluster(game) if clusters is None else clusters)
    if clusters is not None:
        _check_in_range(game, fleet)
    if accuracy is not None:
        fleet = _with_accuracy(fleet, accuracy)
    if mechanism is not None:
        return run_mechanism(game, fleet, mechanism, solver_rng)
    _check_rivals(game, fleet)

    rules: dict[str, PlaceRule] = {
        "minimax": minimax_places,
        "pso": partial(pso_places, rng=solver_rng),
    }
    rule, may_move = rules.get(steps.position), np.full(len(game.user_xy), clusters is None)
    if steps.share == "golden":
        terms = solve_jointly(game, fleet.at(centroids(game, fleet)), rule, may_move, solver_rng)
    else:
        terms = solve_exact(game, fleet, rule, may_move)
        if steps.uploads == "annealing":
            terms = anneal_uploads(game, fleet_of(game, terms), terms, solver_rng)
    return apply_baseline(game, terms, baseline_rng)


def _cluster(game: Game) -> Array:
    holders = np.flatnonzero(game.data_bits)
    uav_of = np.full(len(game.user_xy), UNSERVED)
    if len(holders) < game.params.min_cluster_users:
        return uav_of
    if game.params.steps.clustering == "dbscan":
        from .paper.dbscan import dbscan

        uav_of[holders] = dbscan(game.params, game.user_xy[holders])
    else:
        uav_of[holders] = cover(game.params, game.user_xy[holders])
    return uav_of


def _check_size(game: Game) -> None:
    slow = {"dbscan", "traversal", "annealing", "golden"} & set(vars(game.params.steps).values())
    if slow and len(game.user_xy) > MAX_PAPER_USERS:
        raise InputError(
            f"The paper's steps ({', '.join(sorted(slow))}) take at most {MAX_PAPER_USERS:,} "
            f"users, and there are {len(game.user_xy):,}. Use the exact solver's."
        )


def _check_rivals(game: Game, fleet: Fleet) -> None:
    params = game.params
    if len(fleet) < 2:
        also = ", or set market.clustering=cover" if params.steps.clustering == "dbscan" else ""
        raise NoGame(
            f"These {len(game.user_xy):,} users fill {'only one UAV' if fleet else 'no UAV'}, and "
            f"a game needs two, each with {params.min_cluster_users} users within "
            f"{params.coverage_radius_m:g} m. Add users, bring them closer, or raise "
            f"market.coverage_radius_m{also}."
        )
    if np.count_nonzero(fleet.accuracy) < 2:
        raise NoGame("Fewer than two UAVs have an accuracy above 0, and a game needs two.")


def _check_in_range(game: Game, fleet: Fleet) -> None:
    served = fleet.uav_of != UNSERVED
    distance_m = abs(game.user_xy[served] - fleet.uav_xy[fleet.uav_of[served]])
    too_far = distance_m > game.params.coverage_radius_m * ROUNDING
    if (too_far | (game.data_bits[served] == 0)).any():
        raise InputError("The kept clusters do not fit this scenario's users and coverage radius.")


def _with_accuracy(fleet: Fleet, accuracy: Array) -> Fleet:
    if accuracy.shape != (len(fleet),) or not ((accuracy >= 0) & (accuracy <= 1)).all():
        raise InputError(f"Give one accuracy from 0 to 1 for each of the {len(fleet)} UAVs.")
    return replace(fleet, accuracy=accuracy)
