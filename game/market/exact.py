"""The exact solver: positions, association and the two contests, in turn until all are settled."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .association import associate
from .fleet import Fleet, make_fleet
from .gains import MOVING_TOLERANCE
from .leaders import equilibrium_volumes, rough_volumes
from .model import Array, Game, Terms, rivals_of
from .outcome import score
from .position import QUICK, THOROUGH, Effort, best_places
from .terms import terms_for_volumes

PlaceRule = Callable[[Game, Fleet, Array, Array], Array]
"""Positions for fixed uploads and powers."""

MAX_PLACINGS = 8
RULE_PLACINGS = 2
# UAVs move again while one would gain this part of the budget. In a large fleet that is lax, so
# they also move a second time for this part of the mean reward.
WORTH_MOVING = MOVING_TOLERANCE / 4
WORTH_A_SECOND_MOVE = 5e-3


def solve_exact(game: Game, fleet: Fleet, rule: PlaceRule | None, may_move: Array) -> Terms:
    """Place the UAVs, by their own search or by `rule`; let users move; solve the contests.

    If the UAVs never stop moving, return the terms that tempt them least.
    """
    best = terms_for_volumes(game, fleet, rough_volumes(game, fleet))
    everyone, least_gain = np.ones(len(fleet), bool), np.inf
    uav_xy, _ = _places(game, fleet, best, rule, everyone, QUICK)
    for placing in range(1, (RULE_PLACINGS if rule else MAX_PLACINGS) + 1):
        fleet, terms, may_move = _settle(game, fleet.at(uav_xy), rule, may_move)
        if rule and placing == RULE_PLACINGS:
            return terms
        uav_xy, utility = _places(game, fleet, terms, rule, everyone, THOROUGH)
        gain = (utility - score(game, terms).uav_utility).max() / game.budget
        if gain < least_gain:
            best, least_gain = terms, gain
        if gain <= WORTH_MOVING and (placing > 1 or gain * len(fleet) <= WORTH_A_SECOND_MOVE):
            break
    return best


def _settle(
    game: Game, fleet: Fleet, rule: PlaceRule | None, may_move: Array
) -> tuple[Fleet, Terms, Array]:
    """Let users change UAV, at rough terms and then at exact ones, until none will."""
    for volumes in (rough_volumes, equilibrium_volumes):
        terms = terms_for_volumes(game, fleet, volumes(game, fleet))
        while (moved := (uav_of := associate(game, terms, may_move)) != fleet.uav_of).any():
            may_move = may_move & ~moved
            touched = np.isin(np.arange(len(fleet)), [uav_of[moved], fleet.uav_of[moved]])
            fleet = make_fleet(game, uav_of, fleet.uav_xy, fleet.accuracy)
            uav_xy, _ = _places(game, fleet, replace(terms, uav_of=uav_of), rule, touched, QUICK)
            fleet = fleet.at(uav_xy)
            terms = terms_for_volumes(game, fleet, volumes(game, fleet))
    return fleet, terms, may_move


def _places(
    game: Game, fleet: Fleet, terms: Terms, rule: PlaceRule | None, chosen: Array, effort: Effort
) -> tuple[Array, Array]:
    """Every position once the chosen UAVs have moved, and the utility that their search expects."""
    part, uav_xy, utility = fleet.only(game, chosen), fleet.uav_xy.copy(), np.array(np.inf)
    if rule:
        uav_xy[chosen] = rule(game, part, terms.upload_bits, terms.power_w)
    else:
        volume = terms.volume_bits
        rivals = rivals_of(fleet.accuracy * volume)
        uav_xy[chosen], utility = best_places(game, part, volume[chosen], rivals[chosen], effort)
    return uav_xy, utility
