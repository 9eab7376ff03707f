"""Who leads a turn, what a lying aggregator proposes, and who signs it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from ...chain.protocol import FULL_ACCURACY_BP
from ..task.params import Behaviour, Lie
from ..task.plan import Plan
from .committee import Mark

Marks = Mapping[int, Mark]


def elected(plan: Plan, number: int, turn: int) -> list[int]:
    """The contract's committee for a turn, as places in the fleet. The first is the aggregator."""
    size = len(plan.uavs)
    seats = min(plan.scenario.task.committee, size)
    return [(number - 1 + turn + seat) % size for seat in range(seats)]


def is_majority(signers: Sequence[int], committee: Sequence[int]) -> bool:
    return 2 * len(signers) > len(committee)


def silence(committee: Sequence[int], behaviours: Sequence[Behaviour]) -> str | None:
    """Why a committee cannot agree on anything at all, if it cannot."""
    if behaviours[committee[0]] in ("absent", "dead-aggregator"):
        return "the aggregator proposed nothing"
    if not is_majority(signers(committee, behaviours, is_true=True), committee):
        return "most of the committee was absent"
    return None


def proposal(marks: Marks, aggregator: int, behaviour: Behaviour) -> tuple[Marks, str | None]:
    """The marks that an aggregator puts forward, and how they lie, if they do."""
    if behaviour == "inflate" and marks[aggregator].accuracy_bp < FULL_ACCURACY_BP:
        inflated = replace(marks[aggregator], accuracy_bp=FULL_ACCURACY_BP, rejected=None)
        return {**marks, aggregator: inflated}, "the aggregator inflated its own accuracy"
    rivals = [uav for uav in marks if uav != aggregator]
    if behaviour == "drop-rival" and rivals:
        best = max(rivals, key=lambda uav: marks[uav].accuracy_bp)
        kept = {uav: mark for uav, mark in marks.items() if uav != best}
        return kept, "the aggregator left out a rival's upload"
    return marks, None


def signers(committee: Sequence[int], behaviours: Sequence[Behaviour], is_true: bool) -> list[int]:
    """An honest member signs only what it finds itself. A liar signs anything."""
    present = [uav for uav in committee if behaviours[uav] != "absent"]
    return [uav for uav in present if is_true or behaviours[uav] in get_args(Lie)]
