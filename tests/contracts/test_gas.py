"""Gas is the same on anvil as on the embedded chain, and anvil enforces Ethereum's cap."""

from dataclasses import replace

import pytest
from support.anvil import anvil
from support.fleet import BUDGET_WEI, Fleet, make_clusters, make_terms, started
from support.plants import BURNS_ALL_GAS, install
from uavchain.chain.audit.run import audit
from uavchain.chain.client import CLAIM_BATCH, deploy
from uavchain.chain.connection import external
from uavchain.chain.gas import estimate_gas
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.sender import Sender

CALLDATA_NOISE_GAS = 300  # A zero byte in a hash or a signature costs 12 gas less.


@pytest.fixture(scope="module")
def sender():
    with anvil() as node, external(node.url) as w3:
        yield Sender(w3, node.sponsor, MemoryOutbox())


def paid_at(clusters, payee):
    return [
        replace(cluster, users=[replace(user, payee=payee()) for user in cluster.users])
        for cluster in clusters
    ]


@pytest.mark.parametrize(("uavs", "most_gas"), [(6, 140_000), (50, 560_000)])
def test_every_settlement_is_cheap_the_closing_one_too(sender, uavs, most_gas):
    fleet = started(sender, make_clusters([1] * uavs), rounds=3)
    assert max(fleet.settle().gas for _ in range(3)) <= most_gas


def test_settlement_costs_the_same_for_any_number_of_users(sender):
    few, many = (started(sender, make_clusters([users] * 6)).settle().gas for users in (1, 40))
    assert abs(many - few) < CALLDATA_NOISE_GAS


@pytest.mark.parametrize(
    ("users_per_uav", "committee_size"), [([1, 1], 1), ([300, 1, 2], 5), ([1] * 500, 500)]
)
def test_the_dearest_task_stays_under_the_cap_and_the_estimate(
    sender, users_per_uav, committee_size
):
    terms = make_terms(rounds=1, committee_size=committee_size)
    clusters = paid_at(make_clusters(users_per_uav), lambda: new_account().address)
    client, creation = deploy(sender, terms, BUDGET_WEI)
    deploy_gas = sum(each.gas for each in [creation, *client.enrol(clusters), client.start()])
    round_gas = Fleet(client, clusters).settle(signers=client.state().committee).gas
    claims_gas = sum(each.gas for each in client.claim_many().transactions)

    estimate = estimate_gas(terms, users_per_uav)
    assert deploy_gas <= estimate.deploy
    assert round_gas <= estimate.round
    assert claims_gas <= estimate.claims
    assert estimate.total < 1.3 * (deploy_gas + round_gas + claims_gas)
    verdict = audit(sender.w3, client.address)
    assert (verdict.findings, verdict.owed_wei) == ((), 0)


def test_a_whole_batch_of_gas_burners_fits_under_the_cap(sender):
    burner = install(sender, BURNS_ALL_GAS)
    fleet = started(sender, paid_at(make_clusters([CLAIM_BATCH, 1]), lambda: burner))
    fleet.settle()
    claims = fleet.client.claim_many(user.account.address for user in fleet.clusters[0].users)
    assert (len(claims.transactions), len(claims.refused)) == (1, CLAIM_BATCH)
