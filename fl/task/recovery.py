"""Opening a task to work on it, after finishing whatever an earlier command left undone."""

from collections.abc import Iterator
from contextlib import contextmanager

from ... import Progress
from .access import Task
from .launch import launch
from .records import SettledRound
from .settlement import wrap_up_interrupted
from .writer import Writer, open_writer


@contextmanager
def hold(task: Task) -> Iterator[Writer]:
    """Lock an existing task and open it."""
    directory = task.files
    # Both refuse before a lock file is left where there is no task to write.
    directory.manifest()
    directory.secrets()
    with directory.locked(), open_writer(task) as writer:
        yield writer


def recover(writer: Writer, progress: Progress | None) -> SettledRound | None:
    """Finish an interrupted deployment or round. Returns that round, which nobody has reported."""
    launch(writer, progress)
    return wrap_up_interrupted(writer, progress)
