"""Time the exact scheduler, and measure how near the searches come to it.

Run from the checkout: python benchmarks/schedule.py
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from uavchain.game.swarm.aco import solve_aco
from uavchain.game.swarm.costs import Allocation, evaluate
from uavchain.game.swarm.exact import solve_exact
from uavchain.game.swarm.params import SwarmParams
from uavchain.game.swarm.phase import Phase
from uavchain.game.swarm.search import solve_pso

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.swarm import flying_fleet, phases, uneven, varied_gains

SEEDS = range(1000, 1020)
SWARMS: dict[str, Callable[[int, int], Phase]] = {
    "varied gains": varied_gains,
    "uneven work": lambda n, seed: uneven(n, seed, tight=False),
    "tight energy": lambda n, seed: uneven(n, seed, tight=True),
    "market's fleet": lambda n, seed: phases(flying_fleet(n + 1, seed), leader=0)[0],
}


def duration_s(phase: Phase, allocation: Allocation | None) -> float:
    if allocation is None:
        return np.inf
    costs = evaluate(phase, allocation)
    assert costs.within_limits.all()
    return costs.duration_s


def time_exact() -> None:
    print("| Swarm | Followers | Median ms | Slowest ms |\n|---|--:|--:|--:|")
    for name, swarm in SWARMS.items():
        for followers in (9, 50, 500):
            times_ms = []
            for seed in SEEDS:
                phase = swarm(followers, seed)
                start = time.perf_counter()
                allocation = solve_exact(phase)
                times_ms.append(1e3 * (time.perf_counter() - start))
                assert np.isfinite(duration_s(phase, allocation))
            print(f"| {name} | {followers} | {np.median(times_ms):.1f} | {max(times_ms):.1f} |")


def measure_searches() -> None:
    params = SwarmParams()
    print("\n| Swarm | Followers | Search | Feasible | Median gap | Worst gap | Mean ms |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name, swarm in SWARMS.items():
        for followers in (9, 50):
            for search, solve in (("aco", solve_aco), ("pso", solve_pso)):
                gaps, spent_s = [], 0.0
                for seed in SEEDS:
                    phase, rng = swarm(followers, seed), np.random.default_rng(seed)
                    start = time.perf_counter()
                    found = solve(phase, rng, params.search_agents, params.search_steps)
                    spent_s += time.perf_counter() - start
                    best_s = duration_s(phase, solve_exact(phase))
                    gaps.append(duration_s(phase, found) / best_s - 1)
                feasible = [gap for gap in gaps if np.isfinite(gap)] or [np.nan]
                print(
                    f"| {name} | {followers} | {search} | {np.isfinite(gaps).sum()}/{len(gaps)} "
                    f"| {np.median(feasible):z.3%} | {max(feasible):z.3%} "
                    f"| {1e3 * spent_s / len(gaps):.0f} |"
                )


if __name__ == "__main__":
    time_exact()
    measure_searches()
