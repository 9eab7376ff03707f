"""The exact solver: positions, association and the two contests, in turn until all are settled."""

from collections.abc import Callable

import numpy as np

from .association import associate
from .fleet import Fleet, make_fleet
from .leaders import equilibrium_volumes, rough_volumes
from .model import Array, Game, Terms, rivals_of
from .outcome import score
from .position import best_places
from .terms import terms_for_volumes

PlaceRule = Callable[[Game, Fleet, Array, Array], Array]
"""Positions for fixed uploads and powers."""

MAX_PLACINGS = 6
RULE_PLACINGS = 2
# UAVs search again while one has just gained this part of the budget by moving.
WORTH_MOVING = 5e-4


def solve_exact(game: Game, fleet: Fleet, rule: PlaceRule | None, may_move: Array) -> Terms:
    """Place the UAVs, by their own search or by `rule`; let users move; solve the contests."""
    terms = terms_for_volumes(game, fleet, rough_volumes(game, fleet))
    everyone = np.ones(len(fleet), bool)
    for placing in range(1, MAX_PLACINGS + 1):
        fleet, gain = _place(game, fleet, terms, rule, everyone)
        terms = terms_for_volumes(game, fleet, rough_volumes(game, fleet))
        while (moved := (uav_of := associate(game, terms, may_move)) != fleet.uav_of).any():
            may_move = may_move & ~moved
            touched = np.isin(np.arange(len(fleet)), [uav_of[moved], fleet.uav_of[moved]])
            fleet = make_fleet(game, uav_of, fleet.uav_xy, fleet.accuracy)
            terms = terms_for_volumes(game, fleet, rough_volumes(game, fleet))
            fleet, _ = _place(game, fleet, terms, rule, touched)
            terms = terms_for_volumes(game, fleet, rough_volumes(game, fleet))
            gain = np.inf if placing == 1 else gain
        if placing >= RULE_PLACINGS if rule else gain <= WORTH_MOVING * game.budget:
            break
    return terms_for_volumes(game, fleet, equilibrium_volumes(game, fleet))


def _place(
    game: Game, fleet: Fleet, terms: Terms, rule: PlaceRule | None, chosen: Array
) -> tuple[Fleet, float]:
    """Move the chosen UAVs. Also returns the most that one expects to gain by its search."""
    part, uav_xy, gain = fleet.only(game, chosen), fleet.uav_xy.copy(), 0.0
    if rule:
        uav_xy[chosen] = rule(game, part, terms.upload_bits, terms.power_w)
    else:
        now = score(game, terms)
        rivals = rivals_of(fleet.accuracy * now.volume_bits)
        uav_xy[chosen], value = best_places(game, part, now.volume_bits[chosen], rivals[chosen])
        gain = (value - now.uav_utility[chosen]).max()
    return fleet.at(uav_xy), gain
