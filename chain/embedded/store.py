"""The chain's file: its schema, and how it is created, opened, written and copied.

The file uses SQLite's rollback journal. A write-ahead log would commit faster, but its readers
need a writable folder and leave files in it.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ... import InputError, WorkError

APPLICATION_ID = int.from_bytes(b"uavc")
FORMAT_VERSION = 1
BUSY_TIMEOUT_S = 60

# `evm` is py-evm's own key-value store. The other tables repeat what readers ask for most, so
# that they need no EVM. A block holds at most one transaction, and that one succeeded.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE genesis (sponsor BLOB NOT NULL, balance_wei TEXT NOT NULL);
CREATE TABLE blocks (
    number INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, header_rlp BLOB NOT NULL
);
CREATE TABLE transactions (
    block INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, raw BLOB NOT NULL,
    sender BLOB NOT NULL, created BLOB, gas_price_wei TEXT NOT NULL
);
CREATE TABLE logs (
    block INTEGER NOT NULL, position INTEGER NOT NULL, address BLOB NOT NULL,
    topics BLOB NOT NULL, data BLOB NOT NULL, PRIMARY KEY (block, position)
);
CREATE TABLE evm (key BLOB PRIMARY KEY, value BLOB NOT NULL);
"""


class Damaged(Exception):
    """The file contradicts itself. `explained` turns this into a `WorkError`."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure of the file at `path` into one message with its cause and remedy."""
    try:
        yield
    except (sqlite3.Error, Damaged) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            problem = "the disk is full or failing. Free some space and run the command again"
        elif name.startswith("SQLITE_BUSY"):
            problem = "another process keeps it locked. Let that end and run the command again"
        elif name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            problem = f"access is denied ({error}). Check its permissions and its folder's"
        else:
            problem = f"it is damaged ({error}). Restore it from a backup or an export"
        raise WorkError(f"Cannot use the chain file {path}: {problem}.") from error


def connect(path: Path, read_only: bool) -> sqlite3.Connection:
    """Open an existing chain file, checking that this release knows its format."""
    if not path.is_file():
        raise WorkError(f"The chain file {path} is missing. Restore it from a backup or an export.")
    with explained(path):
        # Readers ask for write access too, and SQLite does without where there is none. It lets
        # them roll back the commit that a killed writer left half done.
        database = sqlite3.connect(
            f"{path.resolve().as_uri()}?mode=rw",
            uri=True,
            timeout=BUSY_TIMEOUT_S,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            database.execute(f"PRAGMA query_only = {read_only}")
            database.execute("PRAGMA synchronous = EXTRA")
            _check_format(database, path)
        except BaseException:
            database.close()
            raise
    return database


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise Damaged("not a uavchain chain")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != FORMAT_VERSION:
        raise WorkError(
            f"The chain file {path} has format {version}, and this release reads format "
            f"{FORMAT_VERSION}. Upgrade uavchain."
        )


def scratch() -> sqlite3.Connection:
    """Return an empty, private database that spills to disk and vanishes when closed."""
    return sqlite3.connect("", isolation_level=None)


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Make the writes inside durable all together, or not at all. Writers take turns."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def head_number(database: sqlite3.Connection) -> int:
    (number,) = database.execute("SELECT max(number) FROM blocks").fetchone()
    if number is None:
        raise Damaged("no blocks")
    return number


def save_as(database: sqlite3.Connection, path: Path) -> None:
    """Copy a database to a new file, which appears complete or not at all."""
    if path.exists():
        raise InputError(f"{path} exists already. Choose another place for the chain.")
    draft = path.with_name(path.name + ".draft")
    with explained(path):
        try:
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                database.backup(copy)
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def snapshot(source: Path, destination: Path) -> None:
    """Copy a chain, as of one block, to a single new file. A writer may be at work meanwhile."""
    with closing(connect(source, read_only=True)) as database:
        save_as(database, destination)
