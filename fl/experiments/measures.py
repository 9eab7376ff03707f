"""What one trial measures: the market, the first round's schedule, or a whole training run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

from ...game.market.model import NoGame
from ...game.swarm.limits import InfeasibleSchedule
from ..feedback import settled_market
from ..learn.workers import Compute
from ..task.market import solve_market
from ..task.scenario import Scenario
from ..task.schedule import schedule

Measure = Literal["market", "schedule", "training"]

# Each measure's leading metrics, which tables and figures show, and what they are called there.
HEADLINES: dict[Measure, dict[str, str]] = {
    "market": {
        "uav_utility": "UAV utility",
        "user_utility": "User utility",
        "served_share": "Share served",
        "deviation_gain": "Gain by deviating",
    },
    "schedule": {
        "round_s": "Round (s)",
        "gap": "Gap to optimum",
        "energy_j": "Energy (J)",
        "feasible": "Share feasible",
    },
    "training": {
        "accuracy": "Test accuracy",
        "uploads": "Uploads",
        "uplink_mb": "Uplink (MB)",
        "total_s": "Total time (s)",
    },
}
CHEAT_HEADLINES = {
    "pay_vs_honest": "Pay / honest pay",
    "accuracy_change": "Accuracy change",
    "accuracy": "Test accuracy",
}

_SKIP_KEYS = ("skip_rule", "upload_threshold", "max_skips", "error_feedback", "check_every")
_SIZE_THE_UPDATE = ("swarm.compression", "swarm.topk_share", "model.")
_SHAPE_THE_GAME = (
    "task.budget",
    "task.rounds",
    "training.epochs",
    "data.name",
    "data.dir",
    "data.image_px",
)
_SHOW_IN_TRAINING = (
    "task.",
    "data.",
    "training.",
    "uavs.",
    *_SIZE_THE_UPDATE,
    *(f"swarm.{key}" for key in _SKIP_KEYS),
)


@dataclass(frozen=True)
class Outcome:
    """One trial's result. A trial with nothing to measure has a `failure` instead."""

    metrics: dict[str, int | float] = field(default_factory=dict)
    curves: dict[str, list[float | None]] = field(default_factory=dict)
    """Test accuracy and loss by round."""
    pay_wei: dict[int, int] = field(default_factory=dict)
    """What each UAV earned, by its number."""
    failure: str | None = None
    reason: str | None = None


def measure_implied(keys: Iterable[str]) -> Measure:
    """The cheapest measure that shows the whole effect of these keys."""
    keys = [key for key in keys if key != "task.budget"]
    if any(key.startswith(_SHOW_IN_TRAINING) for key in keys):
        return "training"
    return "schedule" if any(key.startswith("swarm.") for key in keys) else "market"


def can_show(measure: Measure, key: str) -> bool:
    """Whether a key can change what a measure finds."""
    if measure == "training" or key.startswith(("seed", "market.", "users.", *_SHAPE_THE_GAME)):
        return True
    if measure == "market":
        return False
    return key.startswith(_SIZE_THE_UPDATE) or not key.startswith(_SHOW_IN_TRAINING)


def take(measure: Measure, scenario: Scenario, threads: int) -> Outcome:
    """Run one trial. A layout with no game or no schedule is an outcome, not an error."""
    try:
        if measure == "market":
            return _market(scenario, Compute(threads))
        if measure == "schedule":
            return _schedule(scenario)
        return _training(scenario, Compute(threads))
    except NoGame as error:
        return Outcome(failure="no game", reason=str(error))
    except InfeasibleSchedule as error:
        return Outcome(failure="no feasible schedule", reason=str(error))


def _measured(metrics: dict[str, float | None], **details: Any) -> Outcome:
    return Outcome({name: value for name, value in metrics.items() if value is not None}, **details)


def _market(scenario: Scenario, compute: Compute) -> Outcome:
    market = settled_market(scenario, compute=compute)
    served = [user.utility for user in market.users if user.uav is not None]
    flying = [uav.utility for uav in market.uavs]
    return Outcome(
        {
            "uav_utility": fmean(flying),
            "user_utility": fmean(served),
            "served_share": market.served_share,
            "deviation_gain": market.largest_deviation_gain,
            "welfare": sum(flying) + sum(served),
            "uavs": len(flying),
            "user_share": fmean(uav.user_share for uav in market.uavs if uav.samples),
            "samples": sum(uav.samples for uav in market.uavs),
        }
    )


def _schedule(scenario: Scenario) -> Outcome:
    result = schedule(scenario)
    if result.fell_back:
        return Outcome(
            failure="no schedule found",
            reason=f"{result.solver} found nothing feasible; raise swarm.search_steps.",
        )
    return _measured(
        {
            "round_s": result.round_s,
            "gap": result.gap,
            "energy_j": sum(uav.energy_j for uav in result.uavs),
            "feasible": float(result.within_limits),
            "followers_s": result.latency.followers_s,
            "leader_s": result.latency.aggregate_s + result.latency.broadcast_s,
        }
    )


def _training(scenario: Scenario, compute: Compute) -> Outcome:
    from ..simulation import simulate

    if scenario.uavs and scenario.has_market:
        buyers = {number for number, uav in enumerate(solve_market(scenario).uavs) if uav.samples}
        if missing := sorted(scenario.uavs.keys() - buyers):
            reason = f"uavs.{missing[0]} names no UAV that buys data in this layout."
            return Outcome(failure="no such UAV", reason=reason)

    simulation = simulate(scenario, compute=compute)
    rounds, fleet = simulation.rounds, simulation.plan.uavs
    costs = [uav for record in rounds for uav in record.schedule.uavs]
    metrics = {
        "accuracy": rounds[-1].test_accuracy,
        "uploads": sum(record.uploads for record in rounds),
        "uplink_mb": sum(record.uplink_bytes for record in rounds) / 1e6,
        "total_s": sum(record.round_s for record in rounds),
        "loss": rounds[-1].test_loss,
        "rounds": len(rounds),
        "forced_rounds": sum(record.forced for record in rounds),
        "fallback_rounds": sum(record.schedule.fell_back for record in rounds),
        "skip_tests": sum(record.skip_tests for record in rounds),
    }
    for name in ("energy_j", "compute_j", "radio_j", "flight_j"):
        metrics[name] = sum(getattr(uav, name) for uav in costs) / len(fleet)
    return _measured(
        metrics,
        curves={
            "accuracy": [record.test_accuracy for record in rounds],
            "loss": [record.test_loss for record in rounds],
        },
        pay_wei={
            uav.number: sum(record.uavs[place].reward_wei for record in rounds)
            for place, uav in enumerate(fleet)
        },
    )
