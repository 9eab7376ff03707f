"""What transactions did, read from the contract's events."""

from collections.abc import Iterator
from dataclasses import dataclass

from eth_utils.address import to_checksum_address
from web3.types import LogReceipt, TxReceipt

from . import abi
from .protocol import Result, Score, Status
from .rpc import to_hex
from .signing import SIGNATURE_BYTES

ADDRESS_BYTES = 20


@dataclass(frozen=True)
class Sent:
    tx: str
    gas: int


@dataclass(frozen=True)
class Reward:
    accuracy_bp: int
    """What the UAV was paid for: its score, the one that a skip keeps, or 0."""
    samples: int
    reward_wei: int
    """Its users' share included."""


@dataclass(frozen=True)
class Settlement:
    tx: str
    gas: int
    result: Result
    rewards: tuple[Reward, ...]
    """One for each UAV, in order of enrolment."""
    signatures: tuple[bytes, ...]


@dataclass(frozen=True)
class Payment:
    account: str
    payee: str
    amount_wei: int
    tx: str


def sent(receipt: TxReceipt) -> Sent:
    return Sent(to_hex(bytes(receipt["transactionHash"])), receipt["gasUsed"])


def emitted(receipt: TxReceipt, contract: str, event: str) -> Iterator[LogReceipt]:
    """The contract's own logs of one kind: a payee's code may emit look-alikes."""
    for log in receipt["logs"]:
        if log["address"] == contract and log["topics"][0] == abi.topic(event):
            yield log


def settlement(transaction: Sent, data: bytes) -> Settlement:
    """Decode the data of a `Settled` log."""
    _, struct, accuracies_bp, samples, rewards_wei, signatures = abi.decode_event("Settled", data)
    round, turn, parent_model, model, statuses, scores_bp, model_hashes = struct
    scores = tuple(map(Score, map(Status, statuses), scores_bp, model_hashes))
    starts = range(0, len(signatures), SIGNATURE_BYTES)
    return Settlement(
        transaction.tx,
        transaction.gas,
        Result(round, turn, parent_model, model, scores),
        tuple(map(Reward, accuracies_bp, samples, rewards_wei)),
        tuple(signatures[at : at + SIGNATURE_BYTES] for at in starts),
    )


def payments(receipt: TxReceipt, contract: str) -> Iterator[Payment]:
    for log in emitted(receipt, contract, "Claimed"):
        account, payee = (to_checksum_address(each[-ADDRESS_BYTES:]) for each in log["topics"][1:])
        yield Payment(account, payee, int.from_bytes(log["data"]), sent(receipt).tx)
