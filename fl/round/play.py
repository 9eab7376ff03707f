"""One round, from training to a result that most of a committee will sign."""

import hashlib
from dataclasses import dataclass

from ... import Progress, WorkError
from ...chain.protocol import FULL_ACCURACY_BP
from ...game.swarm.round import schedule_round
from ...game.swarm.skip import contributions, remember
from ..learn import checkpoint
from ..learn.cheats import FORGERIES
from ..learn.layout import Vector
from ..learn.seeds import derive
from ..task.records import PassedTurn, RoundRecord, Status, UavRound
from . import committee, turns
from .committee import MALFORMED, Mark
from .mission import Mission
from .state import State
from .uploads import Exchange, skip_or_upload, train, weights_only

FORGER_MEMORY_ROUNDS = 64


@dataclass(frozen=True, eq=False)
class Played:
    record: RoundRecord
    state: State
    checkpoint: bytes
    exchange: Exchange


@dataclass(frozen=True, eq=False)
class _Agreed:
    """The turn that found a majority."""

    turn: int
    leader: int | None
    signers: list[int]
    passed: list[PassedTurn]
    lie: str | None
    exchange: Exchange
    received: dict[int, Vector]
    marks: turns.Marks


def play_round(
    mission: Mission,
    state: State,
    number: int,
    first_turn: int = 0,
    progress: Progress | None = None,
) -> Played:
    """Train, skip or upload, score, agree and merge. The same arguments give the same bits."""
    trained = train(mission, state, number, progress)
    agreed = _take_turns(mission, state, number, trained, first_turn)
    after = _merge(mission, state, number, agreed)
    saved = checkpoint.to_bytes(after.model, mission.learner.layout)
    record = _record(mission, number, agreed, after, digest(saved))
    return Played(record, after, saved, agreed.exchange)


def digest(content: bytes) -> str:
    """The hash by which the contract knows a checkpoint or an upload."""
    return f"0x{hashlib.sha256(content).hexdigest()}"


def _take_turns(
    mission: Mission, state: State, number: int, trained: dict[int, Vector], first_turn: int
) -> _Agreed:
    plan, behaviours = mission.plan, mission.plan.behaviours(number)

    def hear(leader: int | None) -> tuple[Exchange, dict[int, Vector], turns.Marks]:
        exchange = skip_or_upload(mission, state, number, trained, leader)
        received = committee.decode(mission.codec, exchange.uploads)
        marks = committee.score(mission, number, state.model, received, state.work_history)
        return exchange, received, dict.fromkeys(exchange.uploads, Mark(0, MALFORMED)) | marks

    if plan.market is None:
        return _Agreed(0, None, [], [], None, *hear(None))

    passed = []
    for turn in range(first_turn + len(plan.uavs)):
        members = turns.elected(plan, number, turn)
        leader = members[0]
        reason = turns.silence(members, behaviours)
        if reason is None and turn < first_turn:
            reason = "its deadline ran out"
        if reason is None:
            exchange, received, marks = hear(leader)
            marks, reason = turns.proposal(marks, leader, behaviours[leader])
            signers = turns.signers(members, behaviours, is_true=reason is None)
            if turns.is_majority(signers, members):
                return _Agreed(turn, leader, signers, passed, reason, exchange, received, marks)
        passed.append(PassedTurn(turn, plan.uavs[leader].id, reason or ""))
    raise WorkError(
        f"Round {number} cannot settle: too many UAVs are dead or lying for any committee to "
        "agree. `uavchain close` ends the task and frees what nobody earned."
    )


