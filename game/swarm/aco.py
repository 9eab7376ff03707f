"""Ant colony optimisation of one phase."""

import numpy as np

from .costs import Allocation
from .phase import Phase
from .search import Landscape

EVAPORATION = 0.9
LOCAL_SEARCH_BELOW = 0.2


def solve_aco(phase: Phase, rng: np.random.Generator, ants: int, steps: int) -> Allocation | None:
    """The best feasible allocation that the colony visits, if any."""
    landscape = Landscape(phase)
    n = len(phase)
    points = np.repeat(rng.random((ants, 3)), [1, n, n], axis=1)
    pheromone = 1 / landscape.cost(points, 1)
    for step in range(1, steps + 1):
        local = 1 - pheromone / pheromone.max() < LOCAL_SEARCH_BELOW
        guide = points[rng.choice(np.argsort(-pheromone)[: ants // 5 + 1], ants)]
        a, b = points[rng.integers(ants, size=(2, ants))]
        reach = rng.uniform(0.3, 1, (ants, 1))
        moved = np.where(local[:, None], points + reach * (guide - points), guide) + reach * (a - b)
        moved = np.clip(moved, 0, 1)
        old, new = np.split(landscape.cost(np.concatenate([points, moved]), step), 2)
        points = np.where((new < old)[:, None], moved, points)
        pheromone = (1 - EVAPORATION) * pheromone + 1 / np.minimum(old, new)
    return landscape.best
