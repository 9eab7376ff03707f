"""All that a task has done so far. This only reads, and needs no keys."""

from dataclasses import dataclass

from .. import Progress
from .audit import TaskAudit, audit
from .task.access import DEFAULT_DIRECTORY, TaskName, as_task
from .task.files import read_json
from .task.plan import Plan
from .task.records import RoundRecord


@dataclass(frozen=True)
class History:
    plan: Plan
    audit: TaskAudit
    rounds: tuple[RoundRecord, ...]
    """The record of each settled round."""


def history(task: TaskName = DEFAULT_DIRECTORY, *, progress: Progress | None = None) -> History:
    """The task's plan, its audit and its rounds."""
    directory, found = as_task(task).files, audit(task, progress=progress)
    records = (directory.round(number).record for number in range(1, found.rounds + 1))
    return History(
        directory.deployed_plan(found.terms.plan_hash),
        found,
        tuple(read_json(file, RoundRecord) for file in records),
    )
