"""A task's life, for a terminal."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...fl.task.units import ether
from ..output import print_facts, print_table, say

if TYPE_CHECKING:
    from ...fl.deploy import Deployment
    from ...fl.payout import Claimed, Closed
    from ...fl.status import TaskStatus
    from ...fl.task.records import SettledRound

ROUND_ROW = "{:>5}  {:<10}  {:>8}  {:>7}  {:>8}  {:>9}  {:>11}  {:>7}"
ROUND_HEADER = ("Round", "Aggregator", "Uploaded", "Skipped", "Accuracy", "Latency", "Paid (ETH)")
MOST_INCIDENTS = 10
NEXT_STEP = {
    "deploying": "The deployment was interrupted. `uavchain run-round` finishes it, and "
    "`uavchain close` cancels it.",
    "running": "Next: uavchain run-round",
}


def chain_name(chain_id: int, node: str | None) -> str:
    return f"{chain_id} ({node or 'embedded'})"


def show_deployment(deployment: "Deployment") -> None:
    plan, market = deployment.plan, deployment.plan.market
    assert market is not None
    sellers, rounds = sum(len(uav.sales) for uav in plan.uavs), plan.scenario.task.rounds
    print_facts(
        {
            "Task": deployment.directory,
            "Contract": deployment.contract,
            "Chain": chain_name(deployment.chain_id, deployment.node),
            "Budget": f"{ether(plan.budget_wei)} ETH over {rounds:,} rounds",
            "Enrolled": f"{len(plan.uavs)} UAVs, and {sellers:,} of {len(market.users):,} users",
        }
    )
    say()
    print_table(
        ("UAV", "Address", "Users", "Samples", "user_share"),
        (
            (
                uav.id,
                deployment.addresses[uav.id],
                len(uav.sales),
                f"{uav.samples:,}",
                f"{uav.user_share_ppm / 1e6:.4f}",
            )
            for uav in plan.uavs
        ),
        left=2,
    )
    for note in market.limit_notes():
        say(note, "yellow")


def round_printer() -> Callable[["SettledRound"], None]:
    """A function that prints a line for each round, with a header before the first."""
    header = [ROUND_ROW.format(*ROUND_HEADER, "Gas")]

    def show(settled: "SettledRound") -> None:
        if header:
            say(header.pop(), "bold")
        statuses = [uav.status for uav in settled.uavs]
        row = ROUND_ROW.format(
            settled.round,
            settled.aggregator,
            statuses.count("uploaded"),
            statuses.count("skipped"),
            f"{settled.test_accuracy:.2%}",
            f"{settled.round_s:.3f} s",
            ether(sum(uav.reward_wei for uav in settled.uavs), 4),
            f"{settled.gas:,}",
        )
        print(row, flush=True)
        notes = settled.incidents()
        if len(notes) > MOST_INCIDENTS:
            notes[MOST_INCIDENTS:] = [f"... and {len(notes) - MOST_INCIDENTS:,} more."]
        for note in notes:
            say(f"       {note}", "yellow")

    return show


def show_status(status: "TaskStatus") -> None:
    facts: dict[str, object] = {
        "Phase": status.phase,
        "Rounds": f"{status.rounds_settled:,} of {status.rounds:,} settled",
        "Contract": status.contract or "none yet",
        "Chain": chain_name(status.chain_id, status.node),
        "Budget": f"{ether(status.budget_wei)} ETH",
        "Earned": f"{ether(status.rewards_wei)} ETH",
        "Claimable": f"{ether(status.claimable_wei)} ETH",
        "Model": status.model_file,
    }
    if status.test_accuracy is not None:
        facts["Accuracy"] = f"{status.test_accuracy:.2%} on the test set"
    if status.committee:
        facts["Aggregator"] = status.committee[0]
    print_facts(facts)
    if status.accounts:
        say()
        print_table(
            ("Account", "Role", "Earned (ETH)", "Claimable (ETH)"),
            (
                (each.id, each.role, ether(each.earned_wei), ether(each.claimable_wei))
                for each in status.accounts
            ),
            left=2,
        )
    owing = "Next: uavchain claim --all" if status.claimable_wei else "Everyone has been paid."
    say(f"\n{NEXT_STEP.get(status.phase, owing)}")


def show_claims(claimed: "Claimed") -> None:
    if claimed.payments:
        print_table(
            ("Account", "Paid to", "ETH"),
            ((each.id, each.payee, ether(each.amount_wei)) for each in claimed.payments),
            left=2,
        )
        say()
    show_claim_totals(claimed)


def show_claim_totals(claimed: "Claimed") -> None:
    if claimed.payments:
        count = len(claimed.payments)
        say(f"Paid {ether(claimed.paid_wei)} ETH to {count:,} account{'s' * (count > 1)}.")
    elif not claimed.refused:
        say("Nothing is owed.")
    for each in claimed.refused:
        say(
            f"{each.payee} did not take the {ether(each.amount_wei)} ETH of {each.id}, which "
            f"stays owed. `uavchain claim {each.address}` gives it more gas.",
            "yellow",
        )


def show_closed(closed: "Closed") -> None:
    say(
        f"The task is {closed.phase} after {closed.rounds_settled:,} rounds. The sponsor may claim "
        f"{ether(closed.refund_wei)} ETH.\nNext: uavchain claim --all"
    )
