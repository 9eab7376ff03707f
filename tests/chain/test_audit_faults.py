"""Each test plants a fault, in the contract or in what a node says, and sees it found."""

from dataclasses import astuple, replace
from types import SimpleNamespace

import pytest
from eth_abi import encode
from eth_utils import keccak
from support.fleet import BUDGET_WEI, SKIP, Fleet, make_clusters, make_terms, started, upload
from support.plants import (
    deploy_with_extra,
    editing_log,
    is_event,
    replacing,
    stores,
    tampering,
)
from support.probe import new_chain
from uavchain.chain import abi
from uavchain.chain.artifact import load_artifact
from uavchain.chain.audit.run import audit
from uavchain.chain.client import ContractError, connect, deploy
from uavchain.chain.connection import advance_past
from uavchain.chain.keys import new_account
from uavchain.chain.protocol import Phase, Role
from uavchain.chain.rpc import from_hex, request
from uavchain.chain.signing import sign
from uavchain.contracts import build

PROGRESS_SLOT, ACCOUNTS_SLOT, PAYEES_SLOT = 6, 1009, 1010


@pytest.fixture
def sender(tmp_path):
    with new_chain(tmp_path / "chain") as sender:
        yield sender


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """A finished task with every kind of log."""
    with new_chain(tmp_path_factory.mktemp("audit") / "chain") as sender:
        fleet = started(sender, make_clusters([2, 1, 1, 1]), committee_size=3)
        client, w3 = fleet.client, sender.w3

        def pass_turn():
            state = client.state()
            advance_past(w3, state.deadline)
            client.pass_turn(state.round, state.turn)

        first = fleet.settle()
        claim = client.claim(fleet.clusters[0].uav.address).payments[0]
        pass_turn()
        fleet.settle([SKIP, upload(1), upload(2), upload(3)])
        pass_turn()
        fleet.finish()
        client.claim_many()
        assert audit(w3, client.address).ok
        logs = request(w3, "eth_getLogs", {"address": client.address, "fromBlock": "0x0"})
        yield SimpleNamespace(w3=w3, fleet=fleet, first=first, claim=claim, logs=logs)


def findings(task, event, nth, edit):
    verdict = audit(editing_log(task.w3, event, nth, edit), task.fleet.client.address)
    assert not verdict.ok
    return verdict.findings


def test_a_look_alike_that_overpays_is_named_by_round_account_transaction_and_wei(sender):
    sources = build.read_sources()
    honest = "Payout.rewardDown(potWei, weight, totalWeight);"
    sources["UavTask.sol"] = sources["UavTask.sol"].replace(
        honest, honest + " if (i == 1 && _progress.roundsSettled == 1) rewardWei += 1000;"
    )
    code = from_hex(build.compile_contract(sources, "UavTask")["bytecode"])
    true, _ = deploy(sender, terms := make_terms(), BUDGET_WEI)
    arguments = abi.encode_creation(astuple(terms)).removeprefix(load_artifact().creation_code)
    address = sender.deploy(code + arguments, BUDGET_WEI)["contractAddress"]
    client = replace(true, domain=replace(true.domain, contract=address))
    fleet = Fleet(client, make_clusters([1, 1, 1]))
    client.enrol(fleet.clusters)
    client.start()
    overpaid = [fleet.settle() for _ in range(3)][1]
    client.claim_many()

    found = {}
    for finding in audit(sender.w3, address).findings:
        found.setdefault(finding.check, []).append(finding)
    (reward,) = found["reward"]
    uav, user = fleet.clusters[1].uav.address, fleet.clusters[1].users[0].account.address
    assert str(reward).endswith(
        f"(round 2, account {uav}, transaction {overpaid.tx}, difference +1000 wei)"
    )
    assert [each.account for each in found["claim"]] == [uav, user]
    assert sum(each.difference_wei for each in found["claim"]) == 1000
    assert "not version 1" in found["code"][0].message


@pytest.mark.parametrize(
    "event", ["Created", "Enrolled", "Started", "Settled", "TurnPassed", "Closed", "Claimed"]
)
def test_any_one_log_that_a_node_omits_is_blamed_on_the_node(task, event):
    count = sum(is_event(log, event) for log in task.logs)
    assert count
    for nth in range(count):
        found = findings(task, event, nth, lambda _: [])
        assert all("The node may" in finding.message for finding in found), found


def test_an_omitted_settlement_names_its_round_and_says_what_went_unchecked(task):
    verdict = audit(editing_log(task.w3, "Settled", 1, lambda _: []), task.fleet.client.address)
    assert [(each.check, each.round) for each in verdict.findings] == [("logs", 2)]
    assert "the contract's own word" in verdict.not_checked[0]
    assert not any("rewards" in line for line in verdict.checked)


def test_a_node_with_no_logs_at_all_gets_no_pass(task):
    assert not audit(tampering(task.w3, eth_getLogs=lambda _: []), task.fleet.client.address).ok


@pytest.mark.parametrize(
    "event", ["Created", "Enrolled", "Started", "Settled", "TurnPassed", "Closed", "Claimed"]
)
def test_a_log_that_is_repeated_or_cut_short(task, event):
    assert findings(task, event, 0, lambda log: [log, log])
    assert findings(task, event, 0, lambda log: [log | {"data": log["data"][:40]}])


def test_a_score_that_the_committee_did_not_sign(task):
    found = findings(task, "Settled", 0, replacing(9_001, 9_999))
    assert (found[0].check, found[0].round, found[0].tx) == ("signature", 1, task.first.tx)


