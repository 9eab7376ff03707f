"""The demo, told step by step."""

from collections.abc import Callable

from ...fl.deploy import Deployment
from ...fl.payout import Claimed
from ..demo import Demo, Step
from ..output import say
from .audit import show_report
from .task import round_printer, show_claim_totals, show_deployment


def narrator() -> Callable[[Step], None]:
    show_round = round_printer()

    def show(step: Step) -> None:
        if isinstance(step, Deployment):
            show_deployment(step)
            say()
        elif isinstance(step, Claimed):
            say()
            show_claim_totals(step)
        else:
            show_round(step)

    return show


def show_demo(demo: Demo) -> None:
    show_report(demo.report)
    uav = demo.deployment.plan.uavs[0].id
    say(f"Next: uavchain statement {uav} --dir {demo.deployment.directory}")
