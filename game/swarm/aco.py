"""Ant colony optimisation of one phase, with the EAFLM-ACO paper's pheromone and penalty.

Each ant stands on a candidate: an upload time for every UAV. At each step

    transfer = (max s - s) / max s        how far its pheromone s is behind the colony's best
    it searches locally if transfer < 0.2, and otherwise follows a strong trail
    it moves only if its cost F falls;    then s = (1 - rho) s + 1 / F

The paper leaves the two kinds of step open. Steps of a fixed size fail once a few UAVs interfere,
so here they take their scale from the colony and from the ant's own timeline.
"""

import numpy as np

from .costs import Allocation
from .phase import Array, Phase
from .search import Landscape, Scores

EVAPORATION = 0.9
LOCAL_SEARCH_BELOW = 0.2
STRONG_TRAILS = 0.2
"""The share of the colony, by pheromone, whose trails the others follow."""


def solve_aco(phase: Phase, rng: np.random.Generator, ants: int, steps: int) -> Allocation | None:
    """The best feasible allocation that the colony visits, if any."""
    landscape = Landscape(phase)
    deadline, shortfall = rng.random((2, ants, 1))
    upload_s = landscape.uploads_s(deadline, 1 - shortfall**3)
    scores = landscape.score(upload_s, 1)
    pheromone = 1 / scores.cost

    for step in range(1, steps + 1):
        local = 1 - pheromone / pheromone.max() < LOCAL_SEARCH_BELOW
        trails = _strong_trails(pheromone, rng)
        origin = np.where(local, np.arange(ants), trails)
        explored_s = _explore(upload_s[origin], upload_s[trails], upload_s, rng)
        evened_s = _even_out(upload_s[origin], scores.rows(origin), rng)
        tried_s = np.where(rng.random((ants, 1)) < 0.5, explored_s, evened_s)
        tried_s = np.clip(tried_s, landscape.shortest_s, landscape.longest_s)

        # The penalty grows with the step, so where an ant stands is scored again too.
        both_s = np.concatenate([upload_s, tried_s])
        both = landscape.score(both_s, step)
        kept = np.arange(ants) + ants * (both.cost[ants:] < both.cost[:ants])
        upload_s, scores = both_s[kept], both.rows(kept)
        pheromone = (1 - EVAPORATION) * pheromone + 1 / scores.cost
    return landscape.best


def _strong_trails(pheromone: Array, rng: np.random.Generator) -> np.ndarray:
    """An ant to follow for each ant, drawn from the strongest in proportion to their pheromone."""
    strongest = np.argsort(-pheromone, kind="stable")[: 1 + int(STRONG_TRAILS * len(pheromone))]
    weights = pheromone[strongest]
    return rng.choice(strongest, len(pheromone), p=weights / weights.sum())


def _explore(from_s: Array, trail_s: Array, colony_s: Array, rng: np.random.Generator) -> Array:
    """Head for a trail, and stray by as much as two ants of the colony differ (on a log scale)."""
    one_s, other_s = colony_s[rng.integers(len(colony_s), size=(2, len(from_s)))]
    reach = rng.uniform(0.3, 1, (len(from_s), 1))
    return from_s * (trail_s / from_s * one_s / other_s) ** reach


def _even_out(from_s: Array, scores: Scores, rng: np.random.Generator) -> Array:
    """Draw a finishing time near the ant's own, and go part of the way towards it.

    UAVs that would be late upload faster. Early ones slow down, as far as their energy allows,
    which lowers the interference for the rest.
    """
    shape = len(from_s), 1
    change = rng.normal(size=shape) * 10 ** rng.uniform(-4, -0.5, shape)
    target_s = scores.finish_s.max(axis=1, keepdims=True) * (1 + change)
    step_s = np.minimum(target_s - scores.finish_s, np.maximum(scores.affordable_s - from_s, 0))
    return np.maximum(from_s + 10 ** rng.uniform(-1, 0, shape) * step_s, from_s / 2)
