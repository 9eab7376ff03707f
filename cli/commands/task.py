"""The commands that take a task through its life."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ... import InputError
from ..errors import FaultFound
from ..options import (
    DEFAULT_DIR,
    DataDir,
    Device,
    Dir,
    Json,
    Keystore,
    Ray,
    Rpc,
    ScenarioName,
    Set,
    Workers,
    scenario_from,
    task_from,
)


def demo(
    scenario: ScenarioName = "default",
    assignments: Set = None,
    directory: Annotated[
        Path | None,
        typer.Option(
            "--dir",
            metavar="FOLDER",
            help="Default: .uavchain or, if taken, .uavchain-2 and so on.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a whole task: deploy, rounds, claims, audit, report.

    \b
    Example:
      uavchain demo --set task.rounds=3
    """
    chosen = scenario_from(scenario, assignments)

    from ..demo import demo
    from ..output import emit, progress_bar
    from ..views.demo import narrator, show_demo

    with progress_bar() as progress:
        on_step = None if as_json else narrator()
        result = demo(chosen, directory=directory, progress=progress, on_step=on_step)
    emit(result, show_demo, as_json)
    if not result.report.audit.ok:
        raise FaultFound


def init(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("scenario.toml"),
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="Start from this preset.")
    ] = "default",
    as_json: Json = False,
) -> None:
    """Write a commented scenario to edit.

    \b
    Example:
      uavchain init my-task.toml
    """
    from ...fl.task import template
    from ..output import print_json, say

    path = template.init(file, preset)
    if as_json:
        print_json({"file": str(path)})
    else:
        say(f"Wrote {path}. Edit it, then run: uavchain deploy {path}")


def deploy(
    scenario: ScenarioName = "default",
    assignments: Set = None,
    directory: Dir = DEFAULT_DIR,
    rpc: Rpc = None,
    keystore: Keystore = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to the cost on a real chain.")] = False,
    as_json: Json = False,
) -> None:
    """Solve the market, fund the contract and enrol everyone.

    Without --rpc the task gets a chain of its own, in its directory.

    \b
    Example:
      uavchain deploy --set task.rounds=4 --dir my-task
    """
    chosen = scenario_from(scenario, assignments)

    from ...fl.deploy import deploy
    from ..output import emit, progress_bar, say
    from ..views.task import show_deployment

    def confirm(quote: object) -> bool:
        say(str(quote), stderr=True)
        return yes or typer.confirm("Deploy?", err=True)

    with progress_bar() as progress:
        deployment = deploy(
            chosen,
            task=task_from(directory, rpc, keystore=keystore),
            confirm=confirm if yes or sys.stdin.isatty() else None,
            progress=progress,
        )
    emit(deployment, show_deployment, as_json)


def run_round(
    rounds: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run this many, or all that are left.")
    ] = None,
    run_all: Annotated[bool, typer.Option("--all", help="Run every round that is left.")] = False,
    directory: Dir = DEFAULT_DIR,
    rpc: Rpc = None,
    keystore: Keystore = None,
    data_dir: DataDir = None,
    workers: Workers = None,
    device: Device = "cpu",
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Train, merge and pay the next round.

    After a crash it finishes the step that was interrupted.

    \b
    Example:
      uavchain run-round --all
    """
    from ...fl.learn.workers import Compute
    from ...fl.runner import run_rounds
    from ..output import print_json, progress_bar
    from ..views.task import round_printer

    if run_all and rounds is not None:
        raise InputError("Give --rounds or --all, not both.")
    with progress_bar() as progress:
        run_rounds(
            task_from(directory, rpc, keystore=keystore),
            None if run_all else rounds or 1,
            compute=Compute(workers, device, ray),
            data_dir=data_dir,
            progress=progress,
            on_round=(lambda each: print_json(each.to_json())) if as_json else round_printer(),
        )


def status(directory: Dir = DEFAULT_DIR, rpc: Rpc = None, as_json: Json = False) -> None:
    """Show the task's progress and who is owed what.

    \b
    Example:
      uavchain status --dir my-task
    """
    from ...fl.status import status
    from ..output import emit
    from ..views.task import show_status

    emit(status(task_from(directory, rpc)), show_status, as_json)


def claim(
    who: Annotated[
        str | None,
        typer.Argument(metavar="[WHO]", help="An id such as uav-0 or sponsor, or an address."),
    ] = None,
    claim_all: Annotated[bool, typer.Option("--all", help="Pay everyone.")] = False,
    directory: Dir = DEFAULT_DIR,
    rpc: Rpc = None,
    keystore: Keystore = None,
    as_json: Json = False,
) -> None:
    """Pay out what is owed. Money goes only to its owner.

    \b
    Example:
      uavchain claim --all
    """
    if claim_all == (who is not None):
        raise InputError("Name one account, as in `uavchain claim uav-0`, or else give --all.")

    from ...fl.payout import claim
    from ..output import emit, progress_bar
    from ..views.task import show_claims

    with progress_bar() as progress:
        claimed = claim(task_from(directory, rpc, keystore=keystore), who, progress=progress)
    emit(claimed, show_claims, as_json)


def close(
    directory: Dir = DEFAULT_DIR, rpc: Rpc = None, keystore: Keystore = None, as_json: Json = False
) -> None:
    """End the task early, freeing what nobody earned.

    \b
    Example:
      uavchain close && uavchain claim sponsor
    """
    from ...fl.payout import close
    from ..output import emit, progress_bar
    from ..views.task import show_closed

    with progress_bar() as progress:
        closed = close(task_from(directory, rpc, keystore=keystore), progress=progress)
    emit(closed, show_closed, as_json)
