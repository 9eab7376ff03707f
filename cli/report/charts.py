"""Geometry that the report's figures share. Lengths are fractions of the figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

HUES = 8
MOST_POINTS = 400
MOST_ROUND_LABELS = 9


@dataclass(frozen=True)
class Mark:
    at: float
    label: str


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    round: int
    value: float


@dataclass(frozen=True)
class LineChart:
    points: list[Point]
    x_marks: list[Mark]
    y_marks: list[Mark]


def percent(fraction: float) -> str:
    return f"{round(100 * fraction, 2):g}%"


def hue(uav_number: int) -> str:
    """The class that colours a UAV, and its users, in every figure."""
    return f"h{uav_number % HUES}"


def thinned(items: Sequence[T], most: int) -> list[T]:
    """At most `most` items, evenly spread, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]


def round_step(span: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that is `span` or more."""
    power = 10 ** math.floor(math.log10(span))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= span)


def line_chart(values: Sequence[float | None], form: str, top: float = math.inf) -> LineChart:
    """A value for each round. `form` formats the axis, which ends at `top` or below."""
    known = [(number, value) for number, value in enumerate(values, 1) if value is not None]
    least = min((value for _, value in known), default=0)
    most = max((value for _, value in known), default=1)
    step = round_step(max((most - least) / 5, 0.01))
    first = min(math.floor(least / step), math.ceil(min(most, top) / step) - 1) if most else 0
    last = max(math.ceil(most / step), first + 1)

    def x(number: int) -> float:
        return (number - 0.5) / len(values)

    def y(value: float) -> float:
        return (last - value / step) / (last - first)

    every = int(round_step(max(len(values) / MOST_ROUND_LABELS, 1)))
    return LineChart(
        [Point(x(n), y(value), n, value) for n, value in thinned(known, MOST_POINTS)],
        [Mark(x(n), str(n)) for n in range(every, len(values) + 1, every)],
        [Mark(y(k * step), format(k * step, form)) for k in range(first, last + 1)],
    )
