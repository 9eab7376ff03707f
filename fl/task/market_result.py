"""A solved market, in the terms of the scenario's own users."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from ...game.market.gains import Gains

# What can hold a UAV's purchase down, and the key that lifts it.
LIMITS = {
    "market.training_deadline_s": "cannot train on more in time: raise {key}",
    "market.upload_deadline_s": "cannot receive more in time: raise {key} or market.bandwidth_hz",
    "market.training_energy_price": "would lose by training on more: lower {key} or raise "
    "task.budget",
    "market.user_energy_price": "would lose by paying for more: lower {key} or raise task.budget",
    "market.hover_energy_price": "would lose by hovering longer: lower {key} or raise task.budget",
}


@dataclass(frozen=True, slots=True)
class MarketUser:
    id: str
    x_m: float
    y_m: float
    latitude: float | None
    longitude: float | None
    samples: int
    """The samples that it holds."""
    samples_sold: int
    payout_address: str | None
    uav: int | None
    upload_ratio: float
    power_w: float
    upload_s: float
    utility: float
    reason: str | None
    """Why it sells nothing, if so."""


@dataclass(frozen=True, slots=True)
class MarketUav:
    x_m: float
    y_m: float
    latitude: float | None
    longitude: float | None
    user_count: int
    samples: int
    """The whole samples that it buys."""
    volume_bits: float
    accuracy: float
    user_share: float
    cpu_hz: float
    reward: float
    utility: float
    limit: str | None
    """The scenario key that caps its purchase, or prices it out of half its users' data."""


@dataclass(frozen=True)
class MarketResult:
    """Rewards, utilities and gains are in the budget's units."""

    budget: float
    bits_per_sample: int
    samples_source: Literal["file", "key", "default"]
    coverage_radius_m: float
    served_share: float
    """The part of the users that have a UAV."""
    selling_share: float
    """The part of the users that sell at least one sample."""
    equilibrium: bool
    """Whether every gain from deviating is within its tolerance."""
    largest_deviation_gain: float
    gains: Gains
    users: tuple[MarketUser, ...]
    uavs: tuple[MarketUav, ...]
    feedback_passes: int = 0
    """How often training fed accuracies back, under `market.accuracy_feedback`."""
    feedback_change: float | None = None
    """The most that an accuracy changed in the last of those passes."""

    def limit_notes(self) -> list[str]:
        """One sentence for each limit that holds purchases down, with the key to set."""
        counts = Counter(uav.limit for uav in self.uavs if uav.limit)
        return [
            f"{count:,} of {len(self.uavs):,} UAVs {LIMITS[key].format(key=key)}."
            for key, count in counts.most_common()
        ]

    def to_json(self) -> dict[str, Any]:
        return TypeAdapter(MarketResult).dump_python(self, mode="json")
