"""Whether a swarm's rounds fit its energy limits and, if not, the least limit that would do."""

from collections.abc import Callable
from math import ceil, floor, inf, log10

import numpy as np

from ... import InputError
from .baselines import solve_fdma, solve_noma, solve_tdma
from .deadline import least_that_works
from .exact import is_feasible
from .fleet import Fleet, Formation, formation_of
from .phase import Array, Phase

Feasible = Callable[[Phase], bool]

_DIGITS = 4
_SHARING_BASELINES: dict[str, Feasible] = {
    "noma": lambda phase: solve_noma(phase) is not None,
    "fdma": lambda phase: solve_fdma(phase, equal=False, precision=inf) is not None,
    "fdma-equal": lambda phase: solve_fdma(phase, equal=True, precision=inf) is not None,
    "tdma": lambda phase: solve_tdma(phase, precision=inf) is not None,
}


class InfeasibleSchedule(InputError):
    """No schedule keeps to the energy limit `key`; `least_j` is the least value that would do."""

    def __init__(self, message: str, key: str = "", least_j: float = 0.0) -> None:
        super().__init__(message)
        self.key, self.least_j = key, least_j


def check_rounds(
    fleet: Fleet, payload_bits: float, leaders: list[int | None] | None = None
) -> None:
    """Raise `InfeasibleSchedule` unless the worst round fits, under each of `leaders` (or any).

    The worst round has every follower upload `payload_bits`, the largest payload: fewer or smaller
    uploads only lower the interference. A baseline that is chosen must fit under the first leader;
    under the others, the exact solver may stand in for it.
    """
    formations = [formation_of(fleet, leader) for leader in leaders or fleet.leaders]
    faults = [_follower_fault(formations, payload_bits), _leader_fault(formations)]
    if found := [fault for fault in faults if fault]:
        message = " Also, ".join(map(str, found))
        raise InfeasibleSchedule(message, found[0].key, found[0].least_j)


def least_limit_j(phase: Phase, kept_j: Array | float, feasible: Feasible = is_feasible) -> float:
    """The least energy that makes the phase feasible when each limit is it or `kept_j`, if more."""

    def attempt(limit_j: float) -> bool | None:
        limits_j = np.maximum(np.full(len(phase), limit_j), kept_j)
        return feasible(phase.with_limits(limits_j)) or None

    low_j = float(phase.hardware.least_working_energy_j(phase.cycles).min())
    high_j = 2 * low_j
    while not attempt(high_j):
        low_j, high_j = high_j, 4 * high_j
    found = least_that_works(attempt, low_j, high_j, precision=1e-5)
    return found[0] if found else high_j


def _follower_fault(formations: list[Formation], payload_bits: float) -> InfeasibleSchedule | None:
    fleet = formations[0].fleet
    params = fleet.params
    training_j = fleet.hardware.least_working_energy_j(fleet.cycles)

    baseline = _SHARING_BASELINES.get(params.solver)

    def anyhow(phase: Phase) -> bool:
        return is_feasible(phase) or (baseline is not None and baseline(phase))

    cases = [(formations[0], baseline or anyhow), *((each, anyhow) for each in formations[1:])]

    def phase_of(formation: Formation) -> Phase:
        return formation.follower_phase(dict.fromkeys(formation.followers, payload_bits))

    if all((training_j <= each.limit_j).all() and fits(phase_of(each)) for each, fits in cases):
        return None

    # A list's larger entries stay as they are; a single number replaces every derived limit.
    listed = isinstance(params.follower_energy_j, tuple)
    kept_j = formations[0].limit_j if listed else np.zeros(len(fleet))
    least_j = float(training_j[training_j > kept_j].max(initial=0))
    for formation, fits in cases:
        phase, own_j = phase_of(formation), kept_j[formation.followers]
        if not fits(phase.with_limits(np.maximum(own_j, least_j))):
            least_j = least_limit_j(phase, own_j, fits)
    least_j = _rounded_up(least_j)

    short = np.flatnonzero(kept_j < least_j).tolist()
    which = f"its entries {short} (counted from 0)" if listed and len(short) <= 10 else "it"
    scheduler = f"{params.solver} " if baseline else ""
    return InfeasibleSchedule(
        f"no {scheduler}schedule lets every follower train and upload within "
        f"swarm.follower_energy_j ({_span(formations[0].limit_j)} J); "
        f"set {which} to at least {least_j:g}.",
        "swarm.follower_energy_j",
        least_j,
    )


def _leader_fault(formations: list[Formation]) -> InfeasibleSchedule | None:
    fleet = formations[0].fleet
    phases = [each.leader_phase(each.followers) for each in formations]
    if fleet.params.skip_rule != "none":
        for each in formations:
            largest = each.followers[fleet.update_bits[each.followers].argmax()]
            phases.append(each.leader_phase([largest], forced=True))
    if all(map(is_feasible, phases)):
        return None

    least_j = 0.0
    for phase in phases:
        if not is_feasible(phase.with_limits(np.array([least_j]))):
            least_j = least_limit_j(phase, 0)
    least_j = _rounded_up(least_j)
    return InfeasibleSchedule(
        "no schedule lets the leader merge and broadcast within swarm.leader_energy_j "
        f"({formations[0].leader_limit_j:.{_DIGITS}g} J); set it to at least {least_j:g}.",
        "swarm.leader_energy_j",
        least_j,
    )


def _rounded_up(value: float) -> float:
    unit = 10.0 ** (floor(log10(value)) - _DIGITS + 1)
    return float(f"{ceil(value / unit) * unit:.{_DIGITS}g}")


def _span(values: Array) -> str:
    ends = (f"{end:.{_DIGITS}g}" for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))
