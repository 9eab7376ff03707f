"""The rounds of a task with no chain and no directory, for experiments."""

from collections.abc import Iterator
from dataclasses import dataclass

from .. import Progress
from .learn.workers import Compute
from .round.mission import Mission, plan_mission
from .round.play import play_round
from .round.state import initial_state
from .task.loading import Overrides, Source, load_scenario
from .task.plan import Plan
from .task.records import RoundRecord


@dataclass(frozen=True)
class Simulation:
    """The same models and rewards as a deployed task of the same scenario."""

    plan: Plan
    rounds: tuple[RoundRecord, ...]


def simulate(
    scenario: Source = "default",
    overrides: Overrides | None = None,
    *,
    compute: Compute | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Play every round of a scenario."""
    from .feedback import settled_market

    scenario, compute = load_scenario(scenario, overrides), compute or Compute()
    market = settled_market(scenario, progress, compute) if scenario.has_market else None
    mission = plan_mission(scenario, market, compute)
    return Simulation(mission.plan, tuple(rehearse(mission, progress)))


def rehearse(mission: Mission, progress: Progress | None = None) -> Iterator[RoundRecord]:
    """Each round's record in turn, up to the last round or the loss target."""
    task = mission.plan.scenario.task
    state = initial_state(mission.learner.initial(), len(mission.plan.uavs))
    for number in range(1, task.rounds + 1):
        played = play_round(mission, state, number)
        state = played.state
        if progress is not None:
            progress("Rounds", number, task.rounds)
        yield played.record
        if task.is_met(played.record.loss):
            return
