"""The scenario's [task] section, and the [uavs.N] sections that make a UAV misbehave."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from ... import InputError
from ..learn.cheats import Cheat

MAX_ROUNDS = 10_000
BUDGET_PER_USER = 3
WEEK_S = 7 * 24 * 3600

Lie = Literal["inflate", "drop-rival", "collude"]
Behaviour = Literal["honest", "absent", "dead-aggregator", Lie, Cheat]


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
    work_check: bool = Field(
        default=True,
        description="Score an update zero unless it shows that training was done.",
    )
    call_in_share: float = Field(
        default=0.25,
        ge=0,
        le=1,
        description="The chance that the committee calls in a skipped update for the work check.",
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

    def idle_seconds(self, uav_count: int) -> int:
        """Long enough for every UAV to have had its turn, and more."""
        least_s = 2 * uav_count * self.turn_s
        if self.idle_s is not None and self.idle_s < least_s:
            raise InputError(
                f"task.idle_s is {self.idle_s:,}, so anyone could close the task before each of "
                f"its {uav_count} UAVs has had a turn. Raise it to {least_s:,}, or lower "
                "task.turn_s."
            )
        return self.idle_s or max(WEEK_S, least_s)

    def is_met(self, loss: float | None) -> bool:
        """Whether a validation loss ends the task early."""
        return self.target_loss is not None and loss is not None and loss <= self.target_loss

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        return {} if self.work_check else {"call_in_share": "task.work_check is false"}


class UavParams(BaseModel, frozen=True, extra="forbid"):
    """How UAV number N, counted from 0, departs from the protocol."""

    behaviour: Behaviour = Field(
        default="honest",
        description="What the UAV does instead of honest work; docs/cheats.md describes each.",
    )
    rounds: tuple[Annotated[int, Field(ge=1)], ...] | None = Field(
        default=None, description="The rounds in which it does so, counted from 1; unset, all."
    )
