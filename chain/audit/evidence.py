"""All that an audit reads from a node, at one block: the contract's code, views and logs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError
from eth_hash.auto import keccak
from eth_utils.address import to_checksum_address
from web3 import Web3

from ... import InputError, Progress, WorkError
from ..artifact import load_artifact
from ..logs import Log, get_logs
from ..protocol import Phase, Role, Terms
from ..rpc import Reverted, from_hex, request, to_hex
from .report import Account

MAX_ACCOUNTS = 1_000_000
ROSTER_PAGE = 500
PROGRESS_LOGS = 100

TERMS = "(bytes32,bytes32,bytes32,bytes32,uint24,uint16,uint16,uint32,uint32)"
RESULT = "(uint256,uint256,bytes32,bytes32,uint256[],uint256[],bytes32[])"
VIEWS = {
    "VERSION()": ["uint256"],
    "agreement()": [TERMS, "address", "uint256", "uint256"],
    "state()": ["(uint8,uint24,uint24,uint40,uint40,uint120)", "bytes32", "address[]", "uint256"],
    "fleet()": ["address[]", "(uint120,uint16,uint16,uint24,uint40,uint40)[]"],
    "roster(uint256,uint256)": ["(address,address,(uint8,uint32,uint16,uint32,uint120),uint256)[]"],
}
EVENTS = {  # The indexed fields, which come first, and the others.
    "Created": (["address"], ["uint256", TERMS]),
    "Enrolled": ([], ["(address,uint24,uint40,(address,address,uint32,bytes)[],bytes)"]),
    "Started": ([], ["uint256"]),
    "Settled": (["uint256"], ["uint256", RESULT, *["uint256[]"] * 3, "bytes"]),
    "TurnPassed": (["uint256"], ["uint256", "uint256"]),
    "Closed": ([], ["uint8", "uint256", "bytes"]),
    "Claimed": (["address", "address"], ["uint256"]),
}
NAMES = {
    keccak(f"{name}({','.join(indexed + others)})".encode()): name
    for name, (indexed, others) in EVENTS.items()
}


@dataclass(frozen=True)
class Event:
    name: str | None
    """None for a log that the task contract does not define."""
    tx: str
    fields: tuple[Any, ...]


class Clock(NamedTuple):
    """The contract's `Progress` struct."""

    phase: Phase
    rounds_settled: int
    turn: int
    turn_started_at: int
    round_started_at: int
    rewards_wei: int


class UavRecord(NamedTuple):
    """The address, then the contract's `Uav` struct."""

    address: str
    rewards_wei: int
    accuracy_bp: int
    skips_left: int
    user_share_ppm: int
    samples: int
    enrolled_samples: int


@dataclass(frozen=True)
class Storage:
    """All the storage that the contract's code acts on, as its views list it."""

    version: int
    terms: Terms
    budget_wei: int
    created_block: int
    clock: Clock
    model: bytes
    fleet: tuple[UavRecord, ...]
    accounts: tuple[Account, ...]
    positions: tuple[int, ...]
    """Where each account's own record says that it stands in `accounts`."""


@dataclass(frozen=True)
class Evidence:
    contract: str
    chain_id: int
    block: int
    block_hash: str
    code: bytes
    creation_input: bytes | None
    """None if another contract created this one, or the node lacks that transaction."""
    balance_wei: int
    storage: Storage
    events: list[Event]


