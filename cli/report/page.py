"""The page: a task's history, rendered to one file that loads nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ... import InputError, Progress
from ...fl.audit import TaskAudit
from ...fl.history import History, history
from ...fl.task.access import DEFAULT_DIRECTORY, PathName, TaskName, as_task
from ...fl.task.units import ether
from . import charts, field, money, rounds

DEFAULT_FILE = "uavchain-report.html"


@dataclass(frozen=True)
class Report:
    file: Path
    audit: TaskAudit

    def to_json(self) -> dict[str, Any]:
        return {"file": str(self.file), "ok": self.audit.ok}


def report(
    task: TaskName = DEFAULT_DIRECTORY,
    *,
    out: PathName = DEFAULT_FILE,
    progress: Progress | None = None,
) -> Report:
    """Audit the task, and write its story as an HTML page."""
    file = Path(out).expanduser()
    as_task(task).files.require_outside(file)
    past = history(task, progress=progress)
    page = render(past)
    try:
        stream = file.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from error
    with stream:
        stream.write(page)
    return Report(file, past.audit)


def render(past: History) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {"ether": ether, "percent": charts.percent, "spec": format}
    return templates.get_template("page.html").render(
        plan=past.plan,
        audit=past.audit,
        records=past.rounds,
        hue=charts.hue,
        field=field.field_map(past.plan),
        accuracy=charts.line_chart([each.test_accuracy for each in past.rounds], ".0%", top=1),
        loss=charts.line_chart([each.test_loss for each in past.rounds], "g"),
        attendance=rounds.attendance(past.rounds),
        incidents=[(each.round, note) for each in past.rounds for note in each.incidents()],
        costs=rounds.costs(past.rounds),
        timelines=rounds.timelines(past.rounds),
        flow=money.flow(past),
        forecasts=money.forecasts(past),
        ledger=money.ledger(past),
    )
