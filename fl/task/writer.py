"""A task held for writing: its lock, its keys and its contract."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from eth_account import Account
from eth_account.signers.local import LocalAccount

from ... import InputError
from ...chain import client
from ...chain.keys import KEY_VARIABLE, sponsor_account
from ...chain.sender import Sender
from .access import Task, open_chain
from .directory import Manifest, Secrets, TaskDirectory
from .files import FileOutbox
from .plan import SPONSOR_ID, Plan


@dataclass(eq=False)
class Writer:
    directory: TaskDirectory
    manifest: Manifest
    secrets: Secrets
    sender: Sender

    @cached_property
    def plan(self) -> Plan:
        return self.directory.deployed_plan(self.contract.agreement.terms.plan_hash)

    @cached_property
    def contract(self) -> client.TaskClient:
        """Raises `TaskMissingError` unless the chain holds this very task."""
        if self.manifest.contract is None:
            raise client.TaskMissingError("The task's contract has not been created.")
        task_id = bytes.fromhex(self.manifest.task_id)
        return client.connect(self.sender.w3, self.manifest.contract, self.sender, task_id)

    def key(self, account_id: str) -> LocalAccount:
        return Account.from_key(self.secrets.keys[account_id])


@contextmanager
def open_writer(task: Task, payer: LocalAccount | None = None) -> Iterator[Writer]:
    """Connect, and see through any transaction left in flight. The caller holds the lock."""
    directory = task.files
    manifest, secrets = directory.manifest(), directory.secrets()
    payer = payer or _payer(task, secrets)
    with open_chain(task, manifest, read_only=False) as w3:
        sender = Sender(w3, payer, FileOutbox(directory.outbox_file))
        writer = Writer(directory, manifest, secrets, sender)
        if manifest.stage == "deployed":
            _ = writer.contract  # nothing is resent to a node that has lost the task
        sender.recover()
        yield writer


def _payer(task: Task, secrets: Secrets) -> LocalAccount:
    """Whoever pays for gas. Once the task has started, any funded account may."""
    if task.keystore is None and SPONSOR_ID in secrets.keys:
        return Account.from_key(secrets.keys[SPONSOR_ID])
    payer = sponsor_account(task.keystore_file or secrets.keystore, task.ask_password)
    if payer is None:
        raise InputError(
            f"This needs a key to pay for gas, and the task keeps none of the sponsor's. Set "
            f"{KEY_VARIABLE}, or give --keystore."
        )
    return payer
