"""A round on the chain: sign its notices and result, pass failed turns, settle, and wrap up."""

import time

from ... import Progress, WorkError
from ...chain.connection import advance_past
from ...chain.events import Sent, Settlement
from ...chain.protocol import NO_HASH, Phase, Result, Score, Status
from ...chain.rpc import from_hex, to_hex
from ...chain.signing import sign
from ...chain.state import State
from ..round import turns
from ..round.play import Played, digest
from . import archive, files
from .records import RoundRecord, SettledRound
from .writer import Writer

POLL_S = 2
CLOCK_SLACK_S = 30


def sign_notices(writer: Writer, played: Played) -> tuple[archive.Notice, ...]:
    exchange, notices = played.exchange, []
    skipping = exchange.called_in.union(exchange.decision.skippers)
    for uav, payload in exchange.payloads.items():
        status = Status.SKIPPED if uav in skipping else Status.UPLOADED
        model_hash = digest(payload)
        message = writer.contract.domain.notice(played.record.round, status, from_hex(model_hash))
        signature = sign(writer.key(writer.plan.uavs[uav].id), message)
        notices.append(archive.Notice(uav, uav in skipping, model_hash, to_hex(signature)))
    return tuple(notices)


def settle(writer: Writer, record: RoundRecord, progress: Progress | None) -> Settlement:
    """Pass each turn that failed, then send the result with a majority's signatures."""
    contract, state = writer.contract, _reach_turn(writer, record.turn, progress)
    scores = tuple(
        Score(
            Status[uav.status.upper()],
            uav.accuracy_bp if uav.uploaded else 0,
            from_hex(uav.model_hash) if uav.model_hash else NO_HASH,
        )
        for uav in record.uavs
    )
    result = Result(record.round, record.turn, state.model, from_hex(record.model_hash), scores)
    approval = contract.domain.approval(result)
    signers = record.signers[: state.majority]
    return contract.settle(result, [sign(writer.key(uav), approval) for uav in signers])


def wrap_up(writer: Writer, settlement: Settlement, progress: Progress | None) -> SettledRound:
    """All that follows a settlement. It can be done again, until its last step marks it done."""
    directory, task, result = writer.directory, writer.plan.scenario.task, settlement.result
    record = archive.read_record(directory, result.round)
    files.write(
        directory.model_file, archive.read_checkpoint(directory, result.round, result.model)
    )
    if task.is_met(record.loss) and writer.contract.state().phase is Phase.RUNNING:
        finish(writer, progress)
    archive.prune(directory, result.round, task.keep_rounds)
    files.remove(directory.state_file(result.round - 1))
    addresses = tuple(writer.manifest.addresses[uav.id] for uav in record.uavs)
    return SettledRound(**vars(record), tx=settlement.tx, gas=settlement.gas, addresses=addresses)


def wrap_up_interrupted(writer: Writer, progress: Progress | None) -> SettledRound | None:
    """Wrap up the latest round, if the command that settled it did not live to."""
    number = writer.contract.state().rounds_settled
    if number == 0 or not writer.directory.state_file(number - 1).exists():
        return None
    if (settlement := writer.contract.settlement(number)) is None:
        raise WorkError(f"The node has no log of round {number}. Name another node with --rpc.")
    return wrap_up(writer, settlement, progress)


def finish(writer: Writer, progress: Progress | None) -> Sent | None:
    """End the task by the signatures of the first committee that is mostly alive, if any is."""
    plan, contract = writer.plan, writer.contract
    state = contract.state()
    behaviours = plan.behaviours(state.round)
    for turn in range(state.turn, state.turn + len(plan.uavs)):
        members = turns.elected(plan, state.round, turn)
        signers = turns.signers(members, behaviours, is_true=True)
        if turns.is_majority(signers, members):
            state = _reach_turn(writer, turn, progress)
            message = contract.domain.finish(state.round, state.turn, state.model)
            return contract.finish(sign(writer.key(plan.uavs[uav].id), message) for uav in signers)
    return None


def _reach_turn(writer: Writer, turn: int, progress: Progress | None) -> State:
    while (state := writer.contract.state()).turn < turn:
        _wait_past(writer, state.deadline, progress)
        writer.contract.pass_turn(state.round, state.turn)
    return state


def _wait_past(writer: Writer, deadline: int, progress: Progress | None) -> None:
    """Move a development chain's clock past the deadline, or else wait for it."""
    turn_s = writer.plan.scenario.task.turn_s
    while not advance_past(writer.sender.w3, deadline):
        if (left_s := deadline - int(time.time())) < -CLOCK_SLACK_S:
            return  # a chain that mines only on demand
        if progress is not None:
            progress("Waiting for the turn to end", turn_s - min(max(left_s, 0), turn_s), turn_s)
        time.sleep(POLL_S)
