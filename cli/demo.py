"""A whole task in one call, ending with its report."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from .. import Progress
from ..fl.deploy import Deployment, deploy
from ..fl.payout import Claimed, claim
from ..fl.runner import run_rounds
from ..fl.task.access import DEFAULT_DIRECTORY, PathName, Task
from ..fl.task.loading import Overrides, Source
from ..fl.task.records import SettledRound
from .report.page import Report, report

Step = Deployment | SettledRound | Claimed


@dataclass(frozen=True)
class Demo:
    deployment: Deployment
    rounds: tuple[SettledRound, ...]
    claimed: Claimed
    report: Report

    def to_json(self) -> dict[str, Any]:
        return {
            "deploy": self.deployment.to_json(),
            "rounds": [each.to_json() for each in self.rounds],
            "claim": self.claimed.to_json(),
            "audit": self.report.audit.to_json(),
            "report": str(self.report.file),
        }


def demo(
    scenario: Source = "default",
    overrides: Overrides | None = None,
    *,
    directory: PathName | None = None,
    progress: Progress | None = None,
    on_step: Callable[[Step], None] | None = None,
) -> Demo:
    """Deploy on an embedded chain, run every round, pay everyone, audit and report."""
    task, tell = Task(directory or _unused_directory()), on_step or (lambda _: None)
    tell(deployment := deploy(scenario, overrides, task=task, progress=progress))
    rounds = run_rounds(task, progress=progress, on_round=tell)
    tell(claimed := claim(task, progress=progress))
    page = report(task, out=task.files.report_file, progress=progress)
    return Demo(deployment, tuple(rounds), claimed, page)


def _unused_directory() -> Path:
    names = (
        f"{DEFAULT_DIRECTORY}-{number}" if number > 1 else DEFAULT_DIRECTORY for number in count(1)
    )
    return next(Path(name) for name in names if not Path(name).exists())
