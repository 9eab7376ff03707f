"""Particle swarm optimisation, run on many independent problems at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def particle_swarm(
    cost: Callable[[Array, int], Array],
    lower: Array,
    upper: Array,
    rng: np.random.Generator,
    *,
    particles: int,
    steps: int,
    inertia: float,
    pull: float,
    max_speed: float = 1.0,
    start: Array | None = None,
    cost_changes: bool = False,
) -> tuple[Array, Array]:
    """Minimise `cost` over one box for each problem; return the best points and their costs.

        v = inertia v + pull r1 (own best - x) + pull r2 (swarm's best - x),   x = x + v

    `lower`, `upper` and `start` have shape (problems, dimensions). `cost(points, step)` maps
    (problems, particles, dimensions) to (problems, particles); steps count from 1. `start` places
    each problem's first particle, and `max_speed` is a share of the box's side. Say
    `cost_changes` if the cost depends on the step, and remembered points are scored afresh.
    """
    low, high = lower[:, None, :], upper[:, None, :]
    problems = np.arange(len(lower))
    points = rng.uniform(low, high, (len(lower), particles, lower.shape[1]))
    if start is not None:
        points[:, 0] = start
    speed_limit = max_speed * (high - low)
    velocity = np.zeros_like(points)
    own_best, own_cost = points, cost(points, 1)

    for step in range(1, steps + 1):
        if cost_changes:
            own_cost = cost(own_best, step)
        swarm_best = own_best[problems, own_cost.argmin(axis=1)][:, None, :]
        own_pull, swarm_pull = pull * rng.random((2, *points.shape))
        velocity = inertia * velocity + own_pull * (own_best - points)
        velocity = np.clip(velocity + swarm_pull * (swarm_best - points), -speed_limit, speed_limit)
        points = np.clip(points + velocity, low, high)
        costs = cost(points, step)
        improved = costs < own_cost
        own_best = np.where(improved[..., None], points, own_best)
        own_cost = np.where(improved, costs, own_cost)

    winners = own_cost.argmin(axis=1)
    return own_best[problems, winners], own_cost[problems, winners]
