"""Ending a task, and paying what it owes."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from .. import InputError, Progress
from ..chain.connection import advance_past
from ..chain.events import Sent
from ..chain.protocol import Phase
from .task.access import DEFAULT_DIRECTORY, TaskName, as_task
from .task.accounts import address_of, ids_by_address
from .task.jsonable import jsonable
from .task.launch import is_funded, mark_deployed, require_sponsor
from .task.recovery import hold, recover
from .task.settlement import finish, wrap_up_interrupted
from .task.writer import Writer


@dataclass(frozen=True)
class Payment:
    id: str
    address: str
    payee: str
    amount_wei: int
    tx: str | None
    """None if the payee refused the ether, which stays owed."""


@dataclass(frozen=True)
class Claimed:
    payments: tuple[Payment, ...]
    refused: tuple[Payment, ...]
    gas: int

    @property
    def paid_wei(self) -> int:
        return sum(payment.amount_wei for payment in self.payments)

    def to_json(self) -> dict[str, Any]:
        return jsonable(self) | {"paid_wei": str(self.paid_wei)}


@dataclass(frozen=True)
class Closed:
    phase: str
    """finished, abandoned or cancelled."""
    rounds_settled: int
    refund_wei: int
    """What the sponsor may now claim."""
    tx: str

    def to_json(self) -> dict[str, Any]:
        return jsonable(self)


def claim(
    task: TaskName = DEFAULT_DIRECTORY, who: str | None = None, *, progress: Progress | None = None
) -> Claimed:
    """Send what is owed to `who`, an id or an address, or else to everyone.

    An address at which users are paid claims for all of them.
    """
    with hold(as_task(task)) as writer:
        addresses = writer.manifest.addresses
        address = None if who is None else address_of(who, addresses)
        recover(writer, progress)
        contract = writer.contract
        if address is None:
            claims = [contract.claim_many(None, progress)]
        else:
            owners = [each for each in contract.accounts() if address in (each.address, each.payee)]
            if not owners:
                raise InputError(f"{address} has no account in this task, and is paid for none.")
            claims = [contract.claim(owner.address) for owner in owners]
    ids = ids_by_address(addresses)
    return Claimed(
        tuple(
            Payment(ids[paid.account], paid.account, paid.payee, paid.amount_wei, paid.tx)
            for each in claims
            for paid in each.payments
        ),
        tuple(
            Payment(ids[owed.address], owed.address, owed.payee, owed.claimable_wei, None)
            for each in claims
            for owed in each.refused
        ),
        sum(sent.gas for each in claims for sent in each.transactions),
    )


def close(task: TaskName = DEFAULT_DIRECTORY, *, progress: Progress | None = None) -> Closed:
    """End the task before its last round, so that the sponsor can claim what nobody earned.

    The committee signs an early finish. If none can, the task is closed once its idle time is
    over. One that never started is cancelled.
    """
    with hold(as_task(task)) as writer:
        if not is_funded(writer):
            raise InputError(
                f"The deployment in {writer.directory.root} stopped before any money moved, so "
                "there is nothing to close. Delete that task's files, or finish it with run-round."
            )
        wrap_up_interrupted(writer, progress)
        sent = _close(writer, progress)
        mark_deployed(writer)
        contract, state = writer.contract, writer.contract.state()
        refund_wei = contract.claimable(contract.agreement.sponsor)
    return Closed(state.phase.name.lower(), state.rounds_settled, refund_wei, sent.tx)


def _close(writer: Writer, progress: Progress | None) -> Sent:
    contract, state = writer.contract, writer.contract.state()
    if state.is_closed:
        raise InputError(
            f"The task is already over ({state.phase.name.lower()}). `uavchain claim --all` pays "
            "out what it owes."
        )
    if state.phase is Phase.ENROLLING:
        require_sponsor(writer)
        return contract.cancel()
    if sent := finish(writer, progress):
        return sent
    if not advance_past(contract.w3, state.idle_deadline):
        when = datetime.fromtimestamp(state.idle_deadline, UTC)
        raise InputError(
            "Too many UAVs are absent for any committee to sign an early finish. Anyone may close "
            f"the task after {when:%Y-%m-%d %H:%M} UTC: run this again then."
        )
    return contract.abandon()
