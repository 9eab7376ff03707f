from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fleet import BUDGET_WEI, make_clusters, make_terms
from support.probe import new_chain
from uavchain import InputError
from uavchain.chain import enrolment
from uavchain.chain.client import ContractError, deploy
from uavchain.chain.enrolment import BATCH_ACCOUNTS, User
from uavchain.chain.keys import new_account


@pytest.fixture
def client(tmp_path):
    with new_chain(tmp_path / "chain") as sender:
        yield deploy(sender, make_terms(), BUDGET_WEI)[0]


def crash(*_):
    raise KeyboardInterrupt


def test_enrolment_resumes_from_the_middle_of_a_cluster(client, monkeypatch):
    monkeypatch.setattr(enrolment, "BATCH_ACCOUNTS", 5)
    clusters = make_clusters([1, 7, 2])
    with pytest.raises(KeyboardInterrupt):
        client.enrol(clusters, crash)
    with pytest.raises(ContractError, match="IncompleteCluster"):
        client.start()
    assert len(client.enrol(clusters)) == 2
    assert client.enrol(clusters) == []
    client.start()
    assert [(uav.address, uav.user_share_ppm, uav.samples) for uav in client.fleet()] == [
        cluster.offer for cluster in clusters
    ]
    assert {
        each.address: (each.uav, each.samples) for each in client.accounts() if each.samples
    } == {
        user.account.address: (index, user.samples)
        for index, cluster in enumerate(clusters)
        for user in cluster.users
    }


def test_resuming_with_another_fleet_is_refused(client):
    one, two = make_clusters([1, 1])
    client.enrol([one, two])
    redirected = replace(two, users=[replace(two.users[0], payee=new_account().address)])
    for other in ([two, one], [one, replace(two, user_share_ppm=0)], [one, redirected]):
        with pytest.raises(InputError, match="differ from these"):
            client.enrol(other)


def test_a_fleet_that_cannot_start_is_refused_before_anything_is_sent(client):
    one, two = make_clusters([1, 1])
    block = client.w3.eth.block_number
    for clusters, cause in (
        ([one], "number of UAVs"),
        ([one, replace(two, users=one.users)], "has 2 places"),
        ([one, replace(two, uav=client.sender.account)], "has 2 places"),
    ):
        with pytest.raises(InputError, match=cause):
            client.enrol(clusters)
    assert client.w3.eth.block_number == block


@pytest.mark.parametrize(
    ("payee", "cause"),
    [
        ("0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAee", "fails its checksum"),
        ("0x5aaeb6053f3e94c9b9a09f33669435e7ef1beae", "not an address"),
        ("", "not an address"),
        ("0x" + "0" * 40, "zero address"),
    ],
)
def test_a_payout_address_that_would_lose_money_is_refused(payee, cause):
    with pytest.raises(InputError, match=cause):
        User(new_account(), 1, payee)


def test_a_payout_address_may_come_in_one_case_or_with_spaces():
    address = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
    for typed in (address, address.lower(), "0x" + address[2:].upper(), f" {address}\n"):
        assert User(new_account(), 1, typed).paid_at == address


@given(st.lists(st.integers(1, 400), max_size=12))
def test_batches_keep_every_user_in_order_and_fit(sizes):
    parts = [(SimpleNamespace(index=index), range(size)) for index, size in enumerate(sizes)]
    batches = list(enrolment.batches(parts))
    assert all(sum(1 + len(users) for _, users in batch) <= BATCH_ACCOUNTS for batch in batches)
    assert all(users for batch in batches for _, users in batch)
    assert [(each.index, user) for batch in batches for each, users in batch for user in users] == [
        (index, user) for index, size in enumerate(sizes) for user in range(size)
    ]
