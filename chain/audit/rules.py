"""The rules of payment and election, written a second time, in Python's exact integers."""

from collections.abc import Sequence
from typing import NamedTuple

from ..protocol import Role, Status
from .report import Uav

MILLION = 10**6


class Standing(NamedTuple):
    """What a UAV was last paid for, and how many more skips keep that."""

    accuracy_bp: int = 0
    skips_left: int = 0


def next_standing(before: Standing, status: Status, score_bp: int, max_skips: int) -> Standing:
    """A skipper keeps its accuracy for `max_skips` rounds after an upload. An absence ends that."""
    if status is Status.UPLOADED:
        return Standing(score_bp, max_skips)
    if status is Status.SKIPPED and before.skips_left:
        return Standing(before.accuracy_bp, before.skips_left - 1)
    return Standing()


def weights(accuracies_bp: Sequence[int], uavs: Sequence[Uav]) -> list[int]:
    """w_m = accuracy_m x samples_m."""
    return [accuracy * uav.samples for accuracy, uav in zip(accuracies_bp, uavs, strict=True)]


def rewards(pot_wei: int, accuracies_bp: Sequence[int], uavs: Sequence[Uav]) -> tuple[int, ...]:
    """R_m = floor(pot x w_m / sum of w), or 0 if that sum is 0."""
    parts = weights(accuracies_bp, uavs)
    whole = sum(parts) or 1
    return tuple(pot_wei * part // whole for part in parts)


def earned(role: Role, samples: int, uav: Uav, lifetime_wei: int) -> int:
    """A UAV's or a user's part of all the rewards that `uav` has had.

    pool = floor(rewards x user_share). The UAV keeps the rest, and a user gets
    floor(pool x its samples / the UAV's samples).
    """
    pool_wei = lifetime_wei * uav.user_share_ppm // MILLION
    return lifetime_wei - pool_wei if role is Role.UAV else pool_wei * samples // uav.samples


def committee(uavs: Sequence[Uav], seats: int, round: int, turn: int) -> tuple[str, ...]:
    """UAVs in a row from index round - 1 + turn, wrapping round the fleet."""
    places = range(round - 1 + turn, round - 1 + turn + min(seats, len(uavs)))
    return tuple(uavs[place % len(uavs)].address for place in places)
