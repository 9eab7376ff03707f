"""Meeting a deadline with the least power: the step from which exact schedules are built.

Less interference lowers a UAV's time and its energy. So if each UAV in turn takes the least power
that meets the deadline, the next hears no more than under any feasible allocation, and the sweep
fails only if there is none. Feasibility is monotone in the deadline, which is then bisected.
"""

from collections.abc import Callable, Sequence
from math import expm1, log1p, sqrt
from typing import NamedTuple, TypeVar

import numpy as np

from .costs import Access, Allocation
from .phase import Array, Hardware, Phase

PRECISION = 1e-11
_NEWTON_STEPS = 100

T = TypeVar("T")
Choice = tuple[float, float]
"""A UAV's power in watts and clock in hertz."""


class Sender(NamedTuple):
    """One UAV of a phase in plain floats, which a sweep reads far faster than arrays."""

    cycles: float
    nat_s: float
    gain: float
    limit_j: float
    fastest_compute_s: float
    cheapest_compute_s: float
    longest_upload_s: float


LeastPower = Callable[[Sender, float, float], Choice | None]


def senders_of(phase: Phase) -> list[Sender]:
    columns = (getattr(phase, name).tolist() for name in Sender._fields)
    return list(map(Sender, *columns))


def least_power_for(hardware: Hardware) -> LeastPower:
    """The function (sender, deadline tau, interference J) -> its least power, or None.

    An upload of u seconds needs p(u) = (J / g) expm1(a / u), leaves t(u) = min(C / f_cheapest,
    tau - u) to compute, and costs phi(u) = e(t(u)) + (p(u) + delta) u. The least power is at the
    longest u with phi(u) within the limit. phi is convex, so Newton's steps from the right never
    pass that u, and reaching a falling stretch or the power limit proves that there is none.
    """
    max_power_w, flight_w = hardware.max_power_w, hardware.flight_power_w
    kappa, mu = hardware.cpu_energy_coefficient, hardware.cpu_energy_exponent

    def least_power(sender: Sender, deadline_s: float, heard_w: float) -> Choice | None:
        cycles, nat_s, gain, limit_j, fastest_s, cheapest_s, longest_s = sender
        unit_w = heard_w / gain
        shortest_s = nat_s / log1p(max_power_w / unit_w)
        # Both times are carried along: one may be too small to find by subtracting the other.
        upload_s, rest_s = deadline_s - fastest_s, fastest_s
        if upload_s > longest_s:
            upload_s, rest_s = longest_s, max(deadline_s - longest_s, fastest_s)
        for _ in range(_NEWTON_STEPS):
            if upload_s < shortest_s:
                break
            compute_s = rest_s if rest_s < cheapest_s else cheapest_s
            cpu_w = kappa * (cycles / compute_s) ** mu
            exponent = nat_s / upload_s
            power_w = unit_w * expm1(exponent)
            excess_j = (cpu_w + flight_w) * compute_s + (power_w + flight_w) * upload_s - limit_j
            if excess_j <= 1e-12 * limit_j:
                return power_w, cycles / compute_s
            slope_w = power_w + flight_w - (power_w + unit_w) * exponent
            if compute_s < cheapest_s:
                slope_w += (mu - 1) * cpu_w - flight_w
            if slope_w <= 0:
                break
            step_s = excess_j / slope_w
            upload_s, rest_s = upload_s - step_s, rest_s + step_s
        return None

    return least_power


def sweep(
    phase: Phase, senders: Sequence[Sender], order: Sequence[int], deadline_s: float
) -> list[Choice] | None:
    """Each UAV's least power, listed as in `order`, or None if the deadline cannot be met."""
    least_power = least_power_for(phase.hardware)
    heard_w = phase.noise_w
    choices = []
    for uav in order:
        sender = senders[uav]
        choice = least_power(sender, deadline_s, heard_w)
        if choice is None:
            return None
        heard_w += choice[0] * sender.gain
        choices.append(choice)
    return choices


def least_that_works(
    attempt: Callable[[float], T | None], low: float, high: float, precision: float = PRECISION
) -> tuple[float, T] | None:
    """The least value in [low, high] for which `attempt` gives a result, and that result."""
    if low > high or (best := attempt(high)) is None:
        return None
    while high > low * (1 + precision):
        middle = sqrt(low * high)
        if (result := attempt(middle)) is None:
            low = middle
        else:
            high, best = middle, result
    return high, best


def allocation_of(
    order: Sequence[int],
    choices: Sequence[Choice],
    access: Access = "cancellation",
    bandwidth_hz: Array | None = None,
) -> Allocation:
    """Put choices that are listed as in `order` back in the phase's own order."""
    by_uav = np.empty((len(order), 2))
    by_uav[list(order)] = choices
    return Allocation(by_uav[:, 0], by_uav[:, 1], order, access, bandwidth_hz)
