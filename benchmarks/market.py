"""The market's solvers: coverage, speed against the paper's method, and large fields.

    python benchmarks/market.py [coverage] [race] [scale]

Each time is a whole `solve_market` call, with the certificate and the result.
"""

import resource
import runpy
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from uavchain.fl.task.loading import load_scenario
from uavchain.fl.task.market import solve_market
from uavchain.fl.task.market_result import MarketResult
from uavchain.fl.task.positions import random_users
from uavchain.game.market.cover import cover
from uavchain.game.market.paper.dbscan import dbscan

# The integer programme that the tests use.
REFERENCE = Path(__file__).parents[1] / "tests/support/market_reference.py"
COVERAGE_LAYOUTS = (50, 500)
RACE_LAYOUTS = 30
# Users on a square kilometre: the paper's 30 in 400 x 400 m, a city centre, and two crowds.
DENSITIES = (187.5, 500, 5_000, 500_000)


def timed(preset: str, overrides: dict[str, Any]) -> tuple[float, MarketResult]:
    scenario = load_scenario(preset, overrides)
    start = time.perf_counter()
    market = solve_market(scenario)
    return time.perf_counter() - start, market


def coverage() -> None:
    most_users_served = runpy.run_path(str(REFERENCE))["most_users_served"]
    print("| Users | Layouts | Served by the cover | Optimum | DBSCAN |\n|---|---|---|---|---|")
    for count in (30, 50):
        scenario = load_scenario("market-paper", {"users.count": count})
        params, served = scenario.market, []
        for seed in range(max(COVERAGE_LAYOUTS)):
            xy = random_users(scenario.users, seed).xy_m
            ours, papers = (np.count_nonzero(rule(params, xy) >= 0) for rule in (cover, dbscan))
            served.append([ours, most_users_served(params, xy), papers])
        for first in COVERAGE_LAYOUTS:
            shares = " | ".join(f"{mean / count:.2%}" for mean in np.mean(served[:first], axis=0))
            print(f"| {count} | {first} | {shares} |")


def race() -> None:
    print("| Preset | Solver | Mean time | Slower by | Served | Largest gain / R |")
    print("|---|---|---|---|---|---|")
    for preset in ("market-paper", "default"):
        layout = {"users.count": 50, "users.field_m": 400}
        runs: dict[str, list[tuple[float, MarketResult]]] = {"exact": [], "paper": []}
        # The first layout only warms both up.
        for seed in range(RACE_LAYOUTS + 1):
            for solver, results in runs.items():
                results.append(timed(preset, layout | {"seed": seed, "market.solver": solver}))
        means = {solver: fmean(s for s, _ in results[1:]) for solver, results in runs.items()}
        for solver, results in runs.items():
            markets = [market for _, market in results[1:]]
            gain = max(market.largest_deviation_gain / market.budget for market in markets)
            print(
                f"| {preset} | {solver} | {means[solver] * 1000:,.0f} ms "
                f"| {means[solver] / means['exact']:.0f}x "
                f"| {fmean(market.served_share for market in markets):.1%} | {gain:.0e} |"
            )


def scale_row(count: int, density: float) -> str:
    field_m = 1000 * (count / density) ** 0.5
    seconds, market = timed("default", {"users.count": count, "users.field_m": field_m})
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"| {count:,} | {density:,.0f} | {seconds:.1f} s | {peak_mb:.0f} MB | {len(market.uavs):,} "
        f"| {market.served_share:.1%} | {'yes' if market.equilibrium else 'no'} |"
    )


def scale() -> None:
    print("| Users | On a km² | Time | Peak memory | UAVs | Served | Equilibrium |")
    print("|---|---|---|---|---|---|---|")
    # A fresh process for each row, so that its peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for count in (10_000, 100_000):
            for density in DENSITIES:
                print(pool.submit(scale_row, count, density).result(), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, race, scale)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
