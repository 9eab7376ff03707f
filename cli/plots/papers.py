"""Each paper's figures, under its own numbers."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ...fl.experiments.claims import change
from ...fl.experiments.market_paper import OURS, example_layout
from ...fl.experiments.reproduce import Reproduction
from ...fl.experiments.results import Comparison
from .charts import COLOURS, draw_curves, draw_dots, draw_line, draw_sweep, figure
from .market_map import draw_map

# The figure's number, its x axis, and that axis's unit.
MARKET_SWEEPS = {
    "bandwidth": (5, "Bandwidth (MHz)", 1e6),
    "altitude": (6, "UAV altitude (m)", 1),
    "deadline": (7, "Upload deadline (s)", 1),
    "users": (8, "Ground users", 1),
}
UTILITIES = {"uav_utility": "Mean UAV utility", "user_utility": "Mean user utility"}
THRESHOLD = "Upload threshold β"
ENERGIES = {"energy_j": "Total", "flight_j": "Flight", "radio_j": "Radio", "compute_j": "Compute"}


def draw_paper(reproduction: Reproduction, folder: str | Path) -> None:
    """Draw the paper's figures into the folder, as PDF, SVG and PNG."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    draw = _market if reproduction.paper == "market" else _swarm
    draw(reproduction.comparisons, Path(folder))


def _market(results: Mapping[str, Comparison], folder: Path) -> None:
    with figure(folder / "figure-4", 1, 2, 4.2) as panels:
        for axes, (name, market) in zip(panels, example_layout(results).items(), strict=False):
            draw_map(market, axes)
            served = sum(user.uav is not None for user in market.users)
            axes.set_title(f"{name}: {served} of {len(market.users)} users served")
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)
    for name, (number, x_title, unit) in MARKET_SWEEPS.items():
        with figure(folder / f"figure-{number}", 2, 2, sharex=True) as panels:
            for place, (metric, title) in enumerate(UTILITIES.items()):
                draw_sweep(panels[place], results[name], metric, title, x_title, unit)
                _draw_trend(panels[place + 2], results[name], metric, unit)
                panels[place].set_xlabel("")
                panels[place + 2].set_xlabel(x_title)


def _draw_trend(axes: Axes, sweep: Comparison, metric: str, unit: float) -> None:
    """Layouts differ far more than settings do, so a trend shows only seed by seed."""
    rows = [row for row in sweep.rows if row.case.method == OURS]
    x = [value / unit for row in rows for value in row.case.point.values()]
    changes = [change(row, rows[0], metric) for row in rows]
    draw_line(axes, x, changes, OURS, {"color": COLOURS[0], "marker": "o"})
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("Its paired change, at equilibrium")


def _swarm(results: Mapping[str, Comparison], folder: Path) -> None:
    sweep = results["threshold"]
    named = {f"β = {beta:g}": row for row in sweep.rows for beta in row.case.point.values()}
    for number, curve in ((3, "accuracy"), (4, "loss")):
        with figure(folder / f"figure-{number}", 1, 1, 3.4) as (axes,):
            draw_curves(axes, named, curve)
    for number, metric, title in ((5, "uploads", "Uploads"), (7, "total_s", "Total time (s)")):
        with figure(folder / f"figure-{number}", 1, 1) as (axes,):
            draw_sweep(axes, sweep, metric, title, THRESHOLD)
    with figure(folder / "figure-6", 2, 2) as panels:
        for axes, (metric, kind) in zip(panels, ENERGIES.items(), strict=True):
            draw_sweep(axes, sweep, metric, f"{kind} energy of a follower (J)", THRESHOLD)
    with figure(folder / "table-2", 1, 1) as (axes,):
        draw_dots(axes, results["latency"].rows, "round_s", "Round (s)")
        axes.set_xlim(left=0)
