"""How a command ends: with one message and an exit status, never a traceback."""

import os
from collections.abc import Callable

from .. import InputError, UavchainError

FAULT_FOUND = 1
BAD_INPUT = 2
WORK_FAILED = 3
INTERRUPTED = 130
TRACEBACK_VARIABLE = "UAVCHAIN_TRACEBACK"


class FaultFound(Exception):
    """The audit has printed a fault. Nothing else ends with status 1."""


def exit_status(command: Callable[[], None]) -> int:
    try:
        command()
    except FaultFound:
        return FAULT_FOUND
    except SystemExit as end:
        if end.code == INTERRUPTED:
            return _say("Interrupted. Run the command again to carry on.", INTERRUPTED)
        # Typer ends with 1 on a closed pipe or an unanswered prompt.
        return WORK_FAILED if end.code == FAULT_FOUND else int(end.code or 0)
    except Exception as error:
        if os.environ.get(TRACEBACK_VARIABLE):
            raise
        return _say(f"Error: {_explain(error)}", _status(error))
    return 0


def _status(error: Exception) -> int:
    return BAD_INPUT if isinstance(error, InputError) else WORK_FAILED


def _explain(error: Exception) -> str:
    if isinstance(error, UavchainError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Memory ran out. Use fewer --workers, or a smaller model or fleet."
    return (
        f"uavchain failed unexpectedly ({type(error).__name__}: {error}). Set "
        f"{TRACEBACK_VARIABLE}=1 and run the command again for details to report."
    )


def _say(message: str, status: int) -> int:
    from .output import say

    say(message, "red", stderr=True)
    return status
