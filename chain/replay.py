"""Re-execute the embedded chain from its genesis, and compare the outcome with what is stored.

The signed transactions and the block times determine everything else in the file, so any other
edit shows. Someone who cuts off the newest blocks or mines the same transactions at other times
leaves a valid chain, but one with another head: compare the block hash that the audit prints.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from eth_utils.exceptions import ValidationError

from .. import Progress
from .embedded import store, wire
from .embedded.backend import backend, write_genesis
from .rpc import Refused, Reverted

UNPLAYABLE = (Refused, Reverted, store.Damaged, ValidationError, ValueError)
ROWS_OF_A_BLOCK = {
    "transaction or receipt": "SELECT * FROM transactions WHERE block = ?",
    "header": "SELECT * FROM blocks WHERE number = ?",
    "logs": "SELECT * FROM logs WHERE block = ? ORDER BY position",
}
WHOLE_TABLES = {
    "genesis record": "SELECT * FROM genesis",
    "list of blocks": "SELECT number FROM blocks ORDER BY number",
    "list of transactions": "SELECT block FROM transactions ORDER BY block",
    "list of logs": "SELECT block, position FROM logs ORDER BY block, position",
    "state": "SELECT * FROM evm ORDER BY key",
    "schema": "SELECT type, name, sql FROM sqlite_master ORDER BY name",
}


def replay(path: Path, progress: Progress | None = None) -> list[str]:
    """Return a sentence for each way in which the chain file differs from its re-execution."""
    with (
        store.explained(path),
        closing(store.scratch()) as stored,
        closing(store.scratch()) as rebuilt,
    ):
        # A private copy holds still, and keeps no writer waiting.
        with closing(store.connect(path, read_only=True)) as database:
            database.backup(stored)
        (verdict,) = stored.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            return ["The chain file is damaged: SQLite's integrity check fails."]
        return list(_differences(stored, rebuilt, progress))


def _differences(
    stored: sqlite3.Connection, rebuilt: sqlite3.Connection, progress: Progress | None
) -> Iterator[str]:
    head = store.head_number(stored)
    for number in range(head + 1):
        try:
            _rebuild_block(stored, rebuilt, number)
        except UNPLAYABLE as error:
            reason = error.reason if isinstance(error, Refused) else str(error).rstrip(".")
            yield f"Block {number} cannot be re-executed: {reason}."
            return
        for part, query in ROWS_OF_A_BLOCK.items():
            if not _agree(stored, rebuilt, query, number):
                yield f"Block {number}: re-execution does not give the stored {part}."
                if part == "header":  # Every later header would differ too.
                    return
        if progress is not None:
            progress("Re-executing blocks", number + 1, head + 1)
    for part, query in WHOLE_TABLES.items():
        if not _agree(stored, rebuilt, query):
            yield f"Re-execution does not give the chain's stored {part}."


def _rebuild_block(stored: sqlite3.Connection, rebuilt: sqlite3.Connection, number: int) -> None:
    timestamp = int(wire.header(stored, number)["timestamp"], 16)
    if number == 0:
        match stored.execute("SELECT sponsor, balance_wei FROM genesis").fetchall():
            case [(bytes(sponsor), str(balance_wei))]:
                write_genesis(rebuilt, sponsor, int(balance_wei), timestamp)
                return
        raise store.Damaged("the genesis record is missing")
    row = stored.execute(
        "SELECT CAST(raw AS BLOB) FROM transactions WHERE block = ?", (number,)
    ).fetchone()
    with store.transaction(rebuilt), backend(rebuilt) as chain:
        chain.mine(row and row[0], timestamp)


def _agree(
    stored: sqlite3.Connection, rebuilt: sqlite3.Connection, query: str, *parameters: int
) -> bool:
    pairs = zip_longest(stored.execute(query, parameters), rebuilt.execute(query, parameters))
    return all(ours == theirs for ours, theirs in pairs)
