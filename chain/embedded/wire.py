"""Stored blocks, transactions, receipts and logs in the JSON form of an Ethereum node."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import rlp
from eth_hash.auto import keccak
from rlp.exceptions import RLPException

from ..rpc import to_hex
from .store import Damaged

Json = dict[str, Any]

CHAIN_ID = 131277322940537  # eth-tester's
TOPIC_BYTES = 32


def _quantity(big_endian: bytes) -> str:
    return hex(int.from_bytes(big_endian))


def _access_list(entries: list[Any]) -> list[Json]:
    return [
        {"address": to_hex(address), "storageKeys": [to_hex(key) for key in keys]}
        for address, keys in entries
    ]


# Each field's JSON name and form, in the order of its RLP encoding.
HEADER_FIELDS = {
    "parentHash": to_hex,
    "sha3Uncles": to_hex,
    "miner": to_hex,
    "stateRoot": to_hex,
    "transactionsRoot": to_hex,
    "receiptsRoot": to_hex,
    "logsBloom": to_hex,
    "difficulty": _quantity,
    "number": _quantity,
    "gasLimit": _quantity,
    "gasUsed": _quantity,
    "timestamp": _quantity,
    "extraData": to_hex,
    "mixHash": to_hex,
    "nonce": to_hex,
    "baseFeePerGas": _quantity,
    "withdrawalsRoot": to_hex,
    "blobGasUsed": _quantity,
    "excessBlobGas": _quantity,
    "parentBeaconBlockRoot": to_hex,
    "requestsHash": to_hex,
}
TRANSACTION_TYPE = 2  # EIP-1559, the only kind that this chain takes
TRANSACTION_FIELDS = {
    "chainId": _quantity,
    "nonce": _quantity,
    "maxPriorityFeePerGas": _quantity,
    "maxFeePerGas": _quantity,
    "gas": _quantity,
    "to": lambda address: to_hex(address) if address else None,
    "value": _quantity,
    "input": to_hex,
    "accessList": _access_list,
    "yParity": _quantity,
    "r": _quantity,
    "s": _quantity,
}


@dataclass(frozen=True)
class Call:
    """A message to run without a signature. An empty `to` creates a contract."""

    sender: bytes
    to: bytes
    data: bytes
    value_wei: int


def require_hash(content: object, digest: bytes, name: str) -> None:
    if not isinstance(content, bytes) or keccak(content) != digest:
        raise Damaged(f"{name} does not match its hash")


@contextmanager
def _readable() -> Iterator[None]:
    """Report a stored value of the wrong form as damage. SQLite lets a column hold any type."""
    try:
        yield
    except (RLPException, AttributeError, TypeError, ValueError) as error:
        raise Damaged("a block, transaction or log cannot be decoded") from error


def _decode(encoded: bytes, fields: Json) -> Json:
    items: Any = rlp.decode(encoded)
    return {name: form(item) for (name, form), item in zip(fields.items(), items, strict=True)}


@_readable()
def header(database: sqlite3.Connection, number: int) -> Json:
    query = "SELECT hash, header_rlp FROM blocks WHERE number = ?"
    row = database.execute(query, (number,)).fetchone()
    if row is None:
        raise Damaged(f"block {number} is missing")
    require_hash(row[1], row[0], f"block {number}")
    return _decode(row[1], HEADER_FIELDS) | {"hash": to_hex(row[0])}


def block(database: sqlite3.Connection, number: int, full: bool) -> Json:
    held = [found] if (found := transaction(database, number)) else []
    listed = held if full else [each["hash"] for each in held]
    return header(database, number) | {"transactions": listed, "uncles": [], "withdrawals": []}


@_readable()
def transaction(database: sqlite3.Connection, number: int) -> Json | None:
    """Return the transaction of block `number`, if it has one."""
    query = "SELECT hash, raw, sender, gas_price_wei FROM transactions WHERE block = ?"
    if (row := database.execute(query, (number,)).fetchone()) is None:
        return None
    digest, raw, sender, price_wei = row
    require_hash(raw, digest, f"the transaction of block {number}")
    fields = _decode(raw[1:], TRANSACTION_FIELDS)
    return fields | {
        "type": hex(TRANSACTION_TYPE),
        "hash": to_hex(digest),
        "from": to_hex(sender),
        "gasPrice": hex(int(price_wei)),
        "v": fields["yParity"],
        "blockHash": header(database, number)["hash"],
        "blockNumber": hex(number),
        "transactionIndex": "0x0",
    }


@_readable()
def receipt(database: sqlite3.Connection, number: int) -> Json | None:
    """Return the receipt of the transaction of block `number`, if it has one."""
    if (mined := transaction(database, number)) is None:
        return None
    query = "SELECT created FROM transactions WHERE block = ?"
    (created,) = database.execute(query, (number,)).fetchone()
    its_block = header(database, number)
    shared = ("type", "from", "to", "blockHash", "blockNumber", "transactionIndex")
    return {name: mined[name] for name in shared} | {
        "transactionHash": mined["hash"],
        "status": "0x1",
        "contractAddress": to_hex(created) if created else None,
        "effectiveGasPrice": mined["gasPrice"],
        "gasUsed": its_block["gasUsed"],
        "cumulativeGasUsed": its_block["gasUsed"],
        "logsBloom": its_block["logsBloom"],
        "logs": logs(database, number, number, set(), []),
    }


@_readable()
def logs(
    database: sqlite3.Connection,
    first: int,
    last: int,
    addresses: set[bytes],
    wanted_topics: list[set[bytes]],
) -> list[Json]:
    """Return the matching logs of blocks `first` to `last`. An empty set matches anything."""
    rows = database.execute(
        "SELECT block, position, address, topics, data, blocks.hash, transactions.hash"
        " FROM logs JOIN blocks ON number = block JOIN transactions USING (block)"
        " WHERE block BETWEEN ? AND ? ORDER BY block, position",
        (first, last),
    ).fetchall()
    found = []
    for number, position, address, joined, data, block_hash, transaction_hash in rows:
        topics = [joined[at : at + TOPIC_BYTES] for at in range(0, len(joined), TOPIC_BYTES)]
        if (addresses and address not in addresses) or len(topics) < len(wanted_topics):
            continue
        if any(want and got not in want for want, got in zip(wanted_topics, topics, strict=False)):
            continue
        found.append(
            {
                "address": to_hex(address),
                "topics": [to_hex(topic) for topic in topics],
                "data": to_hex(data),
                "blockHash": to_hex(block_hash),
                "blockNumber": hex(number),
                "transactionHash": to_hex(transaction_hash),
                "transactionIndex": "0x0",
                "logIndex": hex(position),
                "removed": False,
            }
        )
    return found
