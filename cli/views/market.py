"""A solved market in the terminal."""

from collections import Counter

from ...fl.feedback import SETTLED_CHANGE
from ...fl.task.market_result import MarketResult
from ..output import print_table, say

MOST_IDS_NAMED = 8


def show_market(result: MarketResult) -> None:
    _print_tables(result)
    _print_summary(result)


def _print_tables(result: MarketResult) -> None:
    print_table(
        ["UAV", "x m", "y m", "users", "samples", "user_share", "CPU GHz", "reward", "utility"],
        (
            [
                index,
                f"{uav.x_m:.1f}",
                f"{uav.y_m:.1f}",
                uav.user_count,
                f"{uav.samples:,}",
                f"{uav.user_share:.4f}",
                f"{uav.cpu_hz / 1e9:.3f}",
                f"{uav.reward:.3f}",
                f"{uav.utility:.3f}",
            ]
            for index, uav in enumerate(result.uavs)
        ),
    )
    say()
    in_degrees = result.users[0].latitude is not None
    place = ["latitude", "longitude"] if in_degrees else ["x m", "y m"]
    print_table(
        ["User", *place, "UAV", "sells", "of", "power W", "utility"],
        (
            [
                user.id,
                f"{user.latitude:.6f}" if in_degrees else f"{user.x_m:.1f}",
                f"{user.longitude:.6f}" if in_degrees else f"{user.y_m:.1f}",
                "-" if user.uav is None else user.uav,
                f"{user.samples_sold:,}",
                f"{user.samples:,}",
                f"{user.power_w:.4f}" if user.upload_ratio else "-",
                f"{user.utility:.4f}",
            ]
            for user in result.users
        ),
    )
    say()


def _print_summary(result: MarketResult) -> None:
    users, gains = result.users, result.gains
    say(
        f"{len(result.uavs):,} UAVs serve {sum(user.uav is not None for user in users):,} of "
        f"{len(users):,} users ({result.served_share:.1%}) and buy "
        f"{sum(uav.samples for uav in result.uavs):,} samples, for a budget of {result.budget:,g}."
    )
    for reason, count in Counter(user.reason for user in users if user.reason).most_common():
        ids = [user.id for user in users if user.reason == reason][:MOST_IDS_NAMED]
        more = f" and {count - len(ids):,} more" if count > len(ids) else ""
        say(f"- {', '.join(ids)}{more}: {reason}.")
    for note in result.limit_notes():
        say(note, "yellow")
    if (change := result.feedback_change) is not None:
        accuracies = [uav.accuracy for uav in result.uavs]
        say(
            f"After {result.feedback_passes} passes of training, accuracies run from "
            f"{min(accuracies):.1%} to {max(accuracies):.1%} and have "
            f"{'not ' * (change > SETTLED_CHANGE)}settled: the last change was {change:.2%}."
        )
    verdict = "This is an equilibrium" if result.equilibrium else "This is not a pure equilibrium"
    say(
        f"{verdict}. By deviating, a user could gain {gains.users:.2g}; a UAV, "
        f"{gains.user_share:.2g} by its user_share or {gains.moving:.2g} by moving too.",
        "green" if result.equilibrium else "yellow",
    )
    if gains.switching:
        say(f"A user could gain {gains.switching:.2g} by changing UAV, until the others respond.")
