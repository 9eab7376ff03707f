"""One round's schedule: who computes and transmits when, and what it costs each of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .costs import TOLERANCE, Allocation, Costs, evaluate
from .exact import solve_exact
from .fleet import Fleet, Formation, formation_of
from .limits import least_limit_j
from .params import Solver, SwarmParams
from .phase import Phase
from .solvers import solve_followers, solve_leader

Activity = Literal["uploaded", "skipped", "absent", "trained", "merged"]


@dataclass(frozen=True)
class UavCosts:
    """What one UAV does in a round. Times count from the round's start."""

    activity: Activity
    """`trained` is the leader's own training, and `merged` its merging and broadcasting."""
    limit_j: float
    within_limits: bool = True
    power_w: float = 0.0
    cpu_hz: float = 0.0
    bandwidth_hz: float = 0.0
    compute_start_s: float = 0.0
    compute_s: float = 0.0
    send_start_s: float = 0.0
    send_s: float = 0.0
    compute_j: float = 0.0
    radio_j: float = 0.0
    flight_j: float = 0.0

    @property
    def energy_j(self) -> float:
        return self.compute_j + self.radio_j + self.flight_j


@dataclass(frozen=True)
class Latency:
    """A round's phases, one after another. The first two occur only when everyone skips."""

    wait_s: float
    call_s: float
    followers_s: float
    aggregate_s: float
    broadcast_s: float


@dataclass(frozen=True)
class RoundSchedule:
    """A round's schedule and costs."""

    round_s: float
    latency: Latency
    decoding_order: tuple[int, ...]
    """The uploaders' indices in the fleet, first decoded first."""
    uavs: tuple[UavCosts, ...]
    """Training and uploading, for each UAV of the fleet."""
    leader: UavCosts
    """Merging and broadcasting. Its `send_s` includes the call for a forced upload."""
    solver: Solver
    fell_back: bool
    """The scheduler found nothing feasible for a phase, which the exact solver then scheduled."""
    within_limits: bool
    optimum_s: float | None
    """The exact solver's round. FDMA and TDMA share the band differently: they may beat it, or keep
    to limits that it cannot, and then this is None."""
    gap: float | None
    """round_s / optimum_s - 1"""


@dataclass(frozen=True)
class _Solved:
    phase: Phase
    allocation: Allocation
    costs: Costs
    fell_back: bool


def schedule_round(
    fleet: Fleet,
    *,
    leader: int | None,
    payload_bits: Mapping[int, float],
    absent: Collection[int] = (),
    forced: bool = False,
    seed: int | Sequence[int] = 0,
) -> RoundSchedule:
    """Schedule a round in which the followers in `payload_bits` upload that many bits.

    Every other UAV that is not `absent` only trains. `forced` says that all of them skipped, so the
    leader waited out a full follower phase and then called on the one in `payload_bits`.

    This never fails, so a funded task is never stranded: if the scheduler finds nothing feasible
    the exact solver steps in, and if the limits cannot be kept, the result says that they are not.
    """
    formation = formation_of(fleet, leader)
    uploads = {uav: payload_bits[uav] for uav in sorted(payload_bits) if uav != leader}
    request = (formation, leader, uploads, set(absent), forced and bool(uploads))
    schedule = _schedule(*request, fleet.params, np.random.default_rng(seed))
    if fleet.params.solver == "exact":
        return schedule
    exact = _schedule(*request, SwarmParams(solver="exact"), np.random.default_rng(0))
    if not exact.within_limits:
        return replace(schedule, optimum_s=None, gap=None)
    return replace(schedule, optimum_s=exact.round_s, gap=schedule.round_s / exact.round_s - 1)


