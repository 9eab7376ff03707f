"""Simpler ways to share the band, each solved as well as its rules allow.

An infinite `precision` asks only whether there is a schedule at all.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from .costs import Allocation
from .deadline import (
    PRECISION,
    Choice,
    Sender,
    allocation_of,
    least_power_for,
    least_that_works,
    senders_of,
)
from .phase import Array, Phase

FIXED_FOLLOWER: Choice = (0.01, 3e8)
FIXED_LEADER: Choice = (0.15, 3.5e8)

_GOLDEN = (sqrt(5) - 1) / 2
_GOLDEN_STEPS = 60
_NARROWEST_BAND = 1e-12
_LARGEST_EXPONENT = 200.0


def solve_fixed(phase: Phase, choice: Choice) -> Allocation:
    """One power and clock for everyone, in index order, whatever the energy limits say."""
    hardware = phase.hardware
    power_w = min(choice[0], hardware.max_power_w)
    cpu_hz = min(max(choice[1], hardware.min_cpu_hz), hardware.max_cpu_hz)
    return allocation_of(range(len(phase)), [(power_w, cpu_hz)] * len(phase))


def solve_noma(phase: Phase, order: Sequence[int] | None = None) -> Allocation | None:
    """Everyone computes, then all share one slot of u seconds: minimise u + max t.

    The slot fixes the powers, and each t is the shortest that the remaining energy allows. The sum
    is convex in u. Unless `order` is given, the UAV that bears least interference comes first.
    """
    hardware, nat_s = phase.hardware, phase.nat_s
    longest_s = phase.longest_upload_s
    low_s, high_s = float(phase.shortest_upload_s.max()), float(longest_s.min())
    if low_s > high_s:
        return None

    def share(slot_s: float) -> tuple[tuple[float, float], Allocation]:
        affordable_w = hardware.flight_power_w * (longest_s / slot_s - 1)
        allowed_w = np.clip(affordable_w, 1e-30, hardware.max_power_w)
        borne_w = allowed_w * phase.gain / -np.expm1(-nat_s / slot_s)
        listed = np.argsort(borne_w, kind="stable") if order is None else np.array(order)
        power_w = powers_w(phase, listed, np.full(len(phase), slot_s))
        spare_j = phase.limit_j - (power_w + hardware.flight_power_w) * slot_s
        compute_s = hardware.fastest_compute_s(phase.cycles, spare_j)
        rank = max(float((power_w / allowed_w).max()), 1.0), slot_s + float(compute_s.max())
        return rank, Allocation(power_w, phase.cycles / compute_s, listed.tolist(), "slot")

    # Golden section on (how far over the limits, duration) also finds a narrow feasible stretch.
    for _ in range(_GOLDEN_STEPS):
        stretch = (high_s / low_s) ** _GOLDEN
        left_s, right_s = high_s / stretch, low_s * stretch
        if share(left_s)[0] < share(right_s)[0]:
            high_s = right_s
        else:
            low_s = left_s
    rank, allocation = min(share(low_s), share(high_s), key=lambda result: result[0])
    return allocation if rank[0] == 1 else None


def powers_w(phase: Phase, order: np.ndarray, upload_s: Array) -> Array:
    """The powers at which uploads take `upload_s` (the last axis is the UAV), decoded by `order`.

    p_i = (J_i / g_i) expm1(a_i / u_i),   J_(i+1) = J_i exp(a_i / u_i)
    """
    exponents = np.minimum(phase.nat_s / upload_s, _LARGEST_EXPONENT)
    listed = exponents[..., order]
    before = np.empty_like(exponents)
    before[..., order] = np.minimum(np.cumsum(listed, axis=-1) - listed, _LARGEST_EXPONENT)
    return phase.noise_w / phase.gain * np.exp(before) * np.expm1(exponents)


def solve_fdma(phase: Phase, *, equal: bool, precision: float = PRECISION) -> Allocation | None:
    """Each UAV has a band of its own: an equal one, or the narrowest that meets the deadline."""
    least_power, senders = least_power_for(phase.hardware), senders_of(phase)

    def in_band(sender: Sender, deadline_s: float, share: float) -> Choice | None:
        narrowed = Sender(sender.cycles, sender.nat_s / share, *sender[2:])
        return least_power(narrowed, deadline_s, phase.noise_w * share)

    def band_of(sender: Sender, deadline_s: float) -> tuple[float, Choice] | None:
        low, high = (1 / len(phase),) * 2 if equal else (_NARROWEST_BAND, 1.0)
        return least_that_works(lambda share: in_band(sender, deadline_s, share), low, high, 1e-7)

    def attempt(deadline_s: float) -> Allocation | None:
        shares, choices = [], []
        for sender in senders:
            if (band := band_of(sender, deadline_s)) is None:
                return None
            shares.append(band[0])
            choices.append(band[1])
        if not equal and sum(shares) > 1:
            return None
        bands_hz = phase.bandwidth_hz * np.array(shares)
        return allocation_of(range(len(phase)), choices, "bands", bands_hz)

    found = least_that_works(attempt, *phase.duration_bounds_s(), precision)
    return found[1] if found else None


def solve_tdma(phase: Phase, precision: float = PRECISION) -> Allocation | None:
    """One UAV at a time has the whole band, the one that can finish computing soonest first."""
    least_power, senders = least_power_for(phase.hardware), senders_of(phase)

    def turn(sender: Sender, free_s: float) -> tuple[float, Choice] | None:
        # Nothing is gained by finishing the computation before the band is free.
        ready_s = min(max(sender.fastest_compute_s, free_s), sender.cheapest_compute_s)
        waiting = sender._replace(fastest_compute_s=ready_s)
        found = least_that_works(
            lambda deadline_s: least_power(waiting, deadline_s, phase.noise_w),
            ready_s,
            2 * (sender.cheapest_compute_s + sender.longest_upload_s),
            precision,
        )
        return found and (found[0] + max(free_s - ready_s, 0), found[1])

    order = np.argsort(phase.fastest_compute_s, kind="stable").tolist()
    free_s, choices = 0.0, []
    for uav in order:
        if (taken := turn(senders[uav], free_s)) is None:
            return None
        free_s = taken[0]
        choices.append(taken[1])
    return allocation_of(order, choices, "turns")
