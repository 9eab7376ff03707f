from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import pytest
from support.fleet import ABSENT, SKIP, make_clusters, started, upload
from support.probe import new_chain
from uavchain import InputError
from uavchain.chain.audit.run import audit
from uavchain.chain.enrolment import Cluster, User
from uavchain.chain.keys import new_account
from uavchain.chain.protocol import Status
from uavchain.chain.statement import statement


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """Pots of 1,000,000 wei. The first UAV has 400 of 700 samples, and passes on a quarter."""
    wallet = new_account().address
    first = Cluster(new_account(), 250_000, [User(new_account(), n, wallet) for n in (100, 300)])
    (second,) = make_clusters([1])
    second = replace(second, users=[User(new_account(), 300, first.uav.address)])
    with new_chain(tmp_path_factory.mktemp("statement") / "chain") as sender:
        fleet = started(sender, [first, second], budget_wei=4_000_003, rounds=4)
        txs = [fleet.settle([upload(9_000), upload(8_000)]).tx]
        fleet.client.claim(first.users[0].account.address)
        txs += [fleet.settle(scores).tx for scores in ([SKIP, upload(9_000)], [ABSENT, ABSENT])]
        fleet.finish()
        verdict = audit(sender.w3, fleet.client.address)
        accounts = fleet.client.accounts()
    return SimpleNamespace(audit=verdict, first=first, wallet=wallet, txs=txs, accounts=accounts)


def test_a_user_sees_each_factor_of_each_round(task):
    shown = statement(task.audit, task.first.users[0].account.address.lower())
    (section,) = shown.sections
    assert [
        (line.tx, line.status, line.uav_fraction, line.amount_wei) for line in section.lines
    ] == [
        (task.txs[0], Status.UPLOADED, Fraction(3, 5), 37_500),
        (task.txs[1], Status.SKIPPED, Fraction(4, 7), 35_714),
        (task.txs[2], Status.ABSENT, 0, 0),
    ]
    line = section.lines[0]
    assert (line.pot_wei, line.share, line.user_fraction) == (10**6, Fraction(1, 4), Fraction(1, 4))
    assert [(claim.after_round, claim.payee) for claim in section.claims] == [(1, task.wallet)]
    assert (shown.earned_wei, shown.withdrawn_wei, shown.claimable_wei) == (73_214, 37_500, 35_714)


def test_every_account_adds_up_to_what_the_contract_says(task):
    for account in task.accounts:
        section = statement(task.audit, account.address).sections[0]
        rows = section.lines + section.remainders
        assert sum(row.amount_wei for row in rows) == account.earned_wei > 0
        assert section.account.claimable_wei == account.claimable_wei
        for line in section.lines:
            exact = line.pot_wei * line.uav_fraction * line.share * line.user_fraction
            assert abs(line.amount_wei - exact) < 3


def test_the_sponsor_sees_what_each_round_left_over(task):
    (section,) = statement(task.audit, task.accounts[0].address).sections
    assert [(each.round, each.amount_wei) for each in section.remainders] == [
        (1, 0),
        (2, 1),
        (3, 1_000_000),
        (None, 1_000_003),
    ]


def test_a_payout_address_sees_every_account_that_is_paid_at_it(task):
    shown = statement(task.audit, task.wallet)
    assert [section.account.samples for section in shown.sections] == [100, 300]
    assert shown.earned_wei == 73_214 + 219_642
    own, paid_here = statement(task.audit, task.first.uav.address).sections
    assert own.lines[0].share == Fraction(3, 4)
    assert paid_here.account.payee == own.account.address


def test_a_stranger_has_no_statement(task):
    with pytest.raises(InputError, match="not the sponsor, a UAV, a user or a payout address"):
        statement(task.audit, new_account().address)
