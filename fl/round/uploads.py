"""The fleet's side of a round: each UAV trains, then uploads or sends a skip notice.

A skip notice commits to the hash of the unsent update. The committee calls some in at random, so a
UAV that skips without training is sometimes found out.
"""

from dataclasses import dataclass, replace

import numpy as np

from ... import Progress
from ...game.swarm.skip import Decision, decide_uploads
from ..learn.cheats import FORGERIES, Seen, forge, job_for
from ..learn.job import Job
from ..learn.layout import Size, Vector
from ..learn.seeds import derive, stream
from .mission import Mission
from .state import State


@dataclass(frozen=True, eq=False)
class Exchange:
    """What the committee hears, by each UAV's place in the fleet."""

    decision: Decision
    payloads: dict[int, bytes]
    """The encoded update of every UAV present, sent or not, in the order of their notices."""
    called_in: frozenset[int]
    """Uploaders that had sent a skip notice."""
    idle: frozenset[int]
    """Those that did no training."""

    @property
    def uploads(self) -> dict[int, bytes]:
        sent = set(self.decision.uploaders)
        return {uav: payload for uav, payload in self.payloads.items() if uav in sent}


def train(
    mission: Mission, state: State, number: int, progress: Progress | None = None
) -> dict[int, Vector]:
    """The update of each UAV that trains in round `number`, on the samples that it bought."""
    plan, jobs = mission.plan, {}
    for place, (uav, behaviour) in enumerate(zip(plan.uavs, plan.behaviours(number), strict=True)):
        indices = np.concatenate([sale.indices for sale in uav.sales])
        honest = Job(indices, derive(plan.scenario.seed, "train", number, uav.number))
        if behaviour != "absent" and (job := job_for(behaviour, honest)):
            jobs[place] = job
    updates = mission.learner.train(state.model, list(jobs.values()), progress)
    return dict(zip(jobs, updates, strict=True))


def skip_or_upload(
    mission: Mission, state: State, number: int, trained: dict[int, Vector], leader: int | None
) -> Exchange:
    """Apply the skip rule, call some skips in, and encode every update."""
    scenario, size = mission.plan.scenario, mission.learner.layout.size
    behaviours = mission.plan.behaviours(number)
    forgers = [uav for uav, behaviour in enumerate(behaviours) if behaviour in FORGERIES]
    nothing = np.zeros_like(state.model)
    updates = trained | dict.fromkeys(forgers, nothing)

    # An idle skipper learns whether it may skip by trying, and trains only if it may not.
    idlers = [uav for uav, behaviour in enumerate(behaviours) if behaviour == "idle-skip"]
    no_news = {uav: state.skip_memory.last_uploads.get(uav, nothing) for uav in idlers}
    decision = _decide(mission, state, number, updates | no_news, leader, forgers, idlers)
    idle = sorted(_would_skip(decision, leader).intersection(idlers))
    updates |= {uav: no_news[uav] for uav in idle}
    if busy := set(idlers) - set(idle):
        decision = _decide(mission, state, number, updates, leader, [*forgers, *busy], idle)

    payloads = {}
    for uav in sorted(updates.keys() - set(forgers)):
        buffers = updates[uav][size.weights :]
        payloads[uav] = mission.codec.encode(np.r_[decision.pending[uav][: size.weights], buffers])
    for uav in forgers:  # last, since a copy can only follow its source
        heard = [payloads[rival] for rival in decision.uploaders if payloads.get(rival)]
        rivals = [mission.codec.decode(payload) for payload in heard]
        seen = Seen(state.model, size, state.steps, state.overheard, rivals)
        forged = forge(behaviours[uav], seen, derive(scenario.seed, "forge", number, uav))
        payloads[uav] = mission.codec.encode(forged)

    chance = scenario.task.call_in_share if scenario.task.work_check else 0
    draws = stream(scenario.seed, "call in", number).random(len(behaviours))
    spared = tuple(uav for uav in decision.skippers if draws[uav] >= chance)
    called_in = _would_skip(decision, leader).difference(spared)
    decision = replace(
        decision,
        uploaders=tuple(sorted({*decision.uploaders, *called_in})),
        skippers=spared,
    )
    return Exchange(decision, payloads, called_in, frozenset([*forgers, *idle]))


def weights_only(update: Vector, size: Size) -> Vector:
    """The update with its buffers zeroed: no skip test weighs them, and none carries over."""
    if not size.buffers:
        return update
    return np.r_[update[: size.weights], np.zeros(size.buffers, np.float32)]


def _would_skip(decision: Decision, leader: int | None) -> frozenset[int]:
    """Who sent a skip notice. If every follower did, one was then made to upload."""
    forced = set(decision.uploaders) - {leader} if decision.forced else ()
    return frozenset([*decision.skippers, *forced])


def _decide(
    mission: Mission,
    state: State,
    number: int,
    updates: dict[int, Vector],
    leader: int | None,
    must_upload: list[int],
    idle: list[int],
) -> Decision:
    scenario, size = mission.plan.scenario, mission.learner.layout.size
    # A UAV that was last paid nothing would earn nothing by skipping.
    skips = [
        scenario.swarm.max_skips if uav in must_upload or not state.accuracies_bp[uav] else count
        for uav, count in enumerate(state.skips_in_a_row)
    ]
    residuals = {uav: rest for uav, rest in state.skip_memory.residuals.items() if uav not in idle}
    return decide_uploads(
        scenario.swarm,
        round_number=number,
        updates={uav: weights_only(update, size) for uav, update in updates.items()},
        samples=mission.plan.samples,
        leader=leader,
        last_step=weights_only(state.steps[-1], size) if state.steps else None,
        skips_in_a_row=skips,
        memory=replace(state.skip_memory, residuals=residuals),
        seed=derive(scenario.seed, "forced upload", number),
    )
