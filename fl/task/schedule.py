"""The scheduler alone: a scenario's first round, with every follower uploading."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from ...game.swarm.fleet import Fleet
from ...game.swarm.limits import check_rounds
from ...game.swarm.params import Solver
from ...game.swarm.round import Latency, UavCosts, schedule_round
from ..learn.codec import FLOAT, Codec
from ..learn.data import describe
from ..learn.layout import Size, builtin_size
from ..learn.seeds import derive
from .fleet import samples_bought, swarm_fleet
from .jsonable import jsonable
from .loading import Overrides, Source, load_scenario
from .market import solve_market
from .plugins import load_function
from .scenario import Scenario

BITS_PER_VALUE = 8 * FLOAT.itemsize


@dataclass(frozen=True)
class ScheduledUav(UavCosts):
    id: str = ""


@dataclass(frozen=True)
class ScheduleResult:
    """One round's powers, clocks, times and energy."""

    solver: Solver
    round_s: float
    optimum_s: float | None
    """None if a baseline keeps to limits that the exact solver's shared band cannot."""
    gap: float | None
    """round_s / optimum_s - 1. FDMA and TDMA share the band differently, and may be below 0."""
    fell_back: bool
    """The search found nothing feasible, so this is the exact solver's schedule."""
    within_limits: bool
    latency: Latency
    decoding_order: tuple[int, ...]
    """Indices into `followers`, first decoded first."""
    followers: tuple[ScheduledUav, ...]
    leader: ScheduledUav
    """Merging and broadcasting."""
    leader_training: ScheduledUav | None
    """In the market's fleet the leader trains too."""

    @property
    def uavs(self) -> tuple[ScheduledUav, ...]:
        """Every entry that spends energy."""
        training = (self.leader_training,) if self.leader_training else ()
        return (*self.followers, *training, self.leader)

    def to_json(self) -> dict[str, Any]:
        value = jsonable(self)
        entries = filter(None, (*value["followers"], value["leader_training"], value["leader"]))
        for uav, entry in zip(self.uavs, entries, strict=True):
            entry["energy_j"] = uav.energy_j
        return value


def schedule(scenario: Source = "default", overrides: Overrides | None = None) -> ScheduleResult:
    """Schedule round 1, or raise `InfeasibleSchedule` with the least limit that would do."""
    scenario = load_scenario(scenario, overrides)
    fleet, numbers = _fleet(scenario)
    leader, payload_bits = fleet.leaders[0], _payload_bits(scenario, fleet)
    nobody_skips = fleet.params.model_copy(update={"skip_rule": "none"})
    check_rounds(replace(fleet, params=nobody_skips), payload_bits, [leader])

    followers = [uav for uav in range(len(fleet)) if uav != leader]
    first = schedule_round(
        fleet,
        leader=leader,
        payload_bits=dict.fromkeys(followers, payload_bits),
        seed=derive(scenario.seed, "schedule", 1),
    )
    uavs = [
        ScheduledUav(**vars(costs), id=f"uav-{number}")
        for number, costs in zip(numbers, first.uavs, strict=True)
    ]
    training = None if leader is None else uavs[leader]
    place_of = {uav: place for place, uav in enumerate(followers)}
    return ScheduleResult(
        solver=first.solver,
        round_s=first.round_s,
        optimum_s=first.optimum_s,
        gap=first.gap,
        fell_back=first.fell_back,
        within_limits=first.within_limits,
        latency=first.latency,
        decoding_order=tuple(place_of[uav] for uav in first.decoding_order),
        followers=tuple(uavs[uav] for uav in followers),
        leader=ScheduledUav(**vars(first.leader), id=training.id if training else "leader"),
        leader_training=training,
    )


def _fleet(scenario: Scenario) -> tuple[Fleet, list[int]]:
    """The fleet, and each of its UAVs' numbers."""
    if not scenario.has_market:
        fleet = swarm_fleet(scenario, None, None)
        return fleet, list(range(len(fleet)))
    market = solve_market(scenario)
    fleet = swarm_fleet(scenario, market, BITS_PER_VALUE * _model_size(scenario).total)
    return fleet, list(samples_bought(market))


def _payload_bits(scenario: Scenario, fleet: Fleet) -> float:
    if scenario.swarm.compression == "none":
        return fleet.model_bits
    stated = Size(ceil(fleet.model_bits / BITS_PER_VALUE))
    size = _model_size(scenario) if scenario.has_market else stated
    return 8 * Codec(size, scenario.swarm.topk_share).payload_bytes


def _model_size(scenario: Scenario) -> Size:
    info = describe(scenario.data)
    if scenario.model.factory is None:
        return builtin_size(scenario.model, info)
    from ..learn.network import build  # only torch can tell the size of a user's own model

    factory = load_function(scenario.model.factory)
    return build(scenario.model, factory, info, mean=0, std=1, seed=scenario.seed).layout.size
