"""Who uploads, what each UAV then contributes to the merge, and what it must remember.

With I UAVs, a_i a UAV's share of the data, d the last global step and beta `upload_threshold`:

    eaflm     skip if |I a_i U_i|^2 <= |d|^2 / beta; a skipper contributes nothing
    lag       the same test on U_i less its last upload, which stands in for it when it skips
    literal   eaflm with 1 - beta for beta, as its paper prints it: at beta = 1 everyone skips

lag saves most uploads, but at a low threshold its stale updates overshoot. eaflm is steadier.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .params import SwarmParams

Vector = NDArray[np.float32]
Vectors = Mapping[int, Vector]


@dataclass(frozen=True)
class SkipMemory:
    """The vectors that survive a round, by UAV. Both are empty unless a setting needs them."""

    residuals: Vectors = field(default_factory=dict)
    """What compression or a skip left unsent."""
    last_uploads: Vectors = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    """Which of the UAVs present upload. The leader is always among them."""

    uploaders: tuple[int, ...]
    skippers: tuple[int, ...]
    forced: bool
    """Every follower skipped, so one of them, drawn at random, is among the uploaders."""
    tests: int
    """How many UAVs ran the skip test."""
    pending: Vectors
    """What each UAV present has to send: its update plus its residual."""


def decide_uploads(
    params: SwarmParams,
    *,
    round_number: int,
    updates: Vectors,
    samples: Sequence[int],
    leader: int | None,
    last_step: Vector | None,
    skips_in_a_row: Sequence[int],
    memory: SkipMemory,
    seed: int | Sequence[int],
) -> Decision:
    """Apply the skip rule to the `updates` of the UAVs present. Rounds count from 1.

    `samples` and `skips_in_a_row` cover the whole fleet. A UAV with `max_skips` or more there must
    upload, and so must everyone while there is no `last_step`.
    """
    pending = {
        uav: updates[uav] + memory.residuals[uav] if uav in memory.residuals else updates[uav]
        for uav in sorted(updates)
    }
    followers = [uav for uav in pending if uav != leader]
    free = [uav for uav in followers if skips_in_a_row[uav] < params.max_skips]
    if params.skip_rule == "lag":
        free = [uav for uav in free if uav in memory.last_uploads]
    literal = params.skip_rule == "literal"
    skipping_is_off = params.skip_rule == "none" or (params.upload_threshold == 1 and not literal)

    tests = 0
    if last_step is None or skipping_is_off:
        skippers = []
    elif (round_number - 2) % params.check_every:
        skippers = [uav for uav in free if skips_in_a_row[uav] > 0]
    else:
        beta = 1 - params.upload_threshold if literal else params.upload_threshold
        bound, mean_samples = _squared_norm(last_step), sum(samples) / len(samples)

        def is_lazy(uav: int) -> bool:
            news = pending[uav]
            if params.skip_rule == "lag":
                news = news - memory.last_uploads[uav]
            return beta * (samples[uav] / mean_samples) ** 2 * _squared_norm(news) <= bound

        skippers, tests = list(filter(is_lazy, free)), len(free)

    forced = bool(followers) and len(skippers) == len(followers)
    if forced:
        skippers.pop(np.random.default_rng(seed).integers(len(skippers)))
    uploaders = sorted(set(pending) - set(skippers))
    return Decision(tuple(uploaders), tuple(skippers), forced, tests, pending)


def remember(
    params: SwarmParams, memory: SkipMemory, decision: Decision, received: Vectors
) -> SkipMemory:
    """The memory for the next round, given each upload as the leader decoded it.

    Leave a rejected upload out of `received`, and its UAV starts afresh.
    """
    residuals, last_uploads = dict(memory.residuals), dict(memory.last_uploads)
    for uav in decision.uploaders:
        residuals.pop(uav, None)
        last_uploads.pop(uav, None)
    for uav, upload in received.items():
        if params.compression != "none":
            residuals[uav] = decision.pending[uav] - upload
        if params.skip_rule == "lag":
            last_uploads[uav] = upload
    if params.error_feedback and params.skip_rule != "lag":
        residuals |= {uav: decision.pending[uav] for uav in decision.skippers}
    return SkipMemory(residuals, last_uploads)


def contributions(memory: SkipMemory, decision: Decision, received: Vectors) -> dict[int, Vector]:
    """The updates to merge, in UAV order: the uploads, and under LAG each skipper's last one.

    Weigh them by their share of all paid UAVs, skippers included. Scaling the weights up to make
    good the skipped share wrecks accuracy on skewed data.
    """
    kept = memory.last_uploads
    merged = {uav: kept[uav] for uav in decision.skippers if uav in kept} | dict(received)
    return dict(sorted(merged.items()))


def _squared_norm(vector: Vector) -> float:
    # Not a dot product, whose last bits depend on the machine's BLAS and its threads.
    return float(np.square(vector, dtype=np.float64).sum())
