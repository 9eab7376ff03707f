"""Every scheduler behind one call, by the name that `swarm.solver` gives it."""

import numpy as np

from .aco import solve_aco
from .baselines import FIXED_FOLLOWER, FIXED_LEADER, solve_fdma, solve_fixed, solve_noma, solve_tdma
from .costs import Allocation
from .exact import solve_exact
from .params import SwarmParams
from .phase import Phase
from .search import solve_pso


def solve_followers(
    phase: Phase, params: SwarmParams, rng: np.random.Generator
) -> Allocation | None:
    """The uploaders' allocation, or None if the scheduler finds none."""
    match params.solver:
        case "exact":
            return solve_exact(phase)
        case "aco":
            return solve_aco(phase, rng, params.search_agents, params.search_steps)
        case "pso":
            return solve_pso(phase, rng, params.search_agents, params.search_steps)
        case "noma":
            return solve_noma(phase)
        case "fdma" | "fdma-equal":
            return solve_fdma(phase, equal=params.solver == "fdma-equal")
        case "tdma":
            return solve_tdma(phase)
        case "fixed":
            return solve_fixed(phase, FIXED_FOLLOWER)


def solve_leader(phase: Phase, params: SwarmParams, rng: np.random.Generator) -> Allocation | None:
    """The leader's allocation. Alone on its band, it has nothing to share."""
    if params.solver == "fixed":
        return solve_fixed(phase, FIXED_LEADER)
    if params.solver in ("aco", "pso"):
        return solve_followers(phase, params, rng)
    return solve_exact(phase)