def _schedule(
    formation: Formation,
    leader: int | None,
    uploads: dict[int, float],
    absent: set[int],
    forced: bool,
    params: SwarmParams,
    rng: np.random.Generator,
) -> RoundSchedule:
    fleet, uploaders = formation.fleet, list(uploads)
    trainers = [uav for uav in range(len(fleet)) if uav not in uploads and uav not in absent]
    fastest_s = fleet.hardware.fastest_compute_s(fleet.cycles, formation.limit_j)
    training_s = float(fastest_s[trainers].max(initial=0))

    def solve(phase: Phase, solver: Callable[..., Allocation | None]) -> _Solved:
        return _solve(phase, solver(phase, params, rng))

    merge = solve(formation.leader_phase(uploaders, forced=forced), solve_leader)
    upload = solve(formation.follower_phase(uploads), solve_followers) if uploads else None
    followers_s = upload.costs.duration_s if upload else 0.0
    aggregate_s, broadcast_s = float(merge.costs.compute_s[0]), float(merge.costs.upload_s[0])
    if forced:
        everyone = dict.fromkeys(formation.followers, uploads[uploaders[0]])
        full_s = solve(formation.follower_phase(everyone), solve_followers).costs.duration_s
        wait_s, call_s = max(full_s, training_s), broadcast_s / 2
    else:
        wait_s, call_s, followers_s = 0.0, 0.0, max(followers_s, training_s)

    uavs = [UavCosts("absent", limit_j) for limit_j in formation.limit_j.tolist()]
    for uav in trainers:
        activity = "trained" if uav == leader else "skipped"
        uavs[uav] = _training(formation, uav, activity, wait_s or followers_s)
    order = []
    if upload:
        order = [uploaders[place] for place in upload.allocation.decoding_order]
        for uav, costs in zip(uploaders, _each(upload, "uploaded", wait_s + call_s), strict=True):
            uavs[uav] = costs
    [merging] = _each(merge, "merged", wait_s + call_s + followers_s)

    round_s = wait_s + followers_s + aggregate_s + broadcast_s
    return RoundSchedule(
        round_s=round_s,
        latency=Latency(wait_s, call_s, followers_s, aggregate_s, broadcast_s - call_s),
        decoding_order=tuple(order),
        uavs=tuple(uavs),
        leader=merging,
        solver=params.solver,
        fell_back=merge.fell_back or (upload is not None and upload.fell_back),
        within_limits=all(costs.within_limits for costs in (*uavs, merging)),
        optimum_s=round_s,
        gap=0.0,
    )


def _solve(phase: Phase, proposed: Allocation | None) -> _Solved:
    """Cost the scheduler's allocation, or else the exact one, under the least limits that allow."""
    allocation = proposed or solve_exact(phase)
    if allocation is None:
        raised_j = np.maximum(phase.limit_j, least_limit_j(phase, phase.limit_j))
        allocation = solve_exact(phase.with_limits(raised_j))
        assert allocation is not None
    return _Solved(phase, allocation, evaluate(phase, allocation), fell_back=proposed is None)


def _each(solved: _Solved, activity: Activity, start_s: float) -> list[UavCosts]:
    phase, allocation, costs = solved.phase, solved.allocation, solved.costs
    bands_hz = phase.bandwidth_hz if allocation.bandwidth_hz is None else allocation.bandwidth_hz
    columns = np.broadcast_arrays(
        phase.limit_j,
        costs.within_limits,
        allocation.power_w,
        allocation.cpu_hz,
        bands_hz,
        start_s,
        costs.compute_s,
        start_s + costs.upload_start_s,
        costs.upload_s,
        costs.compute_j,
        costs.radio_j,
        costs.flight_j,
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [UavCosts(activity, *row) for row in rows]


def _training(formation: Formation, uav: int, activity: Activity, available_s: float) -> UavCosts:
    """Training with nothing to send, as cheaply as the time available allows."""
    hardware, cycles = formation.fleet.hardware, formation.fleet.cycles[uav]
    cpu_hz = np.clip(cycles / available_s, hardware.cheapest_cpu_hz, hardware.max_cpu_hz)
    compute_s, limit_j = float(cycles / cpu_hz), float(formation.limit_j[uav])
    compute_j = float(hardware.cpu_power_w(cpu_hz)) * compute_s
    flight_j = hardware.flight_power_w * compute_s
    return UavCosts(
        activity,
        limit_j,
        within_limits=compute_j + flight_j <= limit_j * (1 + TOLERANCE),
        cpu_hz=float(cpu_hz),
        compute_s=compute_s,
        compute_j=compute_j,
        flight_j=flight_j,
    )