def gather(w3: Web3, contract: str, progress: Progress | None) -> Evidence:
    """State comes first, as a node without an archive keeps it for a few blocks only."""
    head = request(w3, "eth_getBlockByNumber", "latest", False)
    tag, block = head["number"], int(head["number"], 16)
    chain_id = int(request(w3, "eth_chainId"), 16)
    code = from_hex(request(w3, "eth_getCode", contract, tag))
    if not code:
        raise InputError(
            f"Chain {chain_id} has no contract at {contract}. Check the address, and that the "
            "node serves the task's chain and was not reset."
        )
    balance_wei = int(request(w3, "eth_getBalance", contract, tag), 16)
    storage = _storage(w3, contract, tag)

    events: list[Event] = []
    first = min(storage.created_block, block)
    for log in get_logs(w3, contract, first, block):
        events.append(_event(log))
        if progress and len(events) % PROGRESS_LOGS == 0:
            progress("Reading blocks", log.block - first, block - first + 1)
    if progress:
        progress("Reading blocks", block - first + 1, block - first + 1)
    creation = _creation_input(w3, contract, events[0].tx) if events else None

    if (request(w3, "eth_getBlockByNumber", tag, False) or {}).get("hash") != head["hash"]:
        raise WorkError(f"Block {block} was replaced while the audit read it. Audit again.")
    return Evidence(
        contract, chain_id, block, head["hash"], code, creation, balance_wei, storage, events
    )


def _storage(w3: Web3, contract: str, tag: str) -> Storage:
    def view(signature: str, *numbers: int) -> tuple[Any, ...]:
        data = keccak(signature.encode())[:4] + encode(["uint256"] * len(numbers), numbers)
        output = request(w3, "eth_call", {"to": contract, "data": to_hex(data)}, tag)
        return decode(VIEWS[signature], from_hex(output))

    try:
        (version,) = view("VERSION()")
        if version == load_artifact().version:
            return _read_views(version, view)
        problem = (
            f"reports version {version} of the rules, and this release audits version "
            f"{load_artifact().version}. Audit it with the release that deployed it."
        )
    except (Reverted, DecodingError, OverflowError, ValueError):
        problem = (
            "is not a uavchain task: its views are missing, or hold what no task can. "
            "Check the address, and do not rely on this contract for payment."
        )
    raise InputError(f"The contract at {contract} {problem}")


def _read_views(version: int, view: Callable[..., tuple[Any, ...]]) -> Storage:
    terms, _, budget_wei, created_block = view("agreement()")
    (phase, *clock), model, _, count = view("state()")
    if count > MAX_ACCOUNTS:
        raise ValueError("more accounts than any task has")
    pages = (
        view("roster(uint256,uint256)", at, ROSTER_PAGE) for at in range(0, count, ROSTER_PAGE)
    )
    rows = [row for (page,) in pages for row in page]
    return Storage(
        version=version,
        terms=Terms(*terms),
        budget_wei=budget_wei,
        created_block=created_block,
        clock=Clock(Phase(phase), *clock),
        model=model,
        fleet=tuple(
            UavRecord(to_checksum_address(address), *record)
            for address, record in zip(*view("fleet()"), strict=True)
        ),
        accounts=tuple(_account(*row) for row in rows),
        positions=tuple(position for _, _, (_, position, *_), _ in rows),
    )


def _account(address: str, payee: str, record: tuple[int, ...], earned_wei: int) -> Account:
    role, _, uav, samples, withdrawn_wei = record
    return Account(
        address=to_checksum_address(address),
        role=Role(role),
        payee=to_checksum_address(payee),
        uav=None if role == Role.SPONSOR else uav,
        samples=samples,
        earned_wei=earned_wei,
        withdrawn_wei=withdrawn_wei,
    )


def _event(log: Log) -> Event:
    tx = to_hex(log.transaction)
    try:
        name = NAMES[log.topics[0]]
        indexed, others = EVENTS[name]
        return Event(name, tx, decode(indexed, b"".join(log.topics[1:])) + decode(others, log.data))
    except (LookupError, DecodingError, OverflowError):
        return Event(None, tx, ())


def _creation_input(w3: Web3, contract: str, tx: str) -> bytes | None:
    receipt = request(w3, "eth_getTransactionReceipt", tx) or {}
    if (receipt.get("contractAddress") or "").lower() != contract.lower():
        return None
    transaction = request(w3, "eth_getTransactionByHash", tx)
    return transaction and from_hex(transaction["input"])
