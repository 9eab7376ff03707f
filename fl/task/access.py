"""Where a task is, and how to reach its chain."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from web3 import Web3

from ... import InputError, WorkError
from ...chain.connection import embedded, external, redact
from ...chain.remote import is_loopback
from .directory import Manifest, TaskDirectory

DEFAULT_DIRECTORY = ".uavchain"

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Task:
    """Names a task. Wherever one is asked for, the path of its directory will do."""

    directory: PathName = DEFAULT_DIRECTORY
    rpc: str | None = field(default=None, repr=False)
    """A node's URL: to deploy on, or in place of the one that the task remembers."""
    contract: str | None = None
    """With `rpc`, names a task that has no directory here. It can only be read."""
    keystore: PathName | None = field(default=None, repr=False)
    """An encrypted key that pays. Without one, $UAVCHAIN_SPONSOR_KEY is used."""
    ask_password: Callable[[], str] | None = None
    """Gives the keystore's password, if $UAVCHAIN_KEYSTORE_PASSWORD does not."""

    def __post_init__(self) -> None:
        if self.contract is not None and self.rpc is None:
            raise InputError("--contract needs --rpc, the URL of a node of the contract's chain.")
        if self.rpc is not None:
            redact(self.rpc)  # refuses a malformed URL

    @property
    def files(self) -> TaskDirectory:
        if self.contract is not None:
            raise InputError("This needs the task's directory: leave out --contract.")
        return TaskDirectory(Path(self.directory).expanduser())

    @property
    def keystore_file(self) -> Path | None:
        return None if self.keystore is None else Path(self.keystore).expanduser().absolute()


TaskName = Task | PathName


def as_task(name: TaskName) -> Task:
    return name if isinstance(name, Task) else Task(name)


@contextmanager
def open_chain(task: Task, manifest: Manifest, *, read_only: bool) -> Iterator[Web3]:
    """Connect to the chain that holds the task."""
    with _connection(task, manifest, read_only) as w3:
        if (chain_id := w3.eth.chain_id) != manifest.chain_id:
            raise WorkError(
                f"The task is on chain {manifest.chain_id}, but the node serves chain {chain_id}. "
                "Name a node of the task's chain with --rpc."
            )
        yield w3


def _connection(task: Task, manifest: Manifest, read_only: bool) -> AbstractContextManager[Web3]:
    directory = task.files
    if task.rpc is not None:
        if manifest.node is None and not read_only:
            raise InputError(f"The task in {directory.root} has its own chain: leave out --rpc.")
        return external(task.rpc)
    if manifest.node is None:
        return embedded(directory.chain_file, read_only)
    if directory.secrets_file.exists() and os.access(directory.secrets_file, os.R_OK):
        return external(directory.secrets().rpc or manifest.node)
    if not is_loopback(manifest.node):
        # An auditor should not have to trust a node chosen by those whom she audits.
        raise InputError(
            f"The task in {directory.root} is on chain {manifest.chain_id}. Name a node of that "
            "chain with --rpc."
        )
    return external(manifest.node)
