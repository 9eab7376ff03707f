"""The JSON-RPC methods of the embedded chain, for web3 in this process and for `uavchain node`."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eth_hash.auto import keccak

from ..rpc import Provider, Refused, from_hex, to_hex
from . import store, wire
from .wire import CHAIN_ID, Call, Json

if TYPE_CHECKING:
    from .backend import Backend

CLIENT_NAME = "uavchain"
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
ADDRESS_BYTES = 20
HEAD_TAGS = ("latest", "pending", "safe", "finalized")


class EmbeddedProvider(Provider):
    """Answers each request from the file as it is then, so it sees other processes' blocks."""

    def __init__(self, path: Path, read_only: bool) -> None:
        super().__init__()
        self.path = path
        self.read_only = read_only
        self.database: sqlite3.Connection = store.connect(path, read_only)
        self.lock = threading.Lock()

    def close(self) -> None:
        with self.lock:
            self.database.close()

    def answer(self, method: str, params: list[Any]) -> Any:
        if method in WRITES and self.read_only:
            raise Refused("this chain is open read-only", METHOD_NOT_FOUND)
        if (handler := READS.get(method) or WRITES.get(method)) is None:
            raise Refused(f"the method {method!r} is not supported", METHOD_NOT_FOUND)
        with self.lock, store.explained(self.path):
            try:
                return handler(self.database, *params)
            except (TypeError, ValueError, AttributeError, OverflowError) as error:
                raise Refused(f"invalid params for {method}", INVALID_PARAMS) from error


def _evm(database: sqlite3.Connection) -> AbstractContextManager["Backend"]:
    from .backend import backend  # Blocks, receipts and logs are read without this slow import.

    return backend(database)


def _address(text: str) -> bytes:
    if len(address := from_hex(text)) != ADDRESS_BYTES:
        raise ValueError("not an address")
    return address


def _call(fields: Json) -> Call:
    return Call(
        sender=_address(fields["from"]) if fields.get("from") else bytes(ADDRESS_BYTES),
        to=_address(fields["to"]) if fields.get("to") else b"",
        data=from_hex(fields.get("input") or fields.get("data") or ""),
        value_wei=int(fields.get("value") or "0", 16),
    )


def _find(database: sqlite3.Connection, name: str | Json) -> int | None:
    """Return the number of the block with this tag, number or hash, if there is one."""
    if isinstance(name, dict):  # EIP-1898
        name = str(name.get("blockHash") or name.get("blockNumber"))
    if len(name) == len("0x") + 64:
        query = "SELECT max(number) FROM blocks WHERE hash = ?"
        return database.execute(query, (from_hex(name),)).fetchone()[0]
    head = store.head_number(database)
    number = head if name in HEAD_TAGS else 0 if name == "earliest" else int(name, 16)
    return number if 0 <= number <= head else None


def _number(database: sqlite3.Connection, name: str | Json) -> int:
    if (number := _find(database, name)) is None:
        raise Refused("header not found")
    return number


def _block(database: sqlite3.Connection, name: str, full: bool = False) -> Json | None:
    number = _find(database, name)
    return None if number is None else wire.block(database, number, full)


def _block_receipts(database: sqlite3.Connection, name: str) -> list[Json]:
    return [found] if (found := wire.receipt(database, _number(database, name))) else []


def _by_transaction_hash(form: Callable[[sqlite3.Connection, int], Any]) -> Callable[..., Any]:
    def handler(database: sqlite3.Connection, digest: str) -> Json | None:
        query = "SELECT block FROM transactions WHERE hash = ?"
        row = database.execute(query, (from_hex(digest),)).fetchone()
        return row and form(database, row[0])

    return handler


def _logs(database: sqlite3.Connection, query: Json) -> list[Json]:
    def choices(value: str | list[str] | None) -> set[bytes]:
        return {from_hex(each) for each in ([value] if isinstance(value, str) else value or [])}

    if pinned := query.get("blockHash"):
        first = last = _number(database, pinned)
    else:
        first = _find(database, query.get("fromBlock") or "latest")
        last = _find(database, query.get("toBlock") or "latest")
    if first is None:
        return []
    if last is None:
        last = store.head_number(database)
    topics = [choices(each) for each in query.get("topics") or []]
    return wire.logs(database, first, last, choices(query.get("address")), topics)


def _account(read: Callable[["Backend", Any, Any], str]) -> Callable[..., str]:
    def handler(database: sqlite3.Connection, address: str, block: str = "latest") -> str:
        number = _number(database, block)
        with _evm(database) as evm:
            return read(evm, _address(address), number)

    return handler


def _storage(database: sqlite3.Connection, address: str, slot: str, block: str = "latest") -> str:
    index = int.from_bytes(int(slot, 16).to_bytes(32))  # Overflows unless it is a slot.
    read = _account(lambda evm, account, at: f"0x{evm.get_storage(account, index, at):064x}")
    return read(database, address, block)


def _output(database: sqlite3.Connection, fields: Json, block: str = "latest") -> str:
    number = _number(database, block)
    with _evm(database) as evm:
        return to_hex(evm.output_of(_call(fields), number))


def _estimate(database: sqlite3.Connection, fields: Json, block: str = "pending") -> str:
    if _number(database, block) != store.head_number(database):
        raise Refused("gas is estimated for the next block only")
    with _evm(database) as evm:
        return hex(evm.gas_for(_call(fields)))


def _gas_price(database: sqlite3.Connection) -> str:
    with _evm(database) as evm:
        return hex(evm.get_base_fee("pending"))


def _send(database: sqlite3.Connection, raw: str) -> str:
    with store.transaction(database), _evm(database) as evm:
        evm.mine(from_hex(raw), int(time.time()))
    return to_hex(keccak(from_hex(raw)))


def _mine(database: sqlite3.Connection, timestamp: int = 0) -> str:
    with store.transaction(database), _evm(database) as evm:
        evm.mine(None, max(timestamp, int(time.time())))
    return "0x0"


READS: dict[str, Callable[..., Any]] = {
    "web3_clientVersion": lambda _: CLIENT_NAME,
    "net_version": lambda _: str(CHAIN_ID),
    "eth_chainId": lambda _: hex(CHAIN_ID),
    "eth_syncing": lambda _: False,
    "eth_accounts": lambda _: [],
    "eth_blockNumber": lambda database: hex(store.head_number(database)),
    "eth_gasPrice": _gas_price,
    "eth_maxPriorityFeePerGas": lambda _: "0x0",
    "eth_getBlockByNumber": _block,
    "eth_getBlockByHash": _block,
    "eth_getBlockReceipts": _block_receipts,
    "eth_getTransactionByHash": _by_transaction_hash(wire.transaction),
    "eth_getTransactionReceipt": _by_transaction_hash(wire.receipt),
    "eth_getLogs": _logs,
    "eth_getBalance": _account(lambda evm, account, at: hex(evm.get_balance(account, at))),
    "eth_getTransactionCount": _account(lambda evm, account, at: hex(evm.get_nonce(account, at))),
    "eth_getCode": _account(lambda evm, account, at: to_hex(evm.get_code(account, at))),
    "eth_getStorageAt": _storage,
    "eth_call": _output,
    "eth_estimateGas": _estimate,
}
WRITES: dict[str, Callable[..., Any]] = {"eth_sendRawTransaction": _send, "evm_mine": _mine}
