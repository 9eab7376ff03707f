"""The cases of a comparison: every method at every combination of the varied values."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, cast, get_args

from ... import InputError
from ..task.loading import Overrides, Source, load_scenario
from ..task.scenario import Scenario
from ..task.settings import flatten
from .measures import Measure, can_show, measure_implied
from .methods import AS_IT_STANDS, BEHAVIOURS, Methods, methods_named

MAX_CASES = 2_000

MethodsWanted = str | Iterable[str] | Mapping[str, Overrides] | None
Vary = Mapping[str, Iterable[Any]]


@dataclass(frozen=True)
class Case:
    """One method at one point."""

    method: str
    point: dict[str, Any]
    """The value of each varied key."""
    scenario: Scenario

    @property
    def label(self) -> str:
        return ", ".join([self.method, *(f"{key}={shown(v)}" for key, v in self.point.items())])


@dataclass(frozen=True)
class Grid:
    measure: Measure
    scenario: Scenario
    """Before any method or varied value."""
    methods: Methods
    cases: list[Case]


def shown(value: Any) -> str:
    """A varied value as a user would type it."""
    if isinstance(value, list):
        return f"[{','.join(map(shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else "unset" if value is None else str(value)


def plan_grid(
    source: Source, overrides: Overrides, methods: MethodsWanted, vary: Vary, measure: str | None
) -> Grid:
    """Resolve every case, and refuse now a method or a key that could make no difference."""
    overrides, varied = flatten(overrides), _varied(vary)
    base = load_scenario(source, overrides, allow_ignored=True)
    # The file must be sound alone, but an override may wait for a method to give it effect.
    load_scenario(source, {k: v for k, v in overrides.items() if k not in base.ignored()})

    if measure not in (None, *get_args(Measure)):
        raise InputError(f"Cannot measure '{measure}'. Use one of {', '.join(get_args(Measure))}.")
    chosen = _methods(methods, base, measure) if methods else {}
    keys = [*varied, *(key for each in chosen.values() for key in each)]
    implied = measure_implied(keys if base.has_market else [*keys, "swarm.followers"])
    measured = cast(Measure, measure or implied)
    chosen = chosen or _default_methods(measured, base, varied)

    if len(chosen) * math.prod(map(len, varied.values())) > MAX_CASES:
        raise InputError(f"That is over {MAX_CASES:,} cases. Name fewer methods or values.")
    cases = []
    for values in itertools.product(*varied.values()):
        point = dict(zip(varied, values, strict=True))
        for name, own in chosen.items():
            scenario = load_scenario(base, own | point, allow_ignored=True)
            cases.append(Case(name, {key: _plain(value) for key, value in point.items()}, scenario))
    grid = Grid(measured, base, chosen, cases)
    _check_effects(grid, overrides, varied)
    return grid


def _varied(vary: Vary) -> dict[str, list[Any]]:
    varied = {}
    for key, given in vary.items():
        several = isinstance(given, Iterable) and not isinstance(given, str)
        values = flatten({"values": list(given) if several else [given]})["values"]
        if key.lower() == "seed":
            raise InputError("Every comparison varies the seed: give their number with --seeds.")
        if not values:
            raise InputError(f"{key} is varied over no values. For example: users.count=20,40")
        if len({shown(_plain(value)) for value in values}) < len(values):
            raise InputError(f"{key} is varied over the same value twice. Give each once.")
        varied[key.lower()] = values
    return varied


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return float(value) if isinstance(value, Decimal) else value


def _methods(wanted: MethodsWanted, base: Scenario, measure: str | None) -> Methods:
    if isinstance(wanted, Mapping):
        return {str(name): flatten(overrides) for name, overrides in wanted.items()}
    names = [wanted] if isinstance(wanted, str) else list(wanted or ())
    if names and all(name in BEHAVIOURS for name in names):
        names = ["honest", *names]
    return methods_named(names, exact_is_scheduler=measure == "schedule" or not base.has_market)


def _default_methods(measure: Measure, base: Scenario, varied: Vary) -> Methods:
    """The measure's whole family, unless the varied keys already say what to compare."""
    if measure == "market":
        family = methods_named(["markets", *([AS_IT_STANDS] if base.market.mechanism else [])])
    elif measure == "schedule":
        family = methods_named(["schedulers"])
    else:
        family = {} if varied else methods_named(["no-skip", "eaflm", "lag", "topk"])
    if not family or any(key in own for own in family.values() for key in varied):
        return {AS_IT_STANDS: {}}
    return family


def _check_effects(grid: Grid, overrides: Overrides, varied: Vary) -> None:
    if grid.measure == "market" and not all(case.scenario.has_market for case in grid.cases):
        raise InputError("There is no market to measure, because swarm.followers is set.")

    def check(keys: Iterable[str], cases: list[Case], what: str) -> None:
        """At least one of the keys must take effect in at least one of the cases."""
        why = None
        for key, case in itertools.product(keys, cases):
            if not can_show(grid.measure, key):
                why = f"it shows only in {measure_implied([key])}, and {grid.measure} is measured"
            elif (why := case.scenario.ignored().get(key)) is None:
                return
        if why:
            raise InputError(f"{what} would be ignored, because {why}.")

    for name, own in grid.methods.items():
        if clash := sorted(own.keys() & varied.keys()):
            raise InputError(f"{clash[0]} is both varied and set by the method {name}. Drop one.")
        check(own, [case for case in grid.cases if case.method == name], f"The method {name}")
    for key in varied:
        check([key], grid.cases, key)
    for key in (key for key, value in overrides.items() if value is not None):
        kept = [case for case in grid.cases if key not in {*grid.methods[case.method], *varied}]
        if not kept:
            raise InputError(f"{key} would be ignored, because every case sets it itself.")
        check([key], kept, key)
