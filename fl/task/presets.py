"""The named scenarios, each as its differences from the defaults."""

from typing import Any

from ...game.market import params as market
from ...game.swarm import params as swarm
from ..learn import params as learn
from . import positions

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "market-paper": {
        **learn.MARKET_PAPER,
        "task": {"rounds": 6, "budget": 90, "work_check": False},
        "users": positions.PAPER,
        "market": market.PAPER,
    },
    "swarm-paper": {
        **learn.SWARM_PAPER,
        "task": {"rounds": 50, "work_check": False},
        "swarm": swarm.PAPER,
    },
}
