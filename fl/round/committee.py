"""The committee's side of a round: score each upload, then merge. A deep audit redoes both."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..learn.codec import Codec, MalformedUpdate
from ..learn.layout import Vector
from ..learn.merge import merge
from ..learn.seeds import derive
from ..task.plan import Plan
from .mission import Mission

MALFORMED = "it is misshapen, or holds a NaN or an infinity"
LEAST_SAMPLES_CHECKED = 4  # honest work on fewer can give the same update every round


@dataclass(frozen=True)
class Mark:
    """What an upload is worth."""

    accuracy_bp: int
    rejected: str | None = None
    """Why it scores zero whatever its accuracy."""
    slack_bp: int = 0
    """How far another processor's rounding could move the accuracy."""


def decode(codec: Codec, uploads: Mapping[int, bytes]) -> dict[int, Vector]:
    """The uploads that are well formed, in their order of arrival."""
    received = {}
    for uav, payload in uploads.items():
        with suppress(MalformedUpdate):
            received[uav] = codec.decode(payload)
    return received


def score(
    mission: Mission, number: int, model: Vector, received: Mapping[int, Vector], history: bytes
) -> dict[int, Mark]:
    """Each decoded upload's accuracy on the round's validation images, if it shows work."""
    scenario, learner = mission.plan.scenario, mission.learner
    images, updates = mission.validation(number), list(received.values())
    faults: list[str | None] = [None] * len(updates)
    if scenario.task.work_check and updates:
        from ..learn import work

        seed = derive(scenario.seed, "work check", number)
        compressed = mission.codec.topk_share is not None
        found = work.check(learner, model, updates, images, history, seed, compressed)
        samples = mission.plan.samples
        faults = [
            fault if samples[uav] >= LEAST_SAMPLES_CHECKED else None
            for uav, fault in zip(received, found, strict=True)
        ]
    scores = learner.score_updates(model, updates, images)
    return {
        uav: Mark(0, fault) if fault else Mark(found.accuracy_bp, slack_bp=found.slack_bp)
        for uav, found, fault in zip(received, scores, faults, strict=True)
    }


def extend_history(
    mission: Mission, history: bytes, received: Mapping[int, Vector], step: Vector
) -> bytes:
    """What the work check must know of this round in later ones."""
    if not mission.plan.scenario.task.work_check:
        return b""
    from ..learn import work

    vectors, codec = [*received.values(), step], mission.codec
    if codec.topk_share is not None and (payload := codec.encode(step)):
        vectors.append(codec.decode(payload))  # as a forger would have to send it
    return work.remember(history, mission.learner.layout, vectors)


def pay_weights(plan: Plan, accuracies_bp: Sequence[int]) -> list[int]:
    """Accuracy x volume. A swarm on its own weighs by volume alone, as its paper does."""
    merits = accuracies_bp if plan.market else [min(accuracy, 1) for accuracy in accuracies_bp]
    return [merit * samples for merit, samples in zip(merits, plan.samples, strict=True)]


def merged(model: Vector, updates: Mapping[int, Vector], weights: Sequence[int]) -> Vector:
    """w + sum of a_m u_m in fleet order, a_m being a UAV's share of all the weights."""
    order, total = sorted(updates), sum(weights) or 1
    return merge(model, [updates[uav] for uav in order], [weights[uav] / total for uav in order])
