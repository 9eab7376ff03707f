"""Audit a task, from its directory or from a node and an address. It needs no keys."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from .. import InputError, Progress, UavchainError, WorkError
from ..chain.audit import run
from ..chain.audit.ledger import ledger
from ..chain.audit.report import Audit, Finding
from ..chain.connection import external
from ..chain.rpc import request
from .task.access import DEFAULT_DIRECTORY, PathName, Task, TaskName, as_task, open_chain
from .task.accounts import ids_by_address
from .task.jsonable import jsonable
from .task.tables import write_csv

LEDGER_HEADER = ("round", "id", "address", "role", "earned_wei", "withdrawn_wei", "payee", "tx")


@dataclass(frozen=True)
class TaskAudit(Audit):
    ids: dict[str, str]
    """Each account's id, by address. Empty without the task's directory."""

    def name(self, address: str) -> str:
        return self.ids.get(address, address)

    def to_json(self) -> dict[str, Any]:
        value = self.as_json()
        for account in value["accounts"]:
            account["id"] = self.ids.get(account["address"])
        return value

    def write_ledger(self, file: PathName) -> None:
        """Write a CSV row for each amount earned in a round, then one for each withdrawal."""
        known = {
            each.address: (self.ids.get(each.address), each.address, each.role.name.lower())
            for each in self.accounts
        }
        earned = (
            (row.round, *known[row.account], row.amount_wei, 0, None, row.tx)
            for row in ledger(self)
        )
        withdrawn = (
            (None, *known[row.account], 0, row.amount_wei, row.payee, row.tx) for row in self.claims
        )
        write_csv(Path(file).expanduser(), LEDGER_HEADER, chain(earned, withdrawn))


class TamperedChainError(UavchainError):
    """The embedded chain's file was edited so badly that no payment can be read from it."""

    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        super().__init__(" ".join(map(str, findings)))

    def to_json(self) -> dict[str, Any]:
        return {"ok": False, "findings": jsonable(self.findings)}


def audit(
    task: TaskName = DEFAULT_DIRECTORY,
    *,
    deep: bool = False,
    data_dir: PathName | None = None,
    factory: str | None = None,
    progress: Progress | None = None,
) -> TaskAudit:
    """Recompute every payment from chain data alone. A fault is a finding, and makes `ok` false.

    A `deep` audit also re-executes the embedded chain, redoes each merge and scores each model
    again. It looks for the data in `data_dir`, if given. It runs no code that the task names: for
    a task with its own model, name that model's `factory` as "file.py:function".
    """
    task = as_task(task)
    if not deep:
        if data_dir is not None or factory is not None:
            raise InputError("--data-dir and --factory would be ignored without --deep.")
        return _audit_payments(task, progress)

    from .deep_audit import audit_files, chain_file_faults

    directory = task.files
    is_embedded = directory.manifest().node is None
    faults = chain_file_faults(directory, progress) if is_embedded else []
    try:
        payments = _audit_payments(task, progress)
    except UavchainError:
        if faults:
            raise TamperedChainError(faults) from None
        raise
    data = None if data_dir is None else Path(data_dir).expanduser()
    files = audit_files(directory, payments, data, factory, progress)
    replayed = ("every block of the embedded chain, executed again",) if is_embedded else ()
    unproven = tuple(item for item in payments.not_checked if item != run.UNPROVEN[0])
    return replace(
        payments,
        findings=(*faults, *payments.findings, *files.findings),
        checked=(*payments.checked, *replayed, *files.checked),
        not_checked=(*files.not_checked, *unproven),
    )


def _audit_payments(task: Task, progress: Progress | None) -> TaskAudit:
    if task.rpc is not None and task.contract is not None:
        with external(task.rpc) as w3:
            return TaskAudit(**vars(run.audit(w3, task.contract, progress)), ids={})

    manifest = task.files.manifest()
    with open_chain(task, manifest, read_only=True) as w3:
        found = None
        if manifest.contract and request(w3, "eth_getCode", manifest.contract, "latest") != "0x":
            found = run.audit(w3, manifest.contract, progress)
    if found is not None and found.terms.task_id.hex() == manifest.task_id:
        return TaskAudit(**vars(found), ids=ids_by_address(manifest.addresses))
    if manifest.stage != "deployed":
        raise InputError("The deployment was interrupted. `uavchain run-round` finishes it.")
    raise WorkError(
        f"This task's contract is not at {manifest.contract}: the node was reset, or serves "
        "another chain. Name a node that holds the task with --rpc."
    )
