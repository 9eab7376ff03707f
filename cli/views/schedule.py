"""A round's schedule in the terminal."""

from ...fl.task.schedule import ScheduledUav, ScheduleResult
from ..output import print_facts, print_table, say

HEADER = ("UAV", "Power W", "Clock GHz", "Compute s", "Send s", "Energy J", "Limit J", "")


def print_schedule(result: ScheduleResult) -> None:
    latency, optimum = result.latency, "none: uploading all at once would break an energy limit"
    if result.optimum_s is not None:
        optimum = f"{result.optimum_s:.6g} s (gap {result.gap:+z.2%})"
    print_facts(
        {
            "Scheduler": result.solver,
            "Round": f"{result.round_s:.6g} s",
            "Phases": f"followers {latency.followers_s:.4g} s, merge {latency.aggregate_s:.4g} s, "
            f"broadcast {latency.broadcast_s:.4g} s",
            "Optimum": optimum,
        }
    )
    say("\nThe leader, then the followers in decoding order:")
    rows = [_row(result.leader, "merges")]
    if result.leader_training:
        rows.append(_row(result.leader_training, "trains"))
    rows += [_row(result.followers[place]) for place in result.decoding_order]
    print_table(HEADER, rows)
    if result.fell_back:
        say(
            f"\n{result.solver} found nothing feasible, so the exact solver stepped in. Raise "
            "swarm.search_steps or swarm.search_agents to search harder.",
            "yellow",
        )
    if not result.within_limits:
        over = sum(not uav.within_limits for uav in result.uavs)
        say(f"\nThis schedule is not feasible: it breaks {over} of the energy limits.", "yellow")


def _row(uav: ScheduledUav, role: str = "") -> tuple[str, ...]:
    numbers = (uav.power_w, uav.cpu_hz / 1e9, uav.compute_s, uav.send_s, uav.energy_j, uav.limit_j)
    cells = (f"{number:.3g}" for number in numbers)
    return f"{uav.id} {role}".strip(), *cells, "" if uav.within_limits else "over"
