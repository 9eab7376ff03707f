"""The `uavchain` command and its subcommands."""

import gc
import sys

import typer

from .commands import audit, experiments, market, schedule, task
from .errors import exit_status

app = typer.Typer(
    help="Federated learning for UAV swarms, paid by a smart contract that anyone can audit.",
    epilog="Example: uavchain demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    task.demo,
    task.init,
    task.deploy,
    task.run_round,
    task.status,
    task.claim,
    task.close,
    audit.audit,
    audit.statement,
    audit.report,
    audit.export,
    audit.node,
    market.market,
    schedule.schedule,
    experiments.compare,
    experiments.reproduce,
):
    app.command()(command)


def main() -> None:
    # Spare a short command the collections among the libraries' objects, as they are imported
    # and again at exit.
    gc.set_threshold(100_000)
    status = exit_status(app)
    gc.freeze()
    sys.exit(status)
