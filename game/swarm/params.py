"""The [swarm] section of a scenario: radio, energy limits, scheduler and skip rule."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

MAX_FOLLOWERS = 5000

Solver = Literal["exact", "aco", "pso", "noma", "fdma", "fdma-equal", "tdma", "fixed"]
SkipRule = Literal["eaflm", "lag", "literal", "none"]
Gain = Annotated[float, Field(ge=1e-30, le=1)]
Bits = Annotated[float, Field(ge=1, le=1e15)]
Joules = Annotated[float, Field(ge=1e-12, le=1e12)]

_OWN_SWARM_KEYS = (
    "data_bits",
    "upload_bits",
    "broadcast_bits",
    "cycles_per_data_bit",
    "min_cpu_hz",
    "max_cpu_hz",
    "cpu_energy_coefficient",
    "cpu_energy_exponent",
)


class SwarmParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """How the UAVs share the radio, and when they keep an update to themselves."""

    solver: Solver = Field(
        default="exact",
        description="The scheduler: exact, the aco or pso search, or the baseline noma, fdma, "
        "fdma-equal, tdma or fixed.",
    )
    search_agents: int = Field(
        default=60, ge=4, le=1000, description="Ants or particles in the aco and pso searches."
    )
    search_steps: int = Field(
        default=200, ge=1, le=100_000, description="Iterations of the aco and pso searches."
    )

    skip_rule: SkipRule = Field(
        default="eaflm",
        description="When a follower keeps its update: eaflm, lag, literal (EAFLM as its paper "
        "prints it) or none.",
    )
    upload_threshold: float = Field(
        default=0.5,
        gt=0,
        le=1,
        description="EAFLM's beta: the lower it is, the more uploads are skipped, and at 1 none "
        "is (the literal rule runs the other way).",
    )
    max_skips: int = Field(
        default=2, ge=0, le=255, description="The most rounds in a row that a UAV may skip."
    )
    error_feedback: bool = Field(
        default=False, description="Whether a skipped update is added to the UAV's next one."
    )
    check_every: int = Field(
        default=1,
        ge=1,
        le=1000,
        description="Rounds from one skip test to the next. Above 1 is the check-free mode: in "
        "between, a UAV does what it did in the round before.",
    )
    compression: Literal["none", "topk"] = Field(
        default="none",
        description="How a follower's update is sent: whole (none), or as its largest entries "
        "in 8 bits, the rest carried into the next round (topk).",
    )
    topk_share: float = Field(
        default=0.05, gt=0, le=1, description="The share of an update's entries that topk sends."
    )

    uplink_bandwidth_hz: float = Field(
        default=5e6, ge=1, le=1e12, description="The band that the followers share."
    )
    downlink_bandwidth_hz: float = Field(
        default=5e6, ge=1, le=1e12, description="The band on which the leader broadcasts."
    )
    noise_w_per_hz: float = Field(
        default=10**-20.4, ge=1e-30, le=1, description="Noise density between UAVs (-174 dBm/Hz)."
    )
    max_power_w: float = Field(
        default=0.3, ge=1e-9, le=1e6, description="A UAV's highest transmit power."
    )
    flight_power_w: float = Field(
        default=0.01,
        ge=1e-9,
        le=1e6,
        description="Power spent on manoeuvring while a UAV computes or transmits.",
    )
    aggregation_cycles_per_bit: float = Field(
        default=50, ge=1e-6, le=1e6, description="The leader's work for each bit that it merges."
    )
    uplink_gain: Gain | tuple[Gain, ...] | None = Field(
        default=None,
        description="Power gain from a follower to the leader: a number, or a list with one for "
        "each UAV. Unset, it follows from the positions, or is 2e-7 in a swarm on its own.",
    )
    downlink_gain: Gain | tuple[Gain, ...] | None = Field(
        default=None,
        description="Power gain from the leader to a follower: a number or a list. Unset, it "
        "follows from the positions, or is 1e-7 in a swarm on its own.",
    )
    follower_energy_j: Joules | tuple[Joules, ...] | None = Field(
        default=None,
        description="What a follower may spend in a round: a number or a list. Unset, it follows "
        "from the UAV's work, or is 0.04 in a swarm on its own.",
    )
    leader_energy_j: Joules | None = Field(
        default=None,
        description="What the leader may spend on merging and broadcasting in a round. Unset, it "
        "follows from that work, or in a swarm on its own is 0.1 for each 9 followers, and at "
        "least 0.1.",
    )

    followers: int | None = Field(
        default=None,
        ge=1,
        le=MAX_FOLLOWERS,
        description="Set it for a swarm on its own: this many followers, a leader with no data "
        "and no market. Unset, the swarm is the market's fleet.",
    )
    data_bits: Bits | tuple[Bits, ...] = Field(
        default=1.8e6,
        description="Swarm on its own: the data that a follower works through in a round, a "
        "number or a list.",
    )
    upload_bits: Bits | tuple[Bits, ...] | None = Field(
        default=None,
        description="Swarm on its own: an uncompressed update, a number or a list. Unset, it is "
        "the size of the model being trained, or 1.8e6 when nothing is trained.",
    )
    broadcast_bits: Bits | None = Field(
        default=None,
        description="Swarm on its own: the merged model. Unset, it is the size of the model being "
        "trained, or 1.3e6 when nothing is trained.",
    )
    cycles_per_data_bit: float = Field(
        default=70, ge=1e-6, le=1e9, description="Swarm on its own: a follower's work for each bit."
    )
    min_cpu_hz: float = Field(
        default=2e8, ge=1, le=1e13, description="Swarm on its own: the lowest clock."
    )
    max_cpu_hz: float = Field(
        default=4e8, ge=1, le=1e13, description="Swarm on its own: the highest clock."
    )
    cpu_energy_coefficient: float = Field(
        default=1e-28,
        ge=0,
        le=1,
        description="Swarm on its own: kappa in a processor's power, kappa x clock^mu.",
    )
    cpu_energy_exponent: float = Field(
        default=3, ge=1, le=5, description="Swarm on its own: mu in a processor's power."
    )

    @model_validator(mode="after")
    def _clock_range_is_not_empty(self) -> Self:
        if self.min_cpu_hz > self.max_cpu_hz:
            raise ValueError(
                f"swarm.min_cpu_hz ({self.min_cpu_hz:g}) is above swarm.max_cpu_hz "
                f"({self.max_cpu_hz:g}); lower the first or raise the second"
            )
        return self

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        why: dict[str, str] = {}
        if self.followers is None:
            reason = "swarm.followers is unset, so the market's fleet and hardware are used"
            why |= dict.fromkeys(_OWN_SWARM_KEYS, reason)
        if self.solver not in ("aco", "pso"):
            keys = ("search_agents", "search_steps")
            why |= dict.fromkeys(keys, f"swarm.solver is {self.solver}")
        if self.skip_rule == "none":
            keys = ("upload_threshold", "max_skips", "error_feedback", "check_every")
            why |= dict.fromkeys(keys, "swarm.skip_rule is none")
        if self.skip_rule == "lag":
            why["error_feedback"] = "swarm.skip_rule is lag, which reuses a skipper's last upload"
        if self.compression == "none":
            why["topk_share"] = "swarm.compression is none"
        return why


# The EAFLM-ACO paper sets no limit on skips in a row.
PAPER: dict[str, Any] = {"followers": 9, "solver": "aco", "max_skips": 255}
