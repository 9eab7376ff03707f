"""A task's embedded chain, served to other tools."""

from contextlib import AbstractContextManager

from .. import InputError
from ..chain import node
from .task.access import DEFAULT_DIRECTORY, TaskName, as_task


def serve(
    task: TaskName = DEFAULT_DIRECTORY, port: int = node.DEFAULT_PORT
) -> AbstractContextManager[str]:
    """Serve read-only JSON-RPC on loopback for the length of a `with` block, which gets the URL.

    Port 0 takes any free port.
    """
    directory = as_task(task).files
    if (manifest := directory.manifest()).node is not None:
        raise InputError(f"The task has no embedded chain: it is on chain {manifest.chain_id}.")
    return node.serve(directory.chain_file, port)
