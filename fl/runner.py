"""Run rounds: train -> skip or upload -> schedule -> score -> merge -> sign -> settle."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from .. import InputError, Progress
from .learn.workers import Compute
from .round.mission import Mission, resume_mission
from .round.play import play_round
from .task import archive
from .task.access import DEFAULT_DIRECTORY, PathName, TaskName, as_task
from .task.records import RoundRecord, SettledRound
from .task.recovery import hold, recover
from .task.settlement import settle, sign_notices, wrap_up
from .task.writer import Writer


def run_rounds(
    task: TaskName = DEFAULT_DIRECTORY,
    rounds: int | None = None,
    *,
    compute: Compute | None = None,
    data_dir: PathName | None = None,
    progress: Progress | None = None,
    on_round: Callable[[SettledRound], None] | None = None,
) -> list[SettledRound]:
    """Settle up to `rounds` more rounds, or all that are left. One that was interrupted is first.

    `data_dir` names the data set's folder if it has moved. `on_round` is given each round in turn.
    """
    if rounds is not None and rounds < 1:
        raise InputError(f"The number of rounds must be 1 or more, not {rounds}.")
    settled: list[SettledRound] = []

    def report(outcome: SettledRound) -> None:
        settled.append(outcome)
        if on_round is not None:
            on_round(outcome)

    with hold(as_task(task)) as writer:
        mission = cache(partial(_mission, writer, compute or Compute(), data_dir))
        if interrupted := recover(writer, progress):
            report(interrupted)
        while len(settled) != rounds and not writer.contract.state().is_closed:
            report(_run_round(writer, mission, progress))
        if not settled:
            state = writer.contract.state()
            raise InputError(
                f"The task is over ({state.phase.name.lower()} after {state.rounds_settled} "
                "rounds). `uavchain claim --all` pays out, and `uavchain audit` checks it."
            )
    return settled


def run_round(
    task: TaskName = DEFAULT_DIRECTORY,
    *,
    compute: Compute | None = None,
    data_dir: PathName | None = None,
    progress: Progress | None = None,
) -> SettledRound:
    """Settle the next round."""
    return run_rounds(task, 1, compute=compute, data_dir=data_dir, progress=progress)[0]


def _run_round(
    writer: Writer, mission: Callable[[], Mission], progress: Progress | None
) -> SettledRound:
    directory, chain = writer.directory, writer.contract.state()
    record = _saved_record(writer, chain.round, chain.turn)
    if record is None:
        state = archive.read_state(directory, chain.rounds_settled, chain.model)
        played = play_round(mission(), state, chain.round, chain.turn, progress)
        archive.save_round(directory, played, sign_notices(writer, played))
        record = played.record
    return wrap_up(writer, settle(writer, record, progress), progress)


def _saved_record(writer: Writer, number: int, turn: int) -> RoundRecord | None:
    """The result that an interrupted command saved, unless its turn has been passed since."""
    if not writer.directory.round(number).record.exists():
        return None
    record = archive.read_record(writer.directory, number)
    return record if record.turn >= turn else None


def _mission(writer: Writer, compute: Compute, data_dir: PathName | None) -> Mission:
    return resume_mission(
        writer.plan,
        compute,
        factory=writer.plan.scenario.model.factory,
        data_dir=None if data_dir is None else Path(data_dir).expanduser(),
        cache=writer.directory.image_cache,
    )
