"""The audit of honest tasks. test_audit_faults.py plants the faults."""

import ast
import json
from collections import Counter
from pathlib import Path

import pytest
from support.anvil import anvil
from support.fleet import ABSENT, BUDGET_WEI, SKIP, make_clusters, make_terms, started, upload
from support.plants import force_ether, install, relay_to, tampering
from support.probe import deploy_probe, new_chain
from support.proxy import proxy
from uavchain import InputError, WorkError
from uavchain.chain import abi
from uavchain.chain.audit import run
from uavchain.chain.audit.ledger import ledger
from uavchain.chain.audit.run import audit
from uavchain.chain.client import deploy
from uavchain.chain.connection import advance_past, external
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.protocol import Phase, Role, Status
from uavchain.chain.sender import Sender


@pytest.fixture
def sender(tmp_path):
    with new_chain(tmp_path / "chain") as sender:
        yield sender


def totals(verdict):
    return verdict.withdrawn_wei, verdict.owed_wei, verdict.refunded_wei, verdict.unspent_wei


def test_the_totals_at_each_stage(sender):
    fleet = started(sender, make_clusters([1, 1]), budget_wei=10_003, rounds=4)
    w3, client = sender.w3, fleet.client
    assert totals(audit(w3, client.address)) == (0, 0, 0, 10_003)
    fleet.settle([upload(1), ABSENT])
    assert totals(audit(w3, client.address)) == (0, 2_500, 0, 7_503)
    client.claim_many()
    assert totals(audit(w3, client.address)) == (2_500, 0, 0, 7_503)
    advance_past(w3, client.state().idle_deadline)
    client.abandon()
    assert totals(audit(w3, client.address)) == (2_500, 7_503, 0, 0)
    client.claim_many()
    verdict = audit(w3, client.address)
    assert totals(verdict) == (2_500, 0, 7_503, 0)
    assert (verdict.findings, verdict.phase) == ((), Phase.ABANDONED)


def test_a_task_that_never_started(sender):
    client, _ = deploy(sender, make_terms(), BUDGET_WEI)
    assert audit(sender.w3, client.address).ok
    client.enrol(make_clusters([1, 1]))
    client.cancel()
    verdict = audit(sender.w3, client.address)
    assert (verdict.findings, verdict.owed_wei) == ((), BUDGET_WEI)


def test_it_reports_each_round_and_a_ledger_that_sums_to_the_accounts(sender):
    fleet = started(sender, make_clusters([2, 3, 1]))
    settlements = [fleet.settle(), fleet.settle([SKIP, ABSENT, upload(4_000)])]
    closing = fleet.finish()
    verdict = audit(sender.w3, fleet.client.address)

    last = verdict.settlements[-1]
    assert (last.round, last.tx, last.model) == (2, settlements[1].tx, settlements[1].result.model)
    assert last.statuses == (Status.SKIPPED, Status.ABSENT, Status.UPLOADED)
    assert (last.scores_bp, last.accuracies_bp) == ((0, 0, 4_000), (9_000, 0, 4_000))
    assert last.signers == last.committee[:2]
    sums = Counter()
    for entry in (entries := list(ledger(verdict))):
        sums[entry.account] += entry.amount_wei
    assert sums == {account.address: account.earned_wei for account in fleet.client.accounts()}
    assert Counter((entry.round, entry.tx) for entry in entries) == {
        (1, settlements[0].tx): 9,
        (2, settlements[1].tx): 5,
        (None, closing.tx): 1,
    }
    assert entries[-1].role is Role.SPONSOR

    fields = json.loads(json.dumps(verdict.as_json()))
    assert fields["block_hash"] == sender.w3.eth.get_block("latest")["hash"].to_0x_hex()
    assert (fields["ok"], fields["rounds"], fields["deposited_wei"]) == (True, 2, str(BUDGET_WEI))
    assert [each["role"] for each in fields["accounts"][:3]] == ["sponsor", "uav", "user"]
    assert fields["accounts"][2]["earned_wei"] == str(verdict.accounts[2].earned_wei)


@pytest.mark.filterwarnings("ignore:SELFDESTRUCT")
def test_forced_ether_is_noted_and_changes_nothing(sender):
    fleet = started(sender, make_clusters([1, 1]), rounds=1)
    fleet.settle()
    before = audit(sender.w3, fleet.client.address)
    force_ether(sender, fleet.client.address, 12_345)
    after = audit(sender.w3, fleet.client.address)
    assert (before.forced_wei, after.forced_wei, after.findings) == (0, 12_345, ())
    assert (totals(after), after.accounts) == (totals(before), before.accounts)


def test_transactions_may_come_through_another_contract(sender):
    fleet = started(sender, make_clusters([1, 1]))
    relay, result = install(sender, relay_to(fleet.client.address)), fleet.propose()
    signatures = b"".join(fleet.sign(fleet.client.domain.approval(result)))
    sender.send(relay, abi.encode_call("settle", result.struct(), signatures))
    sender.send(relay, abi.encode_call("claim", fleet.clusters[0].uav.address))
    verdict = audit(sender.w3, fleet.client.address)
    assert (verdict.findings, verdict.rounds, len(verdict.claims)) == ((), 1, 1)
    assert fleet.client.settlement(1).result == result


def test_blocks_that_arrive_during_the_audit_are_left_out(sender):
    fleet = started(sender, make_clusters([1, 1]))

    def settle_meanwhile(result):
        fleet.settle()
        return result

    verdict = audit(tampering(sender.w3, eth_getBalance=settle_meanwhile), fleet.client.address)
    assert (verdict.findings, verdict.rounds, fleet.client.state().rounds_settled) == ((), 0, 1)


def test_a_reorganisation_during_the_audit_is_no_verdict(sender):
    client, _ = deploy(sender, make_terms(), BUDGET_WEI)
    hashes = iter(["0x01", "0x02"])
    node = tampering(sender.w3, eth_getBlockByNumber=lambda block: block | {"hash": next(hashes)})
    with pytest.raises(WorkError, match="was replaced"):
        audit(node, client.address)


def test_it_needs_no_archive_and_no_wide_log_range():
    with anvil("--prune-history") as node, external(node.url) as w3:
        node.request("anvil_mine", 50)
        fleet = started(Sender(w3, node.sponsor, MemoryOutbox()), make_clusters([2, 1]))
        fleet.settle()
        fleet.client.claim_many()
        node.request("anvil_mine", 20)
        with proxy(node.url, max_log_blocks=7) as hosted, external(hosted.url) as limited:
            verdict = audit(limited, fleet.client.address.lower())
    assert (verdict.findings, verdict.rounds, len(verdict.claims)) == ((), 1, 5)
    ranges = [params[0] for method, params in hosted.seen if method == "eth_getLogs"]
    assert min(int(each["fromBlock"], 16) for each in ranges) == 51


def test_what_is_no_task_is_bad_input(sender):
    for address, cause in (
        ("0x123", "not an address"),
        (new_account().address, "has no contract at"),
        (install(sender, b"\x00"), "not a uavchain task"),
        (deploy_probe(sender), "not a uavchain task"),
        (install(sender, bytes.fromhex("60025f5260205ff3")), "version 2 of the rules"),
    ):
        with pytest.raises(InputError, match=cause):
            audit(sender.w3, address)


def test_it_imports_none_of_the_clients_arithmetic_hashing_or_encoding():
    borrowed = {
        node.module
        for path in Path(run.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.level == 2
    }
    assert borrowed == {"address", "artifact", "logs", "protocol", "rpc"}
