"""The `uavchain` command: its subcommands, and how each kind of failure ends."""

import sys

import typer

from .. import InputError, UavchainError
from .commands import market, schedule, task

BAD_INPUT = 2
WORK_FAILED = 3

app = typer.Typer(
    help="Federated learning for UAV swarms, paid by a smart contract that anyone can audit.",
    epilog="Example: uavchain demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (task.init, task.status, market.market, schedule.schedule):
    app.command()(command)


def main() -> None:
    """Run a command, and turn a failure into one message and an exit status."""
    try:
        app()
    except UavchainError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, InputError) else WORK_FAILED)


def _fail(message: str, status: int) -> None:
    from .output import say

    say(f"Error: {message}", "red", stderr=True)
    sys.exit(status)
