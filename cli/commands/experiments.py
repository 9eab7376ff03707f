"""`uavchain compare` and `uavchain reproduce`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from ... import InputError
from ..options import Json, Ray, ScenarioName, Set, Workers

Seeds = Annotated[
    int | None, typer.Option(metavar="N", help="How many seeds, counted up from the scenario's.")
]
OUT_HELP = "Where tables and figures go. Trials already finished there are not run again."


def compare(
    scenario: ScenarioName = "default",
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods",
            "--method",
            "-m",
            metavar="A,B,...",
            help="Built-in methods, a group (markets, schedulers, skip-rules, cheats), your "
            "file.py:function, or any KEY=VALUE. Join parts with +. The first is the reference.",
        ),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="Try each value of a scenario key. Repeatable."),
    ] = None,
    seeds: Seeds = None,
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="WHAT", help="market, schedule or training. Default: what the keys imply."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help=OUT_HELP)] = Path("comparison"),
    assignments: Set = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Run methods side by side, on paired seeds.

    \b
    Examples:
      uavchain compare --methods exact,paper --vary users.count=20,40,60
      uavchain compare swarm-paper --methods exact,aco,pso
      uavchain compare --methods no-skip,eaflm,lag,topk
    """
    from ...fl.experiments import compare as experiments
    from ...fl.learn.workers import Compute
    from ...fl.task.settings import parse_assignments
    from ..output import print_json, progress_bar, say
    from ..views.comparison import print_comparison

    with progress_bar() as progress:
        comparison = experiments.compare(
            scenario,
            parse_assignments(assignments or []),
            methods=[name for listed in methods or [] for name in _items(listed) if name],
            vary=_varied(vary or []),
            seeds=seeds,
            measure=measure,
            out=out,
            compute=Compute(workers, ray=ray),
            progress=progress,
        )
    from ..plots.charts import draw_comparison

    draw_comparison(comparison, out)
    if as_json:
        print_json(comparison.to_json())
    else:
        print_comparison(comparison)
        say(f"\nEvery trial, summaries and figures are in {out}.")


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="market|swarm", help="Which paper.")],
    seeds: Seeds = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help=f"{OUT_HELP} Default: reproduce-PAPER."),
    ] = None,
    assignments: Set = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Draw a paper's figures, and test its claims.

    swarm trains 30 times on all of MNIST, which is downloaded unless data.dir is set.

    \b
    Examples:
      uavchain reproduce market
      uavchain reproduce swarm --set data.dir=/data/mnist
    """
    from ...fl.experiments import reproduce as experiments
    from ...fl.learn.workers import Compute
    from ...fl.task.settings import parse_assignments
    from ..output import print_json, progress_bar, say
    from ..views.comparison import print_reproduction

    out = out or Path(f"reproduce-{paper}")
    with progress_bar() as progress:
        reproduction = experiments.reproduce(
            paper,
            parse_assignments(assignments or []),
            seeds=seeds,
            out=out,
            compute=Compute(workers, ray=ray),
            progress=progress,
        )
    from ..plots.papers import draw_paper

    draw_paper(reproduction, out)
    if as_json:
        print_json(reproduction.to_json())
    else:
        print_reproduction(reproduction)
        say(f"\nThe figures and every trial are in {out}.")


def _varied(options: list[str]) -> dict[str, list[Any]]:
    from ...fl.task.settings import parse_assignments

    varied = {}
    for option in options:
        key, equals, listed = (part.strip() for part in option.partition("="))
        if not (key and equals and listed):
            raise InputError(f"'{option}' is not KEY=A,B,... For example: --vary users.count=20,40")
        if (key := key.lower()) in varied:
            raise InputError(f"{key} is varied twice. Give all its values in one --vary.")
        varied[key] = [parse_assignments([f"{key}={item}"])[key] for item in _items(listed)]
    return varied


def _items(listed: str) -> list[str]:
    """Split at each comma that is not within a list's brackets."""
    return [item.strip() for item in re.split(r",(?![^\[]*\])", listed)]
