"""A scenario: every layer's section of settings, in one frozen object."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from ...game.market.params import MarketParams
from ...game.swarm.params import SwarmParams
from ..learn.data import describe
from ..learn.params import DataParams, ModelParams, TrainingParams
from .params import BUDGET_PER_USER, Behaviour, TaskParams, UavParams
from .positions import UsersParams

SECTIONS = ("task", "users", "market", "swarm", "data", "model", "training")

_NO_MARKET = "swarm.followers is set, so the swarm is on its own, with no market or contract"


class Scenario(BaseModel, frozen=True, extra="forbid"):
    """Everything that decides a task's result. `load_scenario` makes one."""

    seed: int = Field(
        default=0,
        ge=0,
        lt=2**63,
        description="Decides layouts, data splits, training and searches, but never keys.",
    )
    task: TaskParams = TaskParams()
    users: UsersParams = UsersParams()
    market: MarketParams = MarketParams()
    swarm: SwarmParams = SwarmParams()
    data: DataParams = DataParams()
    model: ModelParams = ModelParams()
    training: TrainingParams = TrainingParams()
    uavs: dict[Annotated[int, Field(ge=0)], UavParams] = {}

    @model_validator(mode="after")
    def _named_rounds_exist(self) -> Self:
        for index, uav in self.uavs.items():
            if (last := max(uav.rounds or (1,))) > self.task.rounds:
                raise ValueError(
                    f"uavs.{index}.rounds names round {last}, but task.rounds is {self.task.rounds}"
                )
        return self

    @property
    def has_market(self) -> bool:
        """False for a swarm on its own, whose followers hold their own data."""
        return self.swarm.followers is None

    @property
    def passes(self) -> int:
        """How often a UAV trains on each sample over the whole task."""
        return self.training.epochs * self.task.rounds

    def budget_units(self, user_count: int) -> float:
        """The market's prize R."""
        return float(self._budget(user_count))

    def budget_wei(self, user_count: int) -> int:
        """The sponsor's deposit."""
        return int(Fraction(self._budget(user_count)) * self.task.unit_wei)

    def _budget(self, user_count: int) -> Decimal:
        return self.task.budget or Decimal(BUDGET_PER_USER * user_count)

    def values_per_sample(self) -> int:
        """Channels x height x width of one image."""
        return describe(self.data).sample_values

    def behaviour(self, uav: int, round_number: int) -> Behaviour:
        """What a UAV does in a round."""
        conduct = self.uavs.get(uav)
        if conduct is None or (conduct.rounds is not None and round_number not in conduct.rounds):
            return "honest"
        return conduct.behaviour

    def ignored(self) -> dict[str, str]:
        """Each dotted key that has no effect under the other values, and why."""
        why = {
            f"{section}.{key}": reason
            for section in SECTIONS
            for key, reason in getattr(self, section).ignored().items()
        }
        if not self.has_market:
            unused = [f"market.{key}" for key in MarketParams.model_fields]
            unused += ["users.count", "users.field_m", "users.file", "task.budget", "task.unit_wei"]
            why |= dict.fromkeys(unused, _NO_MARKET)
        for index, uav in self.uavs.items():
            if uav.behaviour == "honest":
                why[f"uavs.{index}.rounds"] = f"uavs.{index}.behaviour is honest"
        return why
