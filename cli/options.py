"""Arguments and options that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..fl.task.access import Task
    from ..fl.task.scenario import Scenario

DEFAULT_DIR = Path(".uavchain")

ScenarioName = Annotated[
    str,
    typer.Argument(
        metavar="[SCENARIO]",
        help="A TOML file, or a preset: default, market-paper, swarm-paper.",
        show_default=False,
    ),
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override one scenario key. Repeatable."),
]
Dir = Annotated[Path, typer.Option("--dir", metavar="FOLDER", help="The task's directory.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]
Rpc = Annotated[
    str | None,
    typer.Option(
        "--rpc",
        metavar="URL",
        help="A node's JSON-RPC address.",
    ),
]
Contract = Annotated[
    str | None,
    typer.Option(
        "--contract", metavar="ADDRESS", help="With --rpc: a contract, instead of a directory."
    ),
]
Keystore = Annotated[
    Path | None,
    typer.Option(
        "--keystore",
        metavar="FILE",
        help="With a node: the encrypted key that pays. Default: $UAVCHAIN_SPONSOR_KEY.",
    ),
]
DataDir = Annotated[
    Path | None,
    typer.Option("--data-dir", metavar="FOLDER", help="Where the task's data set is now."),
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, help="Jobs at once. Default: every core."),
]
Device = Annotated[str, typer.Option("--device", metavar="NAME", help="Train on cpu or cuda.")]
Ray = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Run the jobs on this Ray cluster.")
]


def scenario_from(name: str, assignments: list[str] | None) -> "Scenario":
    """The scenario that SCENARIO and --set describe."""
    from ..fl.task.loading import load_scenario
    from ..fl.task.settings import parse_assignments

    return load_scenario(name, parse_assignments(assignments or []))


def task_from(
    directory: Path, rpc: str | None, contract: str | None = None, keystore: Path | None = None
) -> "Task":
    """The task that --dir, --rpc, --contract and --keystore name."""
    from ..fl.task.access import Task

    def ask_password() -> str:
        return typer.prompt("Keystore password", hide_input=True, err=True)

    return Task(directory, rpc, contract, keystore, ask_password if sys.stdin.isatty() else None)
