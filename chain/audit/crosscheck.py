"""The contract as it stands, against the shipped code and against what its logs lead to."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ..artifact import load_artifact
from .evidence import Clock, Evidence, UavRecord
from .replay import Replay
from .report import Finding

HARMLESS_AT_CREATION = ("Created", "Enrolled")
HINTS = {
    "withdrawn_wei": " The node may be leaving out a Claimed log.",
    "turn": " The node may be leaving out a TurnPassed log.",
    "turn_started_at": " The node may be leaving out a TurnPassed log.",
}


def code(evidence: Evidence) -> Iterator[Finding]:
    artifact = load_artifact()
    if evidence.code != artifact.runtime_code:
        message = f"The code is not version {artifact.version} of the task contract."
        yield Finding("code", message, account=evidence.contract)
    if not evidence.events:
        return
    first = evidence.events[0]
    creation = evidence.creation_input
    if creation is not None and not creation.startswith(artifact.creation_code):
        message = "The contract was created by other code than the task contract's constructor."
        yield Finding("code", message, account=evidence.contract, tx=first.tx)
    # A constructor can log anything, such as a claim that it never paid.
    for event in evidence.events if first.name == "Created" else ():
        if event.tx == first.tx and event.name not in HARMLESS_AT_CREATION:
            message = f"The creating transaction has a {event.name or 'strange'} log of its own."
            yield Finding("code", message, tx=event.tx)


def storage(evidence: Evidence, replay: Replay) -> Iterator[Finding]:
    """With equal code and equal storage, the contract will go on as the rules say."""
    held = evidence.storage
    assert replay.phase is not None  # The logs were complete, so `Created` was among them.
    clock = Clock(
        replay.phase,
        len(replay.rounds),
        replay.turn,
        replay.turn_started_at,
        replay.round_started_at,
        replay.rewards_wei,
    )
    yield from _differences(
        held.clock._asdict()
        | {"model": held.model.hex(), "uavs": len(held.fleet), "accounts": len(held.accounts)},
        clock._asdict()
        | {"model": replay.model.hex(), "uavs": len(replay.uavs), "accounts": len(replay.enrolled)},
    )
    for record, uav, book in zip(held.fleet, replay.uavs, replay.books, strict=False):
        due = UavRecord(
            uav.address,
            book.rewards_wei,
            *book.standing,
            uav.user_share_ppm,
            uav.samples,
            book.enrolled_samples,
        )
        yield from _differences(record._asdict(), due._asdict(), uav.address)
    rows = zip(held.accounts, held.positions, replay.enrolled, strict=False)
    for index, (account, position, address) in enumerate(rows):
        if (account, position) != (expected := replay.account(address), index):
            shown = asdict(account) | {"position": position}
            yield from _differences(shown, asdict(expected) | {"position": index}, address)


def balance(evidence: Evidence) -> Iterator[Finding]:
    """More than the books say is forced ether, and no fault."""
    held = evidence.storage
    due_wei = held.budget_wei - sum(account.withdrawn_wei for account in held.accounts)
    if evidence.balance_wei < due_wei:
        message = f"The contract holds {evidence.balance_wei} wei, and should hold {due_wei}."
        difference = evidence.balance_wei - due_wei
        yield Finding("balance", message, account=evidence.contract, difference_wei=difference)


def _differences(
    held: dict[str, Any], due: dict[str, Any], account: str | None = None
) -> Iterator[Finding]:
    for name, value in held.items():
        if value != due[name]:
            message = f"The contract has {name} = {value}, and its logs lead to {due[name]}."
            difference = value - due[name] if name.endswith("_wei") else None
            yield Finding(
                "storage", message + HINTS.get(name, ""), account=account, difference_wei=difference
            )
