"""The commands that take a task through its life."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import Json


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


def status() -> None:
    """Show where the task stands."""
