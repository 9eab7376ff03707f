"""Where a task stands. This only reads, and needs no keys."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..chain import client
from .task.access import DEFAULT_DIRECTORY, TaskName, as_task, open_chain
from .task.accounts import ids_by_address
from .task.directory import Manifest, TaskDirectory
from .task.files import read_json
from .task.jsonable import jsonable
from .task.records import RoundRecord


@dataclass(frozen=True)
class Balance:
    id: str
    address: str
    role: str
    payee: str
    earned_wei: int
    withdrawn_wei: int
    claimable_wei: int


@dataclass(frozen=True)
class TaskStatus:
    phase: str
    """deploying (interrupted), running, or why it closed: completed, finished, abandoned or
    cancelled."""
    chain_id: int
    node: str | None
    """None for the embedded chain."""
    rounds: int
    budget_wei: int
    model_file: Path
    contract: str | None = None
    rounds_settled: int = 0
    rewards_wei: int = 0
    model_hash: str | None = None
    test_accuracy: float | None = None
    committee: tuple[str, ...] = ()
    """Of the open turn. The first member is the aggregator."""
    accounts: tuple[Balance, ...] = ()

    @property
    def claimable_wei(self) -> int:
        return sum(account.claimable_wei for account in self.accounts)

    def to_json(self) -> dict[str, Any]:
        return jsonable(self) | {"claimable_wei": str(self.claimable_wei)}


def status(task: TaskName = DEFAULT_DIRECTORY) -> TaskStatus:
    """The task's phase, progress and balances, as its contract has them."""
    task = as_task(task)
    directory = task.files
    manifest = directory.manifest()
    if manifest.stage != "deployed" or manifest.contract is None:
        plan = directory.plan()
        return TaskStatus(
            "deploying",
            manifest.chain_id,
            manifest.node,
            plan.scenario.task.rounds,
            plan.budget_wei,
            directory.model_file,
        )
    with open_chain(task, manifest, read_only=True) as w3:
        contract = client.connect(w3, manifest.contract, None, bytes.fromhex(manifest.task_id))
        return _read(directory, manifest, contract)


def _read(directory: TaskDirectory, manifest: Manifest, contract: client.TaskClient) -> TaskStatus:
    state, ids = contract.state(), ids_by_address(manifest.addresses)
    latest = directory.round(state.rounds_settled).record
    return TaskStatus(
        phase=state.phase.name.lower(),
        chain_id=manifest.chain_id,
        node=manifest.node,
        rounds=contract.agreement.terms.rounds,
        budget_wei=contract.agreement.budget_wei,
        model_file=directory.model_file,
        contract=contract.address,
        rounds_settled=state.rounds_settled,
        rewards_wei=state.rewards_wei,
        model_hash=f"0x{state.model.hex()}",
        test_accuracy=read_json(latest, RoundRecord).test_accuracy if latest.exists() else None,
        committee=tuple(ids.get(member, member) for member in state.committee),
        accounts=tuple(
            Balance(
                ids.get(account.address, account.address),
                account.address,
                account.role.name.lower(),
                account.payee,
                account.earned_wei,
                account.withdrawn_wei,
                account.claimable_wei,
            )
            for account in contract.accounts(state.block)
        ),
    )
