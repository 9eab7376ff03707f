"""Calls to the task contract as bytes, and its answers, events and errors as values."""

from functools import cache
from typing import Any

import eth_abi.abi as codec
from eth_hash.auto import keccak
from eth_utils.abi import abi_to_signature, collapse_if_tuple

from .. import WorkError
from .artifact import load_artifact
from .protocol import Phase

SELECTOR_BYTES = 4
SENTENCES = {
    "BadTerms": "the terms need a round, a committee seat, and an idle time longer than a turn.",
    "BadBudget": "a budget of {0} wei is under 1 wei a round, or over 2^120 - 1 wei.",
    "NotSponsor": "only the sponsor may do this, and {0} is not. Use the sponsor's key.",
    "WrongPhase": "the task is {0}, so this cannot be done now. Check its status.",
    "BadCluster": "UAV {0} has no users, a user share above 100%, or a share or sample count "
    "that differs from what it enrolled with.",
    "BadUser": "user {0} needs at least one sample, and a payout address that is neither zero "
    "nor the contract.",
    "AlreadyEnrolled": "{0} is in this task already. Give each party an address of its own.",
    "NoConsent": "{0} has not signed this enrolment for this task and chain.",
    "BadFleetSize": "a fleet has 2 to 500 UAVs, and this one would have {0}.",
    "IncompleteCluster": "some users of UAV {0} are not enrolled yet. Enrol them, then start.",
    "WrongTurn": "the task is at round {0}, turn {1}. Read its state and sign again.",
    "WrongParentModel": "the result must build on the latest model, {0}.",
    "WrongResultLength": "the result must have one score for each of the {0} UAVs.",
    "BadScore": "the UAV at index {0} has an unknown status or an accuracy above 100%.",
    "BadSignatureLength": "signatures have 65 bytes each, and these have {0} in all.",
    "NotInCommittee": "a signature recovers to {0}, which has no seat in this turn's committee. "
    "Have the committee sign exactly what is sent.",
    "DuplicateSigner": "{0} signed twice. Send one signature for each member.",
    "NoMajority": "{0} signatures are no majority of a committee of {1}.",
    "TooEarly": "this is allowed only in a block later than Unix time {0}. Wait until then.",
    "NotEnrolled": "{0} is not the sponsor, a UAV or a user of this task.",
    "PaymentRefused": "{0} does not accept ether. Its money stays owed to it.",
    "TooLittleGas": "the transaction has too little gas for all its claims. Give it more.",
}


class ContractError(WorkError):
    """The contract said no. `name` is its error's name, and `values` are that error's fields."""

    def __init__(self, name: str, values: tuple[Any, ...], sentence: str) -> None:
        self.name = name
        self.values = values
        super().__init__(f"The contract refused with {name}: {sentence}")


@cache
def _entries() -> dict[str, Any]:
    return {entry.get("name", entry["type"]): entry for entry in load_artifact().abi}


@cache
def _types(name: str, side: str) -> list[str]:
    return [collapse_if_tuple(each) for each in _entries()[name][side] if not each.get("indexed")]


@cache
def topic(name: str) -> bytes:
    """The hash of the signature of an event, a function or an error."""
    return keccak(abi_to_signature(_entries()[name]).encode())


def encode_creation(*values: Any) -> bytes:
    return load_artifact().creation_code + codec.encode(_types("constructor", "inputs"), values)


def encode_call(function: str, *values: Any) -> bytes:
    return topic(function)[:SELECTOR_BYTES] + codec.encode(_types(function, "inputs"), values)


def decode_output(function: str, data: bytes) -> tuple[Any, ...]:
    return codec.decode(_types(function, "outputs"), data)


def decode_event(event: str, data: bytes) -> tuple[Any, ...]:
    """The event's fields that are not indexed."""
    return codec.decode(_types(event, "inputs"), data)


def decode_error(data: bytes) -> WorkError:
    """The error to raise for a call that reverted with `data`."""
    for name, sentence in SENTENCES.items():
        if data[:SELECTOR_BYTES] == topic(name)[:SELECTOR_BYTES]:
            values = codec.decode(_types(name, "inputs"), data[SELECTOR_BYTES:])
            words = [f"0x{each.hex()}" if isinstance(each, bytes) else each for each in values]
            if name == "WrongPhase":
                words = [Phase(values[0]).name.lower()]
            return ContractError(name, values, sentence.format(*words))
    return WorkError(
        f"The contract reverted with data that it does not define (0x{data[:36].hex()}). "
        "The transaction may have run out of gas: run the command again."
    )
