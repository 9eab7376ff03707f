"""Accuracy feedback: train at the equilibrium, and solve again with the accuracies measured."""

from dataclasses import replace
from statistics import fmean

from .. import Progress
from .learn.workers import Compute
from .task.loading import Overrides, Source, load_scenario
from .task.market import solve_market
from .task.market_result import MarketResult
from .task.scenario import Scenario

SETTLED_CHANGE = 0.005
MAX_PASSES = 6
LEAST_ACCURACY = 1e-4  # the game needs every accuracy above zero


def market(
    scenario: Source = "default",
    overrides: Overrides | None = None,
    *,
    progress: Progress | None = None,
) -> MarketResult:
    """Solve a scenario's data market. Only `market.accuracy_feedback` makes this train."""
    return settled_market(load_scenario(scenario, overrides), progress)


def settled_market(
    scenario: Scenario,
    progress: Progress | None = None,
    compute: Compute | None = None,
) -> MarketResult:
    """The scenario's market, solved again until no UAV's accuracy moves, if it asks for that.

    The clusters stay as first found. The result says how many passes ran, and the last change.
    """
    market = solve_market(scenario)
    if not scenario.market.accuracy_feedback:
        return market
    for passes in range(1, MAX_PASSES + 1):
        measured = _measure(scenario, market, compute or Compute())
        change = max(
            abs(now - uav.accuracy) for now, uav in zip(measured, market.uavs, strict=True)
        )
        market = solve_market(scenario, accuracies=measured, keep=market)
        market = replace(market, feedback_passes=passes, feedback_change=change)
        if progress is not None:
            progress("Accuracy feedback", passes, MAX_PASSES)
        if change <= SETTLED_CHANGE:
            break
    return market


def _measure(scenario: Scenario, market: MarketResult, compute: Compute) -> list[float]:
    """The mean accuracy that each UAV is paid for. One that stays home keeps its estimate."""
    from .round.mission import plan_mission
    from .round.turns import FULL_ACCURACY_BP
    from .simulation import rehearse

    mission = plan_mission(scenario, market, compute)
    records = list(rehearse(mission))
    accuracies = [uav.accuracy for uav in market.uavs]
    for place, uav in enumerate(mission.plan.uavs):
        mean_bp = fmean(record.uavs[place].accuracy_bp for record in records)
        accuracies[uav.number] = max(mean_bp / FULL_ACCURACY_BP, LEAST_ACCURACY)
    return accuracies
