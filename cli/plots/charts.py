"""The charts of a comparison. Bands and bars are 95% confidence intervals."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...fl.experiments.grid import shown
from ...fl.experiments.results import Comparison, Row
from ...fl.experiments.stats import Estimate
from ..output import printable
from .market_map import FORMATS

PAGE_WIDTH_IN = 7.2
PANEL_HEIGHT_IN = 2.7
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers serve in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^vDPX<>"
MOST_LINES = 24
MOST_DOTS = 80

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
}


@contextmanager
def figure(
    stem: Path, rows: int, columns: int, height_in: float | None = None, **sharing: Any
) -> Iterator[list[Axes]]:
    """Panels to draw on, then saved in every format with one legend for all."""
    with matplotlib.rc_context(_STYLE):
        width_in = PAGE_WIDTH_IN if columns > 1 else 0.6 * PAGE_WIDTH_IN
        page = Figure((width_in, height_in or rows * PANEL_HEIGHT_IN + 0.4), layout="constrained")
        panels = list(page.subplots(rows, columns, squeeze=False, **sharing).flat)
        yield panels
        handles, labels = panels[0].get_legend_handles_labels()
        if len(labels) > 1 and panels[0].get_legend() is None:
            across = min(4, max(1, int(width_in * 14) // (max(map(len, labels)) + 6)))
            page.legend(handles, labels, loc="outside lower center", ncols=across)
        for suffix in FORMATS:
            page.savefig(stem.with_name(stem.name + suffix), dpi=200)


def draw_comparison(comparison: Comparison, folder: str | Path) -> None:
    """Draw the leading metrics as `results`, and any learning curves as `results-rounds`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (f"results{part}{suffix}" for part in ("", "-rounds") for suffix in FORMATS):
        (folder / stale).unlink(missing_ok=True)
    titles, rows = comparison.headlines, comparison.rows
    if _is_sweep(comparison):
        grid = (2, 2) if len(titles) == 4 else (1, len(titles))
        with figure(folder / "results", *grid) as panels:
            for axes, (metric, title) in zip(panels, titles.items(), strict=True):
                draw_sweep(axes, comparison, metric, title)
    else:
        rows = rows[:MOST_DOTS]
        with figure(folder / "results", 1, len(titles), 0.9 + 0.24 * len(rows), sharey=True) as row:
            for axes, (metric, title) in zip(row, titles.items(), strict=True):
                draw_dots(axes, rows, metric, title)
    if comparison.measure == "training":
        with figure(folder / "results-rounds", 1, 2, 3.6) as (left, right):
            named = {printable(row.case.label): row for row in comparison.rows[:MOST_LINES]}
            draw_curves(left, named, "accuracy")
            draw_curves(right, named, "loss")


def draw_sweep(
    axes: Axes, comparison: Comparison, metric: str, title: str, x_title: str = "", unit: float = 1
) -> None:
    """A line for each method, against the first varied key in multiples of `unit`."""
    key = comparison.varied[0]
    for (label, rows), style in zip(_lines(comparison).items(), _styles(), strict=False):
        rows = sorted(rows, key=lambda row: row.case.point[key])
        x = [row.case.point[key] / unit for row in rows]
        draw_line(axes, x, [row.mean(metric) for row in rows], label, style)
    values = [row.case.point[key] for row in comparison.rows]
    if min(values) > 0 and max(values) >= 50 * min(values):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    elif all(isinstance(value, int) for value in values):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel=x_title or key, ylabel=title)


def draw_dots(axes: Axes, rows: Sequence[Row], metric: str, title: str) -> None:
    """A dot for each case, the first at the top."""
    means, margins = _arrays([row.mean(metric) for row in rows])
    axes.errorbar(means, range(len(rows)), xerr=margins, fmt="o", color=COLOURS[0], capsize=2)
    axes.set_yticks(range(len(rows)), [printable(row.case.label) for row in rows])
    axes.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5))
    axes.locator_params("x", nbins=3)


def draw_curves(axes: Axes, rows: dict[str, Row], name: str) -> None:
    """Test `accuracy` or `loss` by round."""
    for (label, row), style in zip(rows.items(), _styles(), strict=False):
        curve = row.curve(name)
        rounds, (means, margins) = range(1, len(curve) + 1), _arrays(curve)
        axes.plot(rounds, means, label=label, markevery=max(len(curve) // 8, 1), **style)
        band = means - margins, means + margins
        axes.fill_between(rounds, *band, color=style["color"], alpha=0.1, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Round", ylabel=f"Test {name}")


def _is_sweep(comparison: Comparison) -> bool:
    firsts = [next(iter(row.case.point.values()), None) for row in comparison.rows]
    numeric = all(type(value) in (int, float) for value in firsts)
    return numeric and len(set(firsts)) > 1 and len(_lines(comparison)) <= MOST_LINES


def _lines(comparison: Comparison) -> dict[str, list[Row]]:
    lines: dict[str, list[Row]] = {}
    for row in comparison.rows:
        others = (f"{key}={shown(row.case.point[key])}" for key in comparison.varied[1:])
        lines.setdefault(printable(", ".join([row.case.method, *others])), []).append(row)
    return lines


def _styles() -> Iterator[dict[str, Any]]:
    """The first line is the reference: solid, filled and on top."""
    looks = zip(cycle(COLOURS), cycle(MARKERS), cycle(("-", "--", ":")))
    for place, (colour, marker, dashes) in enumerate(looks):
        emphasis = {"markerfacecolor": "none", "markersize": 5.5} if place else {"zorder": 3}
        yield {"color": colour, "marker": marker, "linestyle": dashes, **emphasis}


def draw_line(
    axes: Axes, x: Sequence[float], y: Sequence[Estimate | None], label: str, style: dict[str, Any]
) -> None:
    means, margins = _arrays(y)
    axes.plot(x, means, label=label, **style)
    axes.errorbar(
        x, means, margins, fmt="none", ecolor=style["color"], alpha=0.45, lw=0.8, capsize=2
    )


def _arrays(estimates: Sequence[Estimate | None]) -> np.ndarray:
    pairs = [(each.mean, each.margin or 0) if each else (np.nan, 0) for each in estimates]
    return np.array(pairs, float).reshape(-1, 2).T
