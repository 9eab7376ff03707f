"""Verdicts follow from results: made-up results that agree with a paper flip them all."""

import pytest
from uavchain.fl.experiments import market_paper, swarm_paper
from uavchain.fl.experiments.grid import plan_grid
from uavchain.fl.experiments.measures import Outcome
from uavchain.fl.experiments.results import Comparison, Row

SEEDS = (0, 1, 2)


def verdicts(paper, metrics_of):
    results = {}
    for name, study in paper.STUDIES.items():
        grid = plan_grid(paper.PRESET, {}, study.methods, study.vary, study.measure)
        rows = tuple(
            Row(case, dict.fromkeys(SEEDS, Outcome(metrics_of(case))), None) for case in grid.cases
        )
        results[name] = Comparison(grid.measure, grid.scenario, grid.methods, SEEDS, {}, rows, 0)
    return {claim.claim: claim.holds for claim in paper.claims(results)}


@pytest.mark.parametrize("agrees", [True, False])
def test_market_verdicts(agrees):
    def metrics(case):
        market, users = case.scenario.market, case.scenario.users.count
        uav = market.bandwidth_hz / market.altitude_m / users
        user = market.altitude_m / market.bandwidth_hz / users / market.upload_deadline_s
        if case.method != market_paper.OURS:
            uav, user = uav / 2, user / 2
        if not agrees:
            uav, user = market.upload_deadline_s / uav, 1 / user
        return {"uav_utility": uav, "user_utility": user, "served_share": 0.8 if agrees else 0.7}

    assert set(verdicts(market_paper, metrics).values()) == {agrees}


@pytest.mark.parametrize("agrees", [True, False])
def test_swarm_verdicts(agrees):
    def metrics(case):
        beta = case.scenario.swarm.upload_threshold
        if agrees:
            return {
                "accuracy": 0.96,
                "uploads": {0.1: 30, 0.2: 200}.get(beta, 450),
                "radio_j": beta,
                "compute_j": 1,
                "total_s": 1 + abs(beta - 0.6),
                "round_s": swarm_paper.PUBLISHED_ROUND_S.get(case.method, 0.2),
            }
        return {
            "accuracy": 0.94 + beta / 50,
            "uploads": 100 + 350 * beta**2,
            "radio_j": 1,
            "compute_j": beta,
            "total_s": beta,
            "round_s": 2.5,
        }

    assert set(verdicts(swarm_paper, metrics).values()) == {agrees}
