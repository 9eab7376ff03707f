"""The Stackelberg paper's experiments, and its claims tested against them."""

from collections.abc import Mapping

from ..task.market import solve_market
from ..task.market_result import MarketResult
from .claims import Claim, Study, change
from .methods import BASELINES, MARKET_SOLVERS, Methods
from .results import Comparison

TITLE = "Optimization Algorithm for UAV-Assisted Federated Learning Based on Stackelberg Game"
PRESET = "market-paper"
NOTE = (
    "The paper gives no budget. The preset's 90 was fitted to its gains over collect-all, so those "
    "two claims are no independent test."
)

OURS = "equilibrium"
SEEDS = 20
PUBLISHED_SERVED = 23 / 30
PUBLISHED_GAINS = {"collect-all": {40: 0.25, 50: 0.92}, "uniform": {40: 0.11, 50: 0.33}}
LITTLE_CHANGE = 0.02

# The budget is fixed, so utilities compare only within one fleet: all use the paper's clusters.
_DBSCAN = {"market.clustering": "dbscan"}
_METHODS: Methods = {
    name: own | _DBSCAN
    for name, own in {OURS: {}, "paper": MARKET_SOLVERS["paper"], **BASELINES}.items()
}
_SWEEPS = {
    "bandwidth": {"market.bandwidth_hz": (6e6, 8e6, 10e6, 12e6, 14e6)},
    "altitude": {"market.altitude_m": (30, 40, 50, 60, 70, 80)},
    "deadline": {"market.upload_deadline_s": (0.4, 0.6, 0.8, 1.0, 1.2)},
    "users": {"users.count": (20, 30, 40, 50, 60)},
}
STUDIES = {
    "clusters": Study(
        {"dbscan": _DBSCAN, "cover": {"market.clustering": "cover"}}, {}, "market", 50
    ),
    **{name: Study(_METHODS, vary, "market", SEEDS) for name, vary in _SWEEPS.items()},
    # These gains vary widely from one layout to the next.
    "gains": Study(
        {name: _METHODS[name] for name in (OURS, *PUBLISHED_GAINS)},
        {"users.count": (40, 50)},
        "market",
        seeds=200,
    ),
}
_WHO = {"uav_utility": "UAVs", "user_utility": "users"}


def claims(results: Mapping[str, Comparison]) -> list[Claim]:
    def trend(study: str, cause: str, metric: str, direction: int, figure: int) -> Claim:
        return _trend(results[study], cause, metric, direction, figure)

    return [
        _served(results["clusters"]),
        trend("bandwidth", "more bandwidth", "uav_utility", +1, 5),
        trend("bandwidth", "more bandwidth", "user_utility", -1, 5),
        *(_best(results["users"], metric) for metric in _WHO),
        trend("altitude", "higher UAVs", "uav_utility", -1, 6),
        trend("altitude", "higher UAVs", "user_utility", +1, 6),
        trend("deadline", "a longer deadline", "uav_utility", 0, 7),
        trend("deadline", "a longer deadline", "user_utility", -1, 7),
        trend("users", "more users", "uav_utility", -1, 8),
        trend("users", "more users", "user_utility", -1, 8),
        *(
            _gain(results["gains"], baseline, users, claimed)
            for baseline, gains in PUBLISHED_GAINS.items()
            for users, claimed in gains.items()
        ),
    ]


def example_layout(results: Mapping[str, Comparison]) -> dict[str, MarketResult]:
    """The first layout that has a game under both clusterings, solved under each."""
    rows = results["clusters"].rows
    for seed in results["clusters"].seeds:
        if not any(row.outcomes[seed].failure for row in rows):
            return {
                row.case.method: solve_market(row.case.scenario, {"seed": seed}) for row in rows
            }
    return {}


def _served(clusters: Comparison) -> Claim:
    row = clusters.row("dbscan")
    shares, mean = row.values("served_share").values(), row.mean("served_share")
    layouts = len(row.outcomes)
    reached = sum(share >= PUBLISHED_SERVED - 1e-9 for share in shares)
    return Claim(
        "DBSCAN serves 23 of 30 users, or 77% (Fig. 4)",
        f"{mean.mean if mean else 0:.0%} on average; reached in {reached} of {layouts} layouts",
        "the interval of the mean share reaches it",
        mean is not None and (mean.high or mean.mean) >= PUBLISHED_SERVED,
    )


def _trend(sweep: Comparison, cause: str, metric: str, direction: int, figure: int) -> Claim:
    """The equilibrium at the sweep's last value against its first."""
    first, *_, last = (row for row in sweep.rows if row.case.method == OURS)
    found = change(last, first, metric)
    verb, test, holds = {
        +1: ("gain", "is above zero", found.is_positive),
        -1: ("lose", "is below zero", found.is_negative),
        0: (
            "see little change",
            f"is within {LITTLE_CHANGE:.0%}",
            abs(found.mean) + (found.margin or 0) <= LITTLE_CHANGE,
        ),
    }[direction]
    return Claim(
        f"With {cause}, {_WHO[metric]} {verb} (Fig. {figure})",
        _percent(found.mean, found.margin),
        f"the paired interval of the change over the sweep {test}",
        holds,
    )


def _best(sweep: Comparison, metric: str) -> Claim:
    ours = sweep.row(OURS, 30)
    ahead = [name for name in BASELINES if change(sweep.row(name, 30), ours, metric).is_positive]
    return Claim(
        f"No baseline is better for {_WHO[metric]} (Fig. 5)",
        f"better: {', '.join(ahead)}" if ahead else "none is",
        "at 30 users, no baseline's paired interval is above the equilibrium",
        not ahead,
    )


def _gain(sweep: Comparison, baseline: str, users: int, claimed: float) -> Claim:
    found = change(sweep.row(OURS, users), sweep.row(baseline, users), "uav_utility")
    return Claim(
        f"UAVs gain {claimed:.0%} over {baseline} at {users} users",
        _percent(found.mean, found.margin),
        "the paired interval is above zero, and reaches the paper's figure",
        found.is_positive and (found.high or 0) >= claimed,
    )


def _percent(mean: float, margin: float | None) -> str:
    return f"{mean:+z.1%}" + ("" if margin is None else f" ± {margin:.1%}")
