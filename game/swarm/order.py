"""Decoding orders for a given deadline. An order lists the UAV that is decoded last first."""

from collections.abc import Callable, Sequence

import numpy as np

from .deadline import Sender, least_power_for
from .phase import Phase

_UPLOAD_SHARES = np.linspace(1, 0, 24, endpoint=False)[:, None]


def quick_order_for(phase: Phase) -> Callable[[float], list[int]]:
    """The function deadline -> order that lists the UAV which bears least interference first.

    A UAV that uploads for u seconds can afford p = min(p_max, (E - e(t(u))) / u - delta), and so
    bears J = p g / expm1(a / u). Take the u with the largest J, from a grid, and sort by J + p g.
    This is earliest-deadline-first: optimal when no energy limit binds, and otherwise a heuristic.
    """
    hardware, nat_s = phase.hardware, phase.nat_s
    fastest_s, cheapest_s = phase.fastest_compute_s, phase.cheapest_compute_s
    shortest_s, longest_s = phase.shortest_upload_s, phase.longest_upload_s
    uavs = np.arange(len(phase))

    def quick_order(deadline_s: float) -> list[int]:
        room_s = np.minimum(deadline_s - fastest_s, longest_s) - shortest_s
        upload_s = shortest_s + _UPLOAD_SHARES * np.maximum(room_s, 0)
        compute_s = np.clip(deadline_s - upload_s, fastest_s, cheapest_s)
        spare_j = phase.limit_j - hardware.working_energy_j(phase.cycles, compute_s)
        power_w = np.minimum(spare_j / upload_s - hardware.flight_power_w, hardware.max_power_w)
        borne_w = power_w * phase.gain / np.expm1(nat_s / upload_s)
        best = borne_w.argmax(axis=0), uavs
        return np.argsort(borne_w[best] + power_w[best] * phase.gain, kind="stable").tolist()

    return quick_order


def feasible_order(phase: Phase, senders: Sequence[Sender], deadline_s: float) -> list[int] | None:
    """An order that meets the deadline, or None if no order does. It costs up to n 2^n steps.

    The least interference that a set A of UAVs can leave is
        J(A) = min over i in A of J(A - i) + g_i least_power_i(J(A - i)).
    Interference only grows, so a set is dropped once any UAV outside it fails against it.
    """
    least_power = least_power_for(phase.hardware)
    level: dict[int, tuple[float, list[int]]] = {0: (phase.noise_w, [])}
    for _ in senders:
        larger: dict[int, tuple[float, list[int]]] = {}
        for members, (heard_w, order) in level.items():
            steps = []
            for uav, sender in enumerate(senders):
                if members >> uav & 1:
                    continue
                if (choice := least_power(sender, deadline_s, heard_w)) is None:
                    break
                steps.append((uav, heard_w + choice[0] * sender.gain))
            else:
                for uav, total_w in steps:
                    known = larger.get(members | 1 << uav)
                    if known is None or total_w < known[0]:
                        larger[members | 1 << uav] = total_w, [*order, uav]
        level = larger
    return next((order for _, order in level.values()), None)
