"""A map of a solved market: users, UAVs and their coverage."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure

from ... import InputError
from ...fl.task.market_result import MarketResult

FORMATS = (".png", ".svg", ".pdf")
MOST_LABELLED_UAVS = 40
# Above this, users are drawn as pixels, so that an SVG or PDF stays small.
MOST_VECTOR_USERS = 3000
# Ten colours, less the grey that marks unserved users.
COLOURS = colormaps["tab10"](np.array([0, 1, 2, 3, 4, 5, 6, 8, 9]))


def check_plot_file(file: Path) -> None:
    if file.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot draw to {file}: end its name in one of {', '.join(FORMATS)}.")


def save_map(market: MarketResult, file: str | Path) -> None:
    """Draw the market as PNG, SVG or PDF, by the file's name."""
    check_plot_file(file := Path(file).expanduser())
    figure = Figure(figsize=(7, 7), layout="constrained")
    axes = figure.subplots()
    draw_map(market, axes)
    axes.set_title(
        f"{len(market.uavs):,} UAVs serve {market.served_share:.1%} of {len(market.users):,} users"
    )
    try:
        figure.savefig(file, dpi=200, bbox_inches="tight")
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from error


def draw_map(market: MarketResult, axes: Axes) -> None:
    """Draw onto the axes, with a colour for each cluster and a legend underneath."""
    users = np.array([(user.x_m, user.y_m) for user in market.users])
    uavs = np.array([(uav.x_m, uav.y_m) for uav in market.uavs])
    uav_of = np.array([-1 if user.uav is None else user.uav for user in market.users])
    selling = np.array([user.samples_sold > 0 for user in market.users])
    colours = COLOURS[np.arange(len(uavs)) % len(COLOURS)]
    scale = min(1.0, max(0.01, (60 / len(users)) ** 0.6))
    line, crowded = scale**0.5, len(users) > MOST_VECTOR_USERS

    diameter_m = 2 * market.coverage_radius_m
    discs = EllipseCollection(
        diameter_m, diameter_m, 0, units="xy", offsets=uavs, offset_transform=axes.transData
    )
    discs.set(facecolor=colours * [1, 1, 1, 0.08], edgecolor=colours * [1, 1, 1, 0.5])
    links = LineCollection(list(np.stack([users[selling], uavs[uav_of[selling]]], axis=1)))
    links.set(color=colours[uav_of[selling]], alpha=0.5)
    for collection in (discs, links):
        collection.set(linewidth=0.8 * line, rasterized=crowded)
        axes.add_collection(collection, autolim=False)

    def mark(points: np.ndarray, label: str, size: float, **style: Any) -> None:
        if len(points):
            x_m, y_m = points.T
            axes.scatter(x_m, y_m, size * scale, label=label, rasterized=crowded, zorder=3, **style)

    idle = (uav_of >= 0) & ~selling
    mark(users[selling], "user", 26, c=colours[uav_of[selling]], lw=0)
    mark(users[idle], "user who sells nothing", 22, c="white", ec=colours[uav_of[idle]], lw=line)
    mark(users[uav_of < 0], "unserved user", 26, c="0.35", marker="x", lw=line)
    mark(uavs, "UAV", 80, c=colours, marker="^", ec="black", lw=line / 2)
    if len(uavs) <= MOST_LABELLED_UAVS:
        for index, (x_m, y_m) in enumerate(uavs):
            axes.annotate(str(index), (x_m, y_m), (5, 5), textcoords="offset points", fontsize=8)

    axes.update_datalim([uavs.min(axis=0) - diameter_m / 2, uavs.max(axis=0) + diameter_m / 2])
    axes.autoscale_view()
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.1),
        ncols=4,
        frameon=False,
        fontsize="small",
        markerscale=1 / line,
    )
