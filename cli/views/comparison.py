"""Comparisons and reproductions in the terminal."""

from collections.abc import Callable, Sequence
from math import floor, log10

from ...fl.experiments.grid import shown
from ...fl.experiments.reproduce import Reproduction
from ...fl.experiments.results import Comparison, Row
from ...fl.experiments.stats import Estimate
from ...fl.experiments.swarm_paper import PUBLISHED_ROUND_S
from ..output import print_table, say

MOST_ROWS = 100
MOST_PLACES = 4
NEGLIGIBLE = 1e-6


def print_comparison(comparison: Comparison) -> None:
    """Means, paired differences, and every trial that gave nothing to measure."""
    seeds, rows, titles = comparison.seeds, comparison.rows, comparison.headlines
    say(
        f"Measured: {comparison.measure}, on seeds {seeds[0]} to {seeds[-1]}. "
        "Means ± 95% confidence intervals.\n"
    )
    _print_estimates(comparison, rows, titles, Row.mean)
    if (others := [row for row in rows if row.reference]) and "accuracy_change" not in titles:
        first = rows[0].case.method if len(comparison.methods) > 1 else rows[0].case.label
        say(f"\nDifferences from {first}, seed by seed (* the interval excludes zero):\n")
        _print_estimates(comparison, others, titles, Row.difference, starred=True)
    if any((fleets := row.difference("uavs")) and abs(fleets.mean) >= 1 for row in others):
        say("\nThe fleets differ in size. One budget split among fewer UAVs gives each more.")
    if failed := [row for row in rows if row.failures]:
        say("\nLeft out of the means (results.csv gives each reason):", "yellow")
        for row in failed[:MOST_ROWS]:
            causes = ", ".join(f"{cause} on {count}" for cause, count in row.failures.items())
            say(f"- {row.case.label}: {causes} of {len(seeds)} seeds")
    if comparison.resumed:
        say(f"\nTrials found already finished: {comparison.resumed:,}.")


def print_reproduction(reproduction: Reproduction) -> None:
    """Each claim beside our result, and the tables that go with them."""
    say(reproduction.title, "bold")
    for claim in reproduction.claims:
        say(f"\n{claim.claim}: {claim.verdict}", "green" if claim.holds else "red")
        say(f"  Ours: {claim.result}\n  It holds if {claim.criterion}.")
    held = sum(claim.holds for claim in reproduction.claims)
    say(f"\n{held} of {len(reproduction.claims)} claims hold. {reproduction.note}")

    results = reproduction.comparisons
    if reproduction.paper == "swarm":
        _print_latencies(results["latency"])
        say("\nThe skip rules at threshold 0.1:\n")
        titles = {"accuracy": "Test accuracy", "uploads": "Uploads", "skip_tests": "Skip tests"}
        titles["total_s"] = "Total time (s)"
        _print_estimates(results["rules"], results["rules"].rows, titles, Row.mean)
    for name, comparison in results.items():
        if failed := sum(sum(row.failures.values()) for row in comparison.rows):
            causes = ", ".join(sorted({cause for row in comparison.rows for cause in row.failures}))
            total = len(comparison.rows) * len(comparison.seeds)
            say(f"- {name}: {failed:,} of {total:,} trials are left out of the means ({causes}).")


def _print_latencies(latency: Comparison) -> None:
    say("\nThe latency of one round (Table 2):\n")
    rows = []
    for row in latency.rows:
        round_s, gap, feasible = (row.mean(name) for name in ("round_s", "gap", "feasible"))
        ours = ("-",) * 3
        if round_s and gap and feasible:
            ours = f"{round_s.mean:.5f}", f"{gap.mean:+z.2%}", "yes" if feasible.mean == 1 else "no"
        rows.append((row.case.method, PUBLISHED_ROUND_S.get(row.case.method, "-"), *ours))
    print_table(("Scheduler", "Paper (s)", "Ours (s)", "Gap", "Within limits"), rows)


def _print_estimates(
    comparison: Comparison,
    rows: Sequence[Row],
    titles: dict[str, str],
    find: Callable[[Row, str], Estimate | None],
    *,
    starred: bool = False,
) -> None:
    keys = [
        key
        for key in comparison.varied
        if len({shown(row.case.point[key]) for row in comparison.rows}) > 1
    ]
    lines = [
        [
            " ".join([row.case.method, *(shown(row.case.point[key]) for key in keys)]),
            *(_cell(find(row, metric), starred) for metric in titles),
        ]
        for row in rows
    ]
    print_table([", ".join(["Method", *keys]), *titles.values()], lines, most=MOST_ROWS)


def _cell(found: Estimate | None, starred: bool) -> str:
    """The mean, to the digits that its interval supports."""
    if found is None:
        return "-"
    mean, margin = found.mean, found.margin or 0
    if abs(mean) + margin < NEGLIGIBLE:
        return "~0" if mean or margin else "0"
    star = "*" if starred and (found.is_positive or found.is_negative) else ""
    if margin <= abs(mean) * NEGLIGIBLE:
        return f"{mean:.5g}{star}"
    places = max(0, 1 - floor(log10(margin)))
    if places > MOST_PLACES and (power := floor(log10(abs(mean) + margin))) < -3:
        return f"({mean / 10**power:z.1f}±{margin / 10**power:.1f})e{power}{star}"
    places = min(places, MOST_PLACES)
    return f"{mean:z.{places}f}±{margin:.{places}f}{star}"
