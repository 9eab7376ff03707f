import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from math import floor

import pytest
from support.anvil import anvil
from support.fleet import make_clusters, random_scores, started
from support.plants import BURNS_ALL_GAS, NEEDS_130K_GAS, REJECTS_ETHER, install
from support.probe import new_chain
from uavchain import InputError
from uavchain.chain.audit.run import audit
from uavchain.chain.client import ContractError
from uavchain.chain.connection import external
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.protocol import Status
from uavchain.chain.sender import Sender


@pytest.fixture(params=["embedded", "anvil"])
def sender(request, tmp_path):
    if request.param == "embedded":
        with new_chain(tmp_path / "chain") as sender:
            yield sender
    else:
        with anvil() as node, external(node.url) as w3:
            yield Sender(w3, node.sponsor, MemoryOutbox())


def expected_balances(clusters, history, pot_wei, max_skips):
    """A third calculation: it looks back through the rounds, and keeps no standings."""

    def accuracy_bp(round, index):
        for scores in reversed(history[max(round - max_skips, 0) : round + 1]):
            if scores[index].status is not Status.SKIPPED:
                return scores[index].accuracy_bp
        return 0

    volumes = [sum(user.samples for user in cluster.users) for cluster in clusters]
    totals = Counter()
    for round in range(len(history)):
        weights = [accuracy_bp(round, index) * volume for index, volume in enumerate(volumes)]
        for index, weight in enumerate(weights):
            totals[index] += weight and floor(pot_wei * Fraction(weight, sum(weights)))
    balances = Counter()
    for index, cluster in enumerate(clusters):
        pool = floor(totals[index] * Fraction(cluster.user_share_ppm, 10**6))
        balances[cluster.uav.address] = totals[index] - pool
        for user in cluster.users:
            balances[user.paid_at] += floor(pool * Fraction(user.samples, volumes[index]))
    return balances


@pytest.mark.parametrize("seed", range(5))
def test_balances_are_right_to_the_wei_whenever_one_claims(sender, seed):
    rng = random.Random(seed)
    rounds, max_skips = rng.randint(3, 7), rng.randint(0, 2)
    budget_wei = rng.randrange(rounds, 10 ** (2 + 5 * seed))
    clusters = make_clusters([rng.randint(2, 3) for _ in range(rng.randint(2, 4))], seed)
    shared = new_account().address
    clusters[0] = replace(clusters[0], users=[replace(u, payee=shared) for u in clusters[0].users])
    clusters[1] = replace(clusters[1], user_share_ppm=rng.choice([0, 1, 10**6]))
    fleet = started(sender, clusters, budget_wei, rounds=rounds, max_skips=max_skips)
    addresses = [account.address for account in fleet.client.accounts()]

    history = [random_scores(rng, len(clusters)) for _ in range(rounds)]
    for scores in history:
        fleet.settle(scores)
        fleet.client.claim_many(rng.sample(addresses, 2))
    fleet.client.claim_many()

    expected = expected_balances(clusters, history, budget_wei // rounds, max_skips)
    assert {address: sender.w3.eth.get_balance(address) for address in expected} == expected
    verdict = audit(sender.w3, fleet.client.address)
    assert (verdict.findings, verdict.owed_wei) == ((), 0)
    assert verdict.withdrawn_wei == expected.total()
    assert verdict.unspent_wei == verdict.balance_wei < len(addresses)
    assert fleet.client.claim_many().transactions == ()


def test_a_bad_payee_blocks_only_itself(sender):
    payees = [install(sender, code) for code in (REJECTS_ETHER, BURNS_ALL_GAS, NEEDS_130K_GAS)]
    first, second = make_clusters([3, 1])
    users = [replace(user, payee=payee) for user, payee in zip(first.users, payees, strict=True)]
    fleet = started(sender, [replace(first, users=users), second])
    fleet.settle()

    claims = fleet.client.claim_many()
    assert [account.payee for account in claims.refused] == payees
    assert [payment.account for payment in claims.payments] == [
        first.uav.address,
        second.uav.address,
        second.users[0].account.address,
    ]
    rejecting, _, hungry = claims.refused
    with pytest.raises(ContractError, match="PaymentRefused"):
        fleet.client.claim(rejecting.address)
    fleet.client.claim(hungry.address)
    assert sender.w3.eth.get_balance(hungry.payee) == hungry.claimable_wei > 0
    assert fleet.client.claim(hungry.address).transactions == ()
    with pytest.raises(InputError, match="not the sponsor, a UAV or a user"):
        fleet.client.claim_many([hungry.payee])
    assert audit(sender.w3, fleet.client.address).ok
