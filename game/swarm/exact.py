"""The shortest phase: exact powers and clocks, and the best decoding order for small swarms."""

from collections.abc import Callable, Sequence

from .costs import Allocation
from .deadline import PRECISION, Choice, Sender, allocation_of, least_that_works, senders_of, sweep
from .order import feasible_order, quick_order_for
from .phase import Phase

BEST_ORDER_LIMIT = 10
"""Up to this many uploaders the decoding order is proven best; beyond, it is the quick order."""

_Plan = tuple[Sequence[int], list[Choice]]


def solve_exact(phase: Phase, order: Sequence[int] | None = None) -> Allocation | None:
    """The allocation with the least duration, in `order` if one is given; None if infeasible."""
    senders = senders_of(phase)
    low_s, high_s = phase.duration_bounds_s()
    free_order = order is None and len(phase) > 1
    order_at = quick_order_for(phase) if free_order else _always(order or [0])
    found = least_that_works(_attempt(phase, senders, order_at), low_s, high_s)

    # One search of all orders, just under the best time so far, finds a better one or ends it.
    while free_order and len(phase) <= BEST_ORDER_LIMIT:
        target_s = found[0] * (1 - 100 * PRECISION) if found else high_s
        if target_s < low_s or (better := feasible_order(phase, senders, target_s)) is None:
            break
        found = least_that_works(_attempt(phase, senders, _always(better)), low_s, target_s)
    return allocation_of(*found[1]) if found else None


def is_feasible(phase: Phase) -> bool:
    """Whether `solve_exact` finds an allocation, at the cost of one of its steps."""
    senders = senders_of(phase)
    low_s, high_s = phase.duration_bounds_s()
    if low_s > high_s:
        return False
    if sweep(phase, senders, quick_order_for(phase)(high_s), high_s) is not None:
        return True
    return len(phase) <= BEST_ORDER_LIMIT and feasible_order(phase, senders, high_s) is not None


def _always(order: Sequence[int]) -> Callable[[float], Sequence[int]]:
    return lambda _: order


def _attempt(
    phase: Phase, senders: Sequence[Sender], order_at: Callable[[float], Sequence[int]]
) -> Callable[[float], _Plan | None]:
    def attempt(deadline_s: float) -> _Plan | None:
        order = order_at(deadline_s)
        choices = sweep(phase, senders, order, deadline_s)
        return None if choices is None else (order, choices)

    return attempt
