"""The scenario's [task] section, and the [uavs.N] sections that make a UAV misbehave."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

MAX_ROUNDS = 10_000
MAX_UAVS = 500
MAX_BUDGET_WEI = 10**30
BUDGET_PER_USER = 3
WEEK_S = 7 * 24 * 3600

Misconduct = Literal["absent", "dead-aggregator", "inflate", "drop-rival", "collude"]
Behaviour = Literal["honest"] | Misconduct


class TaskParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What the sponsor funds, and the rules by which the contract pays."""

    rounds: int = Field(
        default=8, ge=1, le=MAX_ROUNDS, description="Rounds of learning; each pays an equal pot."
    )
    budget: Decimal | None = Field(
        default=None,
        gt=0,
        le=10**12,
        description=f"What the sponsor deposits, in budget units; unset, {BUDGET_PER_USER} for "
        "each user.",
    )
    unit_wei: int = Field(
        default=10**18,
        ge=1,
        le=10**24,
        description="The wei in one budget unit. Lower it to play the same game for less ether.",
    )
    committee: int = Field(
        default=5,
        ge=2,
        le=31,
        description="The UAVs that check each round, or the whole of a smaller fleet.",
    )
    turn_s: int = Field(
        default=600,
        ge=1,
        le=WEEK_S,
        description="How long an aggregator has before anyone may pass its turn.",
    )
    idle_s: int | None = Field(
        default=None,
        ge=1,
        le=520 * WEEK_S,
        description="How long after the last settlement anyone may close the task; unset, a "
        "week, or two turns for each UAV if that is longer.",
    )
    target_loss: float | None = Field(
        default=None,
        gt=0,
        description="Finish early, and refund the rest, once the merged model's validation loss "
        "is this or less.",
    )
    keep_rounds: int | None = Field(
        default=None,
        ge=1,
        description="Keep the checkpoints of only this many latest rounds; unset, all are kept, "
        "so that a deep audit can redo every round.",
    )

    @model_validator(mode="after")
    def _budget_is_whole_wei(self) -> Self:
        if self.budget is not None and (
            self.budget.adjusted() < -24 or (Fraction(self.budget) * self.unit_wei).denominator != 1
        ):
            raise ValueError(f"task.budget ({self.budget}) is not a whole number of wei")
        return self

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        return {}


class UavParams(BaseModel, frozen=True, extra="forbid"):
    """How UAV number N, counted from 0, departs from the protocol."""

    behaviour: Behaviour = Field(
        default="honest",
        description="What the UAV does instead of honest work; docs/cheats.md describes each.",
    )
    rounds: tuple[Annotated[int, Field(ge=1)], ...] | None = Field(
        default=None, description="The rounds in which it does so, counted from 1; unset, all."
    )
