"""The one evaluator: what any scheduler's powers and clocks cost in time and energy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .phase import Array, Phase

TOLERANCE = 1e-9

Access = Literal["cancellation", "slot", "bands", "turns"]


@dataclass(frozen=True)
class Allocation:
    """A scheduler's answer for one phase.

    `access` says how the band is shared. With `cancellation` each UAV sends once it has computed,
    and hears those before it in `order` as noise: the last listed is decoded first. `slot` is the
    same, but all wait for the slowest to compute. `bands` gives each its own `bandwidth_hz`, and
    `turns` the whole band, one at a time in `order`.
    """

    power_w: Array
    cpu_hz: Array
    order: Sequence[int]
    access: Access = "cancellation"
    bandwidth_hz: Array | None = None

    @property
    def decoding_order(self) -> list[int]:
        """First decoded first."""
        return list(self.order if self.access in ("bands", "turns") else reversed(self.order))


@dataclass(frozen=True)
class Costs:
    """Each UAV's times and energy in one phase."""

    compute_s: Array
    upload_start_s: Array
    upload_s: Array
    compute_j: Array
    radio_j: Array
    flight_j: Array
    within_limits: np.ndarray
    """Whether the UAV keeps to its energy limit, power, clock range and share of the band."""

    @property
    def duration_s(self) -> float:
        return float((self.upload_start_s + self.upload_s).max())

    @property
    def energy_j(self) -> Array:
        return self.compute_j + self.radio_j + self.flight_j


def evaluate(phase: Phase, allocation: Allocation) -> Costs:
    """Cost an allocation and check it against every constraint.

    t = C / f,   u = S / (B log2(1 + p g / J)),   E = (kappa f^mu + delta) t + (p + delta) u
    """
    hardware, power_w, cpu_hz = phase.hardware, allocation.power_w, allocation.cpu_hz
    order = np.array(allocation.order)
    band_hz = phase.bandwidth_hz if allocation.bandwidth_hz is None else allocation.bandwidth_hz
    received_w = power_w * phase.gain
    heard_w = np.zeros(len(phase)) + band_hz * phase.noise_w_per_hz
    if allocation.access in ("cancellation", "slot"):
        heard_w[order[1:]] += np.cumsum(received_w[order[:-1]])

    compute_s = phase.cycles / cpu_hz
    upload_s = phase.bits * np.log(2) / (band_hz * np.log1p(received_w / heard_w))
    compute_j = hardware.cpu_power_w(cpu_hz) * compute_s
    radio_j = power_w * upload_s
    flight_j = hardware.flight_power_w * (compute_s + upload_s)

    slack = 1 + TOLERANCE
    within_limits = (
        (compute_j + radio_j + flight_j <= phase.limit_j * slack)
        & (power_w > 0)
        & (power_w <= hardware.max_power_w * slack)
        & (cpu_hz * slack >= hardware.min_cpu_hz)
        & (cpu_hz <= hardware.max_cpu_hz * slack)
        & (np.sum(band_hz) <= phase.bandwidth_hz * slack)
    )
    start_s = _upload_start_s(allocation, compute_s, upload_s)
    return Costs(compute_s, start_s, upload_s, compute_j, radio_j, flight_j, within_limits)


def _upload_start_s(allocation: Allocation, compute_s: Array, upload_s: Array) -> Array:
    if allocation.access == "slot":
        return np.full_like(compute_s, compute_s.max())
    start_s = compute_s.copy()
    if allocation.access == "turns":
        free_s = 0.0
        for uav in allocation.order:
            start_s[uav] = max(free_s, compute_s[uav])
            free_s = start_s[uav] + upload_s[uav]
    return start_s
