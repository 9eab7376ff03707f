"""What one account was paid, and why."""

from dataclasses import dataclass
from typing import Any

from .. import Progress
from ..chain import statement as statements
from .audit import TaskAudit, audit
from .task.access import DEFAULT_DIRECTORY, TaskName
from .task.accounts import address_of
from .task.jsonable import jsonable


@dataclass(frozen=True)
class TaskStatement(statements.Statement):
    audit: TaskAudit
    """The statement is only as sound as `audit.ok`."""

    def to_json(self) -> dict[str, Any]:
        totals = ("earned_wei", "withdrawn_wei", "claimable_wei")
        return {
            "address": self.address,
            "id": self.audit.ids.get(self.address),
            "ok": self.audit.ok,
            "block_hash": self.audit.block_hash,
            **{name: str(getattr(self, name)) for name in totals},
            "sections": jsonable(self.sections),
            "findings": jsonable(self.audit.findings),
        }


def statement(
    task: TaskName = DEFAULT_DIRECTORY, *, who: str, progress: Progress | None = None
) -> TaskStatement:
    """Audit the task, and set out the pay of `who`: an id, an address or a payout address."""
    found = audit(task, progress=progress)
    address = address_of(who, {name: address for address, name in found.ids.items()})
    return TaskStatement(**vars(statements.statement(found, address)), audit=found)
