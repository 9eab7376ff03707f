"""The landscape that the ant colony and the particle swarm search, and the latter's settings.

Good powers span many orders of magnitude, and a search over them gets lost. So a candidate is each
UAV's upload time. The powers follow in decoding order, each clock is the fastest that the remaining
energy allows, and broken limits are penalised.
"""

from typing import NamedTuple

import numpy as np

from ..pso import particle_swarm
from .baselines import powers_w
from .costs import Allocation
from .order import quick_order_for
from .phase import Array, Phase

_REORDER_EVERY = 10
_PENALTY_STAGES = (0.001, 0.1, 1.0)
_PENALTY_WEIGHTS = np.array([10.0, 20.0, 100.0, 300.0])
_LARGEST_EXCESS = 1e100


def penalty(excess: Array, step: int) -> Array:
    """The multi-stage penalty k^1.5 sum(theta(q) q^y) of relative excesses q, over the last axis.

    theta is 10, 20, 100 or 300 as q passes 0.001, 0.1 and 1; y is 1 below 1 and 2 above.
    """
    weights = _PENALTY_WEIGHTS[np.searchsorted(_PENALTY_STAGES, excess)]
    return step**1.5 * (weights * excess * np.maximum(excess, 1)).sum(axis=-1)


class Scores(NamedTuple):
    cost: Array
    """F = T / (a lower bound on T) + penalty, for each candidate."""
    finish_s: Array
    """When each UAV of each candidate is done."""
    affordable_s: Array
    """How long each could upload for at its present power."""

    def rows(self, chosen: np.ndarray) -> "Scores":
        return Scores(*(column[chosen] for column in self))


class Landscape:
    """Scores candidates for one phase, and remembers the best feasible one that it has seen."""

    def __init__(self, phase: Phase) -> None:
        self.phase = phase
        self.best: Allocation | None = None
        self.shortest_s = phase.shortest_upload_s
        self.longest_s = np.maximum(phase.longest_upload_s, self.shortest_s)
        self._best_s = np.inf
        self._low_s, high_s = phase.duration_bounds_s()
        self._high_s = max(high_s, self._low_s)
        self._fastest_s = phase.fastest_compute_s
        self._working_j = phase.hardware.least_working_energy_j(phase.cycles)
        self._quick_order = quick_order_for(phase)
        self._order = np.array(self._quick_order(self._high_s))
        self._ordered_at = 0

    def uploads_s(self, deadline: Array, airtime: Array) -> Array:
        """Candidates from numbers in [0, 1]: a deadline, and the share of its room to upload in."""
        deadline_s = self._low_s * (self._high_s / self._low_s) ** (deadline**2)
        room_s = np.minimum(deadline_s - self._fastest_s, self.longest_s)
        return self.shortest_s + airtime * (room_s - self.shortest_s)

    def score(self, upload_s: Array, step: int) -> Scores:
        """Score each row of upload times. The decoding order follows the best time so far."""
        phase, hardware = self.phase, self.phase.hardware
        if self.best and step >= self._ordered_at + _REORDER_EVERY:
            self._order, self._ordered_at = np.array(self._quick_order(self._best_s)), step

        power_w = powers_w(phase, self._order, upload_s)
        sending_j = (power_w + hardware.flight_power_w) * upload_s
        compute_s = hardware.fastest_compute_s(phase.cycles, phase.limit_j - sending_j)
        energy_used = (self._working_j + sending_j) / phase.limit_j
        used = np.maximum(energy_used, power_w / hardware.max_power_w)
        excess = np.clip(used - 1, 0, _LARGEST_EXCESS)
        finish_s = compute_s + upload_s
        duration_s = finish_s.max(axis=1)

        feasible_s = np.where(excess.any(axis=1), np.inf, duration_s)
        if feasible_s[row := feasible_s.argmin()] < self._best_s:
            self._best_s = float(feasible_s[row])
            cpu_hz = phase.cycles / compute_s[row]
            self.best = Allocation(power_w[row], cpu_hz, self._order.tolist())
        affordable_s = upload_s * (phase.limit_j - self._working_j) / sending_j
        return Scores(duration_s / self._low_s + penalty(excess, step), finish_s, affordable_s)


def solve_pso(
    phase: Phase, rng: np.random.Generator, particles: int, steps: int
) -> Allocation | None:
    """The best feasible allocation that a particle swarm visits, if any."""
    landscape = Landscape(phase)

    def cost(points: Array, step: int) -> Array:
        upload_s = landscape.uploads_s(points[0, :, :1], points[0, :, 1:])
        return landscape.score(upload_s, step).cost[None]

    corner = np.ones((1, 1 + len(phase)))
    particle_swarm(
        cost,
        0 * corner,
        corner,
        rng,
        particles=particles,
        steps=steps,
        inertia=0.729,
        pull=1.494,
        max_speed=0.2,
        cost_changes=True,
    )
    return landscape.best
