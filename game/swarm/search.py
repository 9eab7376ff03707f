"""The landscape that the ant colony and the particle swarm search, and the latter's settings.

Good powers span many orders of magnitude, and a search over them gets lost. So a point of the unit
cube gives durations: a deadline, then each UAV's computing time, then how much of the rest it
spends uploading. The powers follow in decoding order, and broken limits are penalised.
"""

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


class Landscape:
    """Scores points for one phase, and remembers the best feasible one that it has seen."""

    def __init__(self, phase: Phase) -> None:
        self.phase = phase
        self.dimensions = 1 + 2 * len(phase)
        self.best: Allocation | None = None
        self._best_s = np.inf
        self._low_s, high_s = phase.duration_bounds_s()
        self._high_s = max(high_s, self._low_s)
        self._fastest_s, self._cheapest_s = phase.fastest_compute_s, phase.cheapest_compute_s
        self._shortest_s = phase.shortest_upload_s
        self._longest_s = np.maximum(phase.longest_upload_s, self._shortest_s)
        self._quick_order = quick_order_for(phase)
        self._order = np.array(self._quick_order(self._high_s))
        self._ordered_at = 0

    def cost(self, points: Array, step: int) -> Array:
        """F = T / (a lower bound on T) + penalty, for each row of `points`."""
        phase, hardware = self.phase, self.phase.hardware
        if self.best and step >= self._ordered_at + _REORDER_EVERY:
            self._order, self._ordered_at = np.array(self._quick_order(self._best_s)), step

        compute_s, upload_s = self._durations_s(points)
        power_w = powers_w(phase, self._order, upload_s)
        energy_j = hardware.working_energy_j(phase.cycles, compute_s)
        energy_j += (power_w + hardware.flight_power_w) * upload_s
        used = np.maximum(energy_j / phase.limit_j, power_w / hardware.max_power_w)
        excess = np.clip(used - 1, 0, _LARGEST_EXCESS)
        duration_s = (compute_s + upload_s).max(axis=1)

        feasible_s = np.where(excess.any(axis=1), np.inf, duration_s)
        if feasible_s[row := feasible_s.argmin()] < self._best_s:
            self._best_s = float(feasible_s[row])
            cpu_hz = phase.cycles / compute_s[row]
            self.best = Allocation(power_w[row], cpu_hz, self._order.tolist())
        return duration_s / self._low_s + penalty(excess, step)

    def _durations_s(self, points: Array) -> tuple[Array, Array]:
        deadline, slowness, airtime = np.split(points, [1, 1 + len(self.phase)], axis=1)
        deadline_s = self._low_s * (self._high_s / self._low_s) ** (deadline**2)
        slowest_s = np.minimum(self._cheapest_s, deadline_s - self._shortest_s)
        compute_s = self._fastest_s + slowness * (slowest_s - self._fastest_s)
        room_s = np.minimum(deadline_s - compute_s, self._longest_s)
        return compute_s, self._shortest_s + airtime * (room_s - self._shortest_s)


def solve_pso(
    phase: Phase, rng: np.random.Generator, particles: int, steps: int
) -> Allocation | None:
    """The best feasible allocation that a particle swarm visits, if any."""
    landscape = Landscape(phase)
    particle_swarm(
        lambda points, step: landscape.cost(points[0], step)[None],
        np.zeros((1, landscape.dimensions)),
        np.ones((1, landscape.dimensions)),
        rng,
        particles=particles,
        steps=steps,
        inertia=0.729,
        pull=1.494,
        max_speed=0.2,
        cost_changes=True,
    )
    return landscape.best