def _merge(mission: Mission, state: State, number: int, agreed: _Agreed) -> State:
    plan, size, decision = mission.plan, mission.learner.layout.size, agreed.exchange.decision
    accuracies_bp = [0] * len(plan.uavs)
    skips_in_a_row = [0] * len(plan.uavs)
    for uav in decision.skippers:
        accuracies_bp[uav] = state.accuracies_bp[uav]
        skips_in_a_row[uav] = state.skips_in_a_row[uav] + 1
    for uav, mark in agreed.marks.items():
        accuracies_bp[uav] = mark.accuracy_bp

    accepted = {uav: update for uav, update in agreed.received.items() if accuracies_bp[uav]}
    updates = contributions(state.skip_memory, decision, accepted)
    model = committee.merged(state.model, updates, committee.pay_weights(plan, accuracies_bp))

    step, steps, overheard = model - state.model, (), ()
    if any(uav.behaviour in FORGERIES for uav in plan.scenario.uavs.values()):
        heard = list(accepted.values())
        steps = state.steps[-FORGER_MEMORY_ROUNDS:]
        overheard = state.overheard[-FORGER_MEMORY_ROUNDS:]
        overheard += (heard[number % len(heard)],) if heard else ()
    carried = {uav: weights_only(update, size) for uav, update in accepted.items()}
    return State(
        model,
        tuple(accuracies_bp),
        tuple(skips_in_a_row),
        (*steps, step),
        overheard,
        remember(plan.scenario.swarm, state.skip_memory, decision, carried),
        committee.extend_history(mission, state.work_history, agreed.received, step),
    )


def _record(
    mission: Mission, number: int, agreed: _Agreed, after: State, model_hash: str
) -> RoundRecord:
    plan, learner, exchange = mission.plan, mission.learner, agreed.exchange
    on_air = {uav: len(sent) for uav, sent in exchange.uploads.items() if uav != agreed.leader}
    workless = {uav for uav in range(len(plan.uavs)) if uav not in exchange.payloads}
    workless |= exchange.idle - exchange.uploads.keys()
    schedule = schedule_round(
        mission.fleet,
        leader=agreed.leader,
        payload_bits={uav: 8 * sent for uav, sent in on_air.items() if sent},
        absent=workless,
        forced=exchange.decision.forced,
        seed=derive(plan.scenario.seed, "schedule", number),
    )
    test = learner.score(after.model, learner.data.test)
    return RoundRecord(
        round=number,
        turn=agreed.turn,
        aggregator=None if agreed.leader is None else plan.uavs[agreed.leader].id,
        signers=tuple(plan.uavs[uav].id for uav in agreed.signers),
        passed_turns=tuple(agreed.passed),
        lie=agreed.lie,
        reward_wei=plan.pot_wei,
        model_hash=model_hash,
        loss=learner.score(after.model, mission.validation(number)).loss,
        test_accuracy=test.accuracy_bp / FULL_ACCURACY_BP,
        test_loss=test.loss,
        uploads=len(on_air),
        uplink_bytes=sum(on_air.values()),
        forced=exchange.decision.forced,
        skip_tests=exchange.decision.tests,
        uavs=_uav_rounds(mission, number, agreed, after, on_air),
        schedule=schedule,
    )


def _uav_rounds(
    mission: Mission, number: int, agreed: _Agreed, after: State, on_air: dict[int, int]
) -> tuple[UavRound, ...]:
    plan, exchange = mission.plan, agreed.exchange
    weights, behaviours = committee.pay_weights(plan, after.accuracies_bp), plan.behaviours(number)
    total = sum(weights) or 1
    statuses: dict[int, Status] = dict.fromkeys(exchange.decision.skippers, "skipped")
    statuses |= dict.fromkeys(agreed.marks, "uploaded")
    return tuple(
        UavRound(
            id=uav.id,
            status=statuses.get(place, "absent"),
            behaviour=behaviours[place],
            accuracy_bp=after.accuracies_bp[place],
            samples=uav.samples,
            reward_wei=plan.pot_wei * weights[place] // total,
            model_hash=digest(exchange.payloads[place]) if place in statuses else None,
            upload_bytes=on_air.get(place, 0),
            called_in=place in exchange.called_in,
            rejected=agreed.marks[place].rejected if place in agreed.marks else None,
        )
        for place, uav in enumerate(plan.uavs)
    )
