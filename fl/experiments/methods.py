"""A method is a named set of scenario overrides. This module knows the names."""

import re
from collections.abc import Iterable
from typing import Any, get_args

from ... import InputError
from ...game.market.params import Baseline
from ...game.swarm.params import Solver
from ..learn.cheats import Cheat
from ..task.params import Behaviour
from ..task.settings import parse_assignments

Methods = dict[str, dict[str, Any]]

AS_IT_STANDS = "scenario"
CHEATING_UAV = 0
CHECK_FREE_ROUNDS = 5

_OWN_TERMS = {"market.baseline": "none", "market.mechanism": None}
MARKET_SOLVERS: Methods = {
    name: _OWN_TERMS | {"market.solver": name} for name in ("exact", "paper")
}
BASELINES: Methods = {
    name: _OWN_TERMS | {"market.baseline": name} for name in get_args(Baseline) if name != "none"
}
SCHEDULERS: Methods = {name: {"swarm.solver": name} for name in get_args(Solver)}
UPLINK_SAVERS: Methods = {
    "no-skip": {"swarm.skip_rule": "none"},
    "eaflm": {"swarm.skip_rule": "eaflm", "swarm.error_feedback": False},
    "eaflm-feedback": {"swarm.skip_rule": "eaflm", "swarm.error_feedback": True},
    "lag": {"swarm.skip_rule": "lag"},
    "literal": {"swarm.skip_rule": "literal"},
    "check-free": {"swarm.check_every": CHECK_FREE_ROUNDS},
    "topk": {"swarm.skip_rule": "none", "swarm.compression": "topk"},
}
BEHAVIOURS: Methods = {
    name: {f"uavs.{CHEATING_UAV}.behaviour": name} for name in get_args(Behaviour)
}
GROUPS = {
    "markets": [*MARKET_SOLVERS, *BASELINES],
    "schedulers": [*SCHEDULERS],
    "skip-rules": [*UPLINK_SAVERS],
    "cheats": ["honest", *get_args(Cheat)],
}


def methods_named(names: Iterable[str], *, exact_is_scheduler: bool = False) -> Methods:
    """The overrides of each name: a built-in method or group, "file.py:function", KEY=VALUE, or
    several of these joined by "+". `exact` is a market solver unless schedulers keep it company."""
    listed = [member for name in names for member in GROUPS.get(name, [name])]
    parts = {name: re.split(r"(?<![0-9][eE])\+", name) for name in listed}
    company = {part for each in parts.values() for part in each} - {"exact"}
    known = {AS_IT_STANDS: {}} | SCHEDULERS | MARKET_SOLVERS | BASELINES
    known |= UPLINK_SAVERS | BEHAVIOURS
    if exact_is_scheduler or company & SCHEDULERS.keys():
        known |= SCHEDULERS
    methods = {
        name: {key: value for part in each for key, value in _overrides(part, known).items()}
        for name, each in parts.items()
    }
    # A mechanism goes by its function's name, unless another method does too.
    short = [re.sub(r"[^+=]*\.py:", "", name) for name in methods]
    return (
        methods if len(set(short)) < len(short) else dict(zip(short, methods.values(), strict=True))
    )


def _overrides(name: str, known: Methods) -> dict[str, Any]:
    if name in known:
        return known[name]
    if "=" in name:
        return parse_assignments([name])
    if ".py" in name:
        return _OWN_TERMS | {"market.mechanism": name}
    raise InputError(
        f"'{name}' is not a method. Give a mechanism as file.py:function, any KEY=VALUE, a group "
        f"({', '.join(GROUPS)}) or one of: {', '.join(known)}."
    )