@pytest.mark.parametrize("impostor", [0, 3], ids=["a member twice", "a UAV with no seat"])
def test_a_majority_made_up_with_the_wrong_signer(task, impostor):
    message = task.fleet.client.domain.approval(task.first.result)
    forged = sign(task.fleet.clusters[impostor].uav, message)
    (found,) = findings(task, "Settled", 0, replacing(task.first.signatures[1], forged))
    assert found.message == "Only 1 of the 3 elected members signed."


def test_a_finish_without_a_majority(task):
    *_, signatures = abi.decode_event(
        "Closed", next(from_hex(log["data"]) for log in task.logs if is_event(log, "Closed"))
    )
    (found,) = findings(task, "Closed", 0, replacing(signatures[:65], bytes(65)))
    assert (found.check, found.round) == ("signature", 3)


@pytest.mark.parametrize("phase", [Phase.COMPLETED, Phase.ABANDONED, Phase.CANCELLED])
def test_a_close_that_the_rules_do_not_allow(task, phase):
    found = findings(task, "Closed", 0, replacing(int(Phase.FINISHED), int(phase)))
    assert f"was {phase.name.lower()} when" in found[0].message


def test_a_sample_count_that_neither_user_nor_uav_signed(task):
    cluster = task.fleet.clusters[0]
    user = cluster.users[0]
    found = findings(task, "Enrolled", 0, replacing(user.samples, user.samples + 1))
    assert [(each.check, each.account) for each in found[:3]] == [
        ("signature", cluster.uav.address),
        ("signature", user.account.address),
        ("enrolment", cluster.uav.address),
    ]


def test_a_turn_passed_too_early(task):
    (found,) = findings(task, "TurnPassed", 0, lambda log: [log | {"data": "0x" + "00" * 64}])
    assert (found.check, found.round) == ("turn", 2)


def test_terms_that_differ_from_the_announcement(task):
    (found,) = findings(task, "Created", 0, replacing(b"v" * 32, b"w" * 32))
    assert found.check == "terms"


def test_a_claim_that_went_to_someone_else(task):
    thief = "0x" + new_account().address[2:].zfill(64)
    (found,) = findings(
        task, "Claimed", 0, lambda log: [log | {"topics": [*log["topics"][:2], thief]}]
    )
    assert (found.check, found.account, found.tx) == ("claim", task.claim.account, task.claim.tx)
    assert found.difference_wei == task.claim.amount_wei


def test_a_contract_that_cannot_pay_what_it_owes(sender):
    client, _ = deploy(sender, make_terms(), BUDGET_WEI)
    poorer = tampering(sender.w3, eth_getBalance=lambda wei: hex(int(wei, 16) - 1))
    (found,) = audit(poorer, client.address).findings
    assert (found.check, found.difference_wei) == ("balance", -1)


def entry(slot, address):
    return int.from_bytes(keccak(encode(["address", "uint256"], [address, slot])))


def foreign(sender, clusters, extra):
    """A task with the true runtime code, and a node that cannot show its constructor."""
    client = connect(sender.w3, deploy_with_extra(sender, make_terms(), BUDGET_WEI, extra), sender)
    client.enrol(clusters)
    client.start()
    Fleet(client, clusters).settle()
    return client, tampering(sender.w3, eth_getTransactionReceipt=lambda _: None)


def test_a_foreign_constructor_is_found_or_else_listed_as_unchecked(sender):
    client, blind = foreign(sender, make_clusters([1, 1]), b"")
    (found,) = audit(sender.w3, client.address).findings
    assert "constructor" in found.message
    verdict = audit(blind, client.address)
    assert verdict.ok
    assert "constructor" in verdict.not_checked[-1]


@pytest.mark.parametrize("role", list(Role))
def test_a_payee_planted_by_the_constructor(sender, role):
    clusters = make_clusters([1, 1])
    parties = sender.account, clusters[0].uav, clusters[0].users[0].account
    victim, thief = dict(zip(Role, parties, strict=True))[role].address, new_account().address
    client, blind = foreign(sender, clusters, stores(entry(PAYEES_SLOT, victim), int(thief, 16)))
    (found,) = audit(blind, client.address).findings
    assert (found.check, found.account) == ("storage", victim)
    assert thief in found.message


def test_rewards_planted_by_the_constructor(sender):
    client, blind = foreign(sender, make_clusters([1, 1]), stores(PROGRESS_SLOT, 77 << 136))
    (found,) = audit(blind, client.address).findings
    assert (found.check, found.difference_wei) == ("storage", 77)


def test_an_account_hidden_by_the_constructor_cannot_be_paid(sender):
    thief = new_account().address
    record = Role.USER | 2 << 8 | 100 << 56  # It claims position 2 and 100 samples.
    client, _ = foreign(sender, make_clusters([1, 1]), stores(entry(ACCOUNTS_SLOT, thief), record))
    with pytest.raises(ContractError, match="NotEnrolled"):
        client.claim(thief)


def test_a_claim_logged_by_the_constructor(sender):
    sponsor = sender.account.address[2:]
    log = bytes.fromhex(f"73{sponsor}807f{abi.topic('Claimed').hex()}60205fa3")
    client, blind = foreign(sender, make_clusters([1, 1]), log)
    (found,) = audit(blind, client.address).findings
    assert "has a Claimed log of its own" in found.message
