"""A plan made ready to run: its data, its model, its codec and its fleet."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from ... import InputError
from ...chain.protocol import FULL_SHARE_PPM
from ...game.swarm.fleet import Fleet
from ...game.swarm.limits import check_rounds
from ..learn import data as datasets
from ..learn.codec import Codec
from ..learn.images import Dataset, Images
from ..learn.layout import Size
from ..learn.partition import deal, validation_slice
from ..learn.workers import Compute
from ..task.fleet import samples_bought, swarm_fleet
from ..task.market_result import MarketResult
from ..task.params import Lie
from ..task.plan import Fingerprints, Plan, PlannedUav, Sale
from ..task.plugins import function_file, load_function
from ..task.scenario import Scenario

if TYPE_CHECKING:
    from ..learn.learner import Learner


@dataclass(frozen=True, eq=False)
class Mission:
    plan: Plan
    learner: "Learner"

    @cached_property
    def codec(self) -> Codec:
        return codec_of(self.plan.scenario, self.learner.layout.size)

    @cached_property
    def fleet(self) -> Fleet:
        dense_bits = 8 * Codec(self.learner.layout.size).payload_bytes
        return swarm_fleet(self.plan.scenario, self.plan.market, dense_bits)

    def validation(self, round_number: int) -> Images:
        """The images that the sponsor releases once the round's notices are in."""
        scenario, pool = self.plan.scenario, self.learner.data.validation
        return validation_slice(
            pool, scenario.data, scenario.seed, round_number, scenario.task.rounds
        )


def codec_of(scenario: Scenario, size: Size) -> Codec:
    return Codec(size, scenario.swarm.topk_share if scenario.swarm.compression == "topk" else None)


def plan_mission(scenario: Scenario, market: MarketResult | None, compute: Compute) -> Mission:
    """Deal the samples, and refuse now whatever would stop a round later."""
    data = datasets.load(scenario.data)
    if market is None:
        uavs, budget_wei = _followers(scenario, data), 0
    else:
        uavs, budget_wei = _buyers(scenario, market, data), scenario.budget_wei(len(market.users))
    _check_behaviours(scenario, uavs)
    plan = Plan(scenario, market, uavs, budget_wei, _fingerprints(data, scenario.model.factory))
    mission = Mission(plan, _learner(scenario, data, scenario.model.factory, compute))
    mission.learner.check_device()
    mission.validation(1)
    check_rounds(mission.fleet, 8 * mission.codec.payload_bytes)
    return mission


def resume_mission(
    plan: Plan,
    compute: Compute,
    *,
    factory: str | None,
    data_dir: Path | None = None,
    cache: Path | None = None,
) -> Mission:
    """Load what the plan names, and refuse it if it has changed. `data_dir` says where it moved."""
    params = plan.scenario.data
    if data_dir is not None:
        if "dir" in params.ignored():
            raise InputError(f"--data-dir would be ignored: the task's data is {params.name}.")
        params = params.model_copy(update={"dir": data_dir})
    data = datasets.load(params, cache)
    found = _fingerprints(data, factory)
    if found.factory != plan.fingerprints.factory:
        raise InputError(
            f"{factory} is not the model file that the task was deployed with. The task's "
            "directory holds a copy of that one, named factory.py."
        )
    if found != plan.fingerprints:
        raise InputError(
            f"The images in {params.dir or params.name} are not the ones that the task was "
            "deployed with. Restore them, or give their folder with --data-dir."
        )
    return Mission(plan, _learner(plan.scenario, data, factory, compute))


def _learner(scenario: Scenario, data: Dataset, factory: str | None, compute: Compute) -> "Learner":
    from ..learn.learner import Learner  # torch, so only after every quick check has passed

    function = load_function(factory) if factory else None
    return Learner(data, scenario.model, scenario.training, scenario.seed, function, compute)


def _buyers(scenario: Scenario, market: MarketResult, data: Dataset) -> tuple[PlannedUav, ...]:
    held = [user.samples for user in market.users]
    hands = deal(data.train.labels, held, scenario.data, scenario.seed)
    sales: dict[int, list[Sale]] = {number: [] for number in samples_bought(market)}
    for user, hand in zip(market.users, hands, strict=True):
        if user.uav is not None and user.samples_sold:
            sold = tuple(hand[: user.samples_sold].tolist())
            sales[user.uav].append(Sale(user.id, user.payout_address, sold))
    return tuple(
        PlannedUav(number, round(market.uavs[number].user_share * FULL_SHARE_PPM), tuple(bought))
        for number, bought in sales.items()
    )


def _followers(scenario: Scenario, data: Dataset) -> tuple[PlannedUav, ...]:
    count = scenario.swarm.followers or 0
    held = np.full(count, scenario.users.samples or max(len(data.train) // count, 1)).tolist()
    hands = deal(data.train.labels, held, scenario.data, scenario.seed)
    return tuple(
        PlannedUav(number, 0, (Sale("", None, tuple(hand.tolist())),))
        for number, hand in enumerate(hands)
    )


def _check_behaviours(scenario: Scenario, uavs: tuple[PlannedUav, ...]) -> None:
    numbers = [uav.number for uav in uavs]
    for number, conduct in scenario.uavs.items():
        if number not in numbers:
            raise InputError(
                f"uavs.{number} names no UAV of this fleet, whose {len(numbers)} UAVs are numbered "
                f"from {numbers[0]} to {numbers[-1]}. `uavchain market` lists them."
            )
        if not scenario.has_market and conduct.behaviour in ("dead-aggregator", *get_args(Lie)):
            raise InputError(
                f"uavs.{number}.behaviour would be ignored: a swarm on its own has no committee."
            )


def _fingerprints(data: Dataset, factory: str | None) -> Fingerprints:
    source = hashlib.sha256(function_file(factory).read_bytes()).hexdigest() if factory else None
    parts = (data.train, data.validation, data.test)
    train, validation, test = (part.digest.hex() for part in parts)
    return Fingerprints(train, validation, test, source)
