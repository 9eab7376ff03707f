"""One phase of a round: some UAVs each compute, then transmit on a shared band.

A round has two. The followers train and upload; then the leader, alone, merges and broadcasts.
They share no variable, so every scheduler solves one phase at a time.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Hardware:
    """What every UAV of a swarm is built from."""

    min_cpu_hz: float
    max_cpu_hz: float
    max_power_w: float
    flight_power_w: float
    cpu_energy_coefficient: float
    cpu_energy_exponent: float

    def cpu_power_w(self, cpu_hz: Array) -> Array:
        """kappa f^mu"""
        return self.cpu_energy_coefficient * cpu_hz**self.cpu_energy_exponent

    def working_energy_j(self, cycles: Array, seconds: Array) -> Array:
        """e(t) = (kappa (C / t)^mu + delta) t: computing, and flying meanwhile."""
        return (self.cpu_power_w(cycles / seconds) + self.flight_power_w) * seconds

    @property
    def cheapest_cpu_hz(self) -> float:
        """The clock that minimises e: (delta / ((mu - 1) kappa))^(1 / mu), within the range."""
        slope = (self.cpu_energy_exponent - 1) * self.cpu_energy_coefficient
        if slope == 0:
            return self.max_cpu_hz
        best_hz = (self.flight_power_w / slope) ** (1 / self.cpu_energy_exponent)
        return min(max(best_hz, self.min_cpu_hz), self.max_cpu_hz)

    def least_working_energy_j(self, cycles: Array) -> Array:
        """e at the cheapest clock."""
        return self.working_energy_j(cycles, cycles / self.cheapest_cpu_hz)

    def fastest_compute_s(self, cycles: Array, energy_j: Array) -> Array:
        """The least t with e(t) <= `energy_j`, or the cheapest t if there is none.

        e is convex and falls until the cheapest clock, so Newton's steps never overshoot.
        """
        cheapest_s = cycles / self.cheapest_cpu_hz
        possible = self.least_working_energy_j(cycles) < energy_j
        seconds = np.where(possible, cycles / self.max_cpu_hz, cheapest_s)
        for _ in range(_NEWTON_STEPS):
            cpu_w = self.cpu_power_w(cycles / seconds)
            excess_j = (cpu_w + self.flight_power_w) * seconds - energy_j
            fall_w = (self.cpu_energy_exponent - 1) * cpu_w - self.flight_power_w
            moving = possible & (excess_j > 1e-13 * energy_j) & (fall_w > 0)
            if not moving.any():
                break
            seconds = seconds + np.where(moving, excess_j, 0) / np.where(moving, fall_w, 1)
        return np.minimum(seconds, cheapest_s)


@dataclass(frozen=True)
class Phase:
    """The work, channel and energy limit of each UAV that transmits."""

    hardware: Hardware
    bandwidth_hz: float
    noise_w_per_hz: float
    cycles: Array
    bits: Array
    gain: Array
    limit_j: Array

    def __len__(self) -> int:
        return len(self.cycles)

    @property
    def noise_w(self) -> float:
        return self.bandwidth_hz * self.noise_w_per_hz

    @property
    def nat_s(self) -> Array:
        """a = S ln 2 / B: sending in u seconds takes a signal-to-noise ratio of expm1(a / u)."""
        return self.bits * np.log(2) / self.bandwidth_hz

    @property
    def fastest_compute_s(self) -> Array:
        return self.hardware.fastest_compute_s(self.cycles, self.limit_j)

    @property
    def cheapest_compute_s(self) -> Array:
        return self.cycles / self.hardware.cheapest_cpu_hz

    @property
    def shortest_upload_s(self) -> Array:
        """At full power, with the whole band and no interference."""
        return self.nat_s / np.log1p(self.hardware.max_power_w * self.gain / self.noise_w)

    @property
    def longest_upload_s(self) -> Array:
        """Beyond this, flying alone would use up what computing leaves."""
        spare_j = self.limit_j - self.hardware.least_working_energy_j(self.cycles)
        return spare_j / self.hardware.flight_power_w

    def duration_bounds_s(self) -> tuple[float, float]:
        """Times between which the phase's least duration lies, if it has one.

        The upper one is doubled, so that rounding cannot make it a deadline that binds.
        """
        return (
            float((self.fastest_compute_s + self.shortest_upload_s).max()),
            2 * float((self.cheapest_compute_s + self.longest_upload_s).max()),
        )

    def with_limits(self, limit_j: Array) -> Self:
        return replace(self, limit_j=limit_j)
