"""Federated learning for UAV swarms, paid by a smart contract that anyone can audit.

The API is here. Each name loads its module on first use, so `import uavchain` is quick and only
the functions that train or score bring in torch.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .cli.demo import demo as demo
    from .cli.plots.charts import draw_comparison as draw_comparison
    from .cli.plots.market_map import save_map as save_map
    from .cli.plots.papers import draw_paper as draw_paper
    from .cli.report.page import report as report
    from .fl.audit import audit as audit
    from .fl.deploy import deploy as deploy
    from .fl.experiments.compare import compare as compare
    from .fl.experiments.reproduce import reproduce as reproduce
    from .fl.export import export as export
    from .fl.feedback import market as market
    from .fl.history import history as history
    from .fl.learn.workers import Compute as Compute
    from .fl.payout import claim as claim
    from .fl.payout import close as close
    from .fl.runner import run_round as run_round
    from .fl.runner import run_rounds as run_rounds
    from .fl.serve import serve as serve
    from .fl.simulation import simulate as simulate
    from .fl.statement import statement as statement
    from .fl.status import status as status
    from .fl.task.access import Task as Task
    from .fl.task.loading import load_scenario as load_scenario
    from .fl.task.scenario import Scenario as Scenario
    from .fl.task.schedule import schedule as schedule
    from .fl.task.template import init as init

Progress = Callable[[str, int, int], None]
"""Told of long work as it goes: what it is, how many steps are done, and how many there are."""


class UavchainError(Exception):
    """A failure whose message names its cause and its remedy."""


class InputError(UavchainError, ValueError):
    """The request is wrong, and nothing was changed. Commands exit with status 2."""


class WorkError(UavchainError, RuntimeError):
    """The request is sound but the work failed, as when a node is down. Exit status 3."""


_MODULES = {
    "demo": "cli.demo",
    "report": "cli.report.page",
    "save_map": "cli.plots.market_map",
    "draw_comparison": "cli.plots.charts",
    "draw_paper": "cli.plots.papers",
    "audit": "fl.audit",
    "deploy": "fl.deploy",
    "compare": "fl.experiments.compare",
    "reproduce": "fl.experiments.reproduce",
    "export": "fl.export",
    "market": "fl.feedback",
    "history": "fl.history",
    "Compute": "fl.learn.workers",
    "claim": "fl.payout",
    "close": "fl.payout",
    "run_round": "fl.runner",
    "run_rounds": "fl.runner",
    "serve": "fl.serve",
    "simulate": "fl.simulation",
    "statement": "fl.statement",
    "status": "fl.status",
    "Task": "fl.task.access",
    "load_scenario": "fl.task.loading",
    "Scenario": "fl.task.scenario",
    "schedule": "fl.task.schedule",
    "init": "fl.task.template",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'uavchain' has no attribute '{name}'")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*_MODULES, "InputError", "Progress", "UavchainError", "WorkError"]
