"""The [market] section of a scenario."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

Clustering = Literal["cover", "dbscan"]
Association = Literal["best-move", "traversal", "none"]
Uploads = Literal["exact", "annealing"]
Position = Literal["search", "minimax", "pso"]
Share = Literal["exact", "golden"]
Baseline = Literal["none", "collect-all", "uniform", "centroid", "random-cpu", "random-power"]

MAX_CLUSTER_USERS = 20

# Where the paper's setting differs from the defaults.
PAPER = {"user_energy_price": 10.0, "training_energy_price": 100.0}


@dataclass(frozen=True)
class Steps:
    """The method used for each step of a solve."""

    clustering: Clustering
    association: Association
    uploads: Uploads
    position: Position
    share: Share


SOLVERS = {
    "exact": Steps("cover", "best-move", "exact", "search", "exact"),
    "paper": Steps("dbscan", "traversal", "annealing", "pso", "golden"),
}


class MarketParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """How UAVs buy data from ground users."""

    solver: Literal["exact", "paper"] = Field(
        default="exact",
        description="The exact equilibrium or the paper's heuristics, for every step left unset.",
    )
    clustering: Clustering | None = Field(
        default=None,
        description="How users are grouped: a cover by discs (exact) or DBSCAN (paper).",
    )
    association: Association | None = Field(
        default=None,
        description="How users change UAV: best move first (exact), in turn (paper), or never.",
    )
    uploads: Uploads | None = Field(
        default=None,
        description="How users choose upload and power: exactly, or by annealing (paper).",
    )
    position: Position | None = Field(
        default=None,
        description="Where a UAV hovers: its best utility (search), or the shortest longest "
        "upload, found exactly (minimax) or by particle swarm (paper).",
    )
    share: Share | None = Field(
        default=None,
        description="How a UAV chooses user_share: exactly, or by golden section (paper).",
    )
    golden_width: float = Field(
        default=0.01,
        ge=1e-9,
        le=0.5,
        description="The width of user_share at which golden section stops.",
    )
    baseline: Baseline = Field(
        default="none",
        description="One of the paper's five baselines, applied at the solver's user_share.",
    )
    mechanism: str | None = Field(
        default=None,
        description='Your own function that sets the terms, as "file.py:function".',
    )
    accuracy_feedback: bool = Field(
        default=False,
        description="Train at the equilibrium, and solve again with the measured accuracies "
        "until they settle.",
    )
    max_uavs: int | None = Field(
        default=None, ge=2, description="The largest fleet; unset, there is no cap."
    )
    min_cluster_users: int = Field(
        default=3, ge=2, le=MAX_CLUSTER_USERS, description="The fewest users that get a UAV."
    )
    max_cluster_users: int = Field(
        default=10, ge=2, le=MAX_CLUSTER_USERS, description="The most users that one UAV serves."
    )
    altitude_m: float = Field(default=50.0, ge=1, le=1e5, description="The height of every UAV.")
    coverage_radius_m: float = Field(
        default=50.0,
        ge=1,
        le=1e5,
        description="The greatest ground distance from a UAV to one of its users.",
    )
    bandwidth_hz: float = Field(
        default=1e7, ge=1e3, le=1e12, description="A UAV's band, split evenly among its users."
    )
    reference_gain: float = Field(
        default=1e-8, ge=1e-20, le=1, description="The channel's power gain at 1 m."
    )
    path_loss_exponent: float = Field(
        default=2.0, ge=1, le=6, description="The power of distance by which the gain falls."
    )
    noise_w_per_hz: float = Field(
        default=1e-20, ge=1e-30, le=1e-6, description="The noise's spectral density."
    )
    noise_band: Literal["user", "total"] = Field(
        default="user",
        description="Whether a link hears the noise of its user's own band or of the whole band.",
    )
    min_power_w: float = Field(
        default=0.01, ge=1e-9, le=1e3, description="A user's least transmit power."
    )
    max_power_w: float = Field(
        default=0.1, ge=1e-9, le=1e3, description="A user's greatest transmit power."
    )
    upload_deadline_s: float = Field(
        default=0.8, ge=1e-3, le=1e6, description="The time within which every upload must end."
    )
    hover_power_w: float = Field(
        default=145.0, ge=0, le=1e6, description="The power that a UAV draws while it collects."
    )
    bits_per_value: int = Field(
        default=1,
        ge=1,
        le=64,
        description="Bits priced for each value of a sample: an MNIST image is 784 times this.",
    )
    cycles_per_bit: float = Field(
        default=15.0, ge=1e-3, le=1e9, description="CPU cycles to train on one bit for one epoch."
    )
    min_cpu_hz: float = Field(default=1e8, ge=1, le=1e15, description="A UAV's slowest clock.")
    max_cpu_hz: float = Field(default=2e9, ge=1, le=1e15, description="A UAV's fastest clock.")
    training_deadline_s: float = Field(
        default=1.0,
        ge=1e-3,
        le=1e9,
        description="The time within which a UAV must do all its training, over all rounds.",
    )
    capacitance: float = Field(
        default=1e-28,
        gt=0,
        le=1e-18,
        description="The CPU's energy coefficient: a cycle at f hertz takes this times f^2 joules.",
    )
    user_energy_price: float = Field(
        default=1000.0,
        ge=1e-9,
        le=1e12,
        description="What a joule of upload costs a user, in budget units.",
    )
    training_energy_price: float = Field(
        default=1000.0,
        ge=0,
        le=1e12,
        description="What a joule of training costs a UAV, in budget units.",
    )
    hover_energy_price: float = Field(
        default=0.01,
        ge=0,
        le=1e12,
        description="What a joule of hovering costs a UAV, in budget units.",
    )

    @model_validator(mode="after")
    def _ranges_are_ordered(self) -> Self:
        for name in ("cluster_users", "power_w", "cpu_hz"):
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if least > most:
                raise ValueError(f"min_{name} ({least:g}) must not exceed max_{name} ({most:g})")
        return self

    @property
    def steps(self) -> Steps:
        """Each step's own key where it is set, else the solver's choice."""
        default = SOLVERS[self.solver]
        return Steps(
            self.clustering or default.clustering,
            self.association or default.association,
            self.uploads or default.uploads,
            self.position or default.position,
            self.share or default.share,
        )

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        if self.mechanism is not None:
            keys = ("association", "uploads", "position", "share", "golden_width", "baseline")
            return dict.fromkeys(keys, "market.mechanism sets the terms")
        if self.steps.share != "golden":
            return {"golden_width": "market.share is exact"}
        return {}
