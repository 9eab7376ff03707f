"""The command that solves the data market alone."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import Json, ScenarioName, Set, scenario_from


def market(
    scenario: ScenarioName = "default",
    assignments: Set = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw users, UAVs and coverage: PNG, SVG or PDF."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Solve the data market: who sells what to which UAV.

    \b
    Examples:
      uavchain market market-paper --set market.solver=paper
      uavchain market --set users.file=users.csv --plot map.png
    """
    from ...fl.feedback import settled_market
    from ..output import print_json, progress_bar, say
    from ..views.market import show_market

    chosen = scenario_from(scenario, assignments)
    if plot is not None:
        from ..plots.market_map import check_plot_file

        check_plot_file(plot)
    with progress_bar() as progress:
        result = settled_market(chosen, progress)
    if plot is not None:
        from ..plots.market_map import save_map

        save_map(result, plot)
    if as_json:
        print_json(result.to_json())
        return
    show_market(result)
    if plot is not None:
        say(f"Drew the map in {plot}.")
