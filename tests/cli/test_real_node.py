"""A task's whole life on anvil, and nodes that fail."""

import json
from functools import partial

import pytest
import uavchain
from eth_account import Account
from support.anvil import anvil
from support.proxy import proxy
from support.tasks import SMALL, cli, outcome, sets
from uavchain.chain.connection import external

TOKEN = "s3cret-t0ken"


@pytest.fixture(scope="module")
def node():
    with anvil() as running:
        yield running


def finish(task):
    said = [cli("run-round", "--all", "--dir", task), cli("claim", "--all", "--dir", task)]
    return "".join(ran.out + ran.err for ran in said)


def stored(task):
    return b"".join(file.read_bytes() for file in task.rglob("*") if file.is_file())


def test_payouts_equal_the_embedded_chains_and_no_secret_escapes(
    node, finished, tmp_path, monkeypatch
):
    key, task = node.sponsor.key.hex(), tmp_path / "task"
    monkeypatch.setenv("UAVCHAIN_SPONSOR_KEY", key)
    with proxy(node.url, max_log_blocks=3) as hosted:
        url = f"{hosted.url}/v3/{TOKEN}"
        deployed = cli("deploy", "--dir", task, "--rpc", url, *sets(), "--json")
        said = deployed.out + finish(task) + cli("status", "--dir", task).out
        assert outcome(task) == outcome(finished)
        assert cli("audit", "--rpc", url, "--contract", deployed.json["contract"], "--json").json[
            "ok"
        ]
        cli("export", tmp_path / "copy", "--dir", task)
        cli("audit", "--deep", "--dir", tmp_path / "copy")
    assert deployed.json["sponsor"] == node.sponsor.address
    assert key not in said and key.encode() not in stored(task)
    assert TOKEN not in said and TOKEN.encode() not in stored(tmp_path / "copy")

    monkeypatch.delenv("UAVCHAIN_SPONSOR_KEY")
    assert "UAVCHAIN_SPONSOR_KEY" in cli("close", "--dir", task, expect=2).error
    assert uavchain.audit(uavchain.Task(task, rpc=node.url)).ok


def test_a_keystore_pays_and_users_are_paid_at_their_own_addresses(node, tmp_path, monkeypatch):
    keystore, task, wallet = tmp_path / "key.json", tmp_path / "task", Account.create().address
    keystore.write_text(json.dumps(Account.encrypt(node.sponsor.key, "pw", "pbkdf2", 10)))
    rows = [f"{x + 300 * far},{x},{wallet * (x == 0)}" for far in (0, 1) for x in (0, 10, 20)]
    (tmp_path / "users.csv").write_text("\n".join(["x,y,payout address", *rows]))
    own = {"users.file": str(tmp_path / "users.csv"), "users.count": None, "users.field_m": None}
    deploy = ["deploy", "--dir", task, "--rpc", node.url, "--keystore", keystore, *sets(own)]

    monkeypatch.setenv("UAVCHAIN_KEYSTORE_PASSWORD", "wrong")
    assert "password is wrong" in cli(*deploy, expect=2).error and not task.exists()
    monkeypatch.setenv("UAVCHAIN_KEYSTORE_PASSWORD", "pw")
    cli(*deploy)
    cli("run-round", "--dir", task)
    owed = cli("statement", wallet, "--dir", task, "--json").json["claimable_wei"]
    assert len(cli("claim", wallet, "--dir", task, "--json").json["payments"]) == 2
    assert int(node.request("eth_getBalance", wallet, "latest"), 16) == int(owed) > 0


def test_a_chain_of_value_shows_the_cost_and_asks_first(tmp_path, monkeypatch):
    with anvil("--chain-id", "11155111") as real:
        deploy = ["deploy", "--dir", tmp_path / "task", "--rpc", real.url, *sets()]
        assert "needs a sponsor" in cli(*deploy, expect=2).error
        monkeypatch.setenv("UAVCHAIN_SPONSOR_KEY", real.sponsor.key.hex())
        error = cli(*deploy, expect=2).error
        assert "48.000000 ether" in error and "--yes" in error

        task, quotes = uavchain.Task(tmp_path / "task", rpc=real.url), []
        with pytest.raises(uavchain.InputError, match="declined"):
            uavchain.deploy("default", SMALL, task=task, confirm=quotes.append)
        assert real.request("eth_blockNumber") == "0x0" and not any(tmp_path.iterdir())

        real.fund(real.sponsor.address, 47 * 10**18)
        assert "Fund it" in cli(*deploy, "--yes", expect=2).error
        real.fund(real.sponsor.address, 49 * 10**18)
        assert "48.000000 ether" in cli(*deploy, "--yes").error
        finish(tmp_path / "task")
        left_wei = int(real.request("eth_getBalance", real.sponsor.address, "latest"), 16)
        assert 0 < 10**18 - left_wei < quotes[0].fees_wei


def test_on_a_chain_of_value_a_dead_aggregators_turn_is_waited_out(tmp_path, monkeypatch):
    monkeypatch.setattr("uavchain.fl.task.settlement.POLL_S", 0.1)
    with anvil("--chain-id", "11155111", "--block-time", "0.1") as real:
        monkeypatch.setenv("UAVCHAIN_SPONSOR_KEY", real.sponsor.key.hex())
        dead = {"uavs.0.behaviour": "dead-aggregator", "task.turn_s": 2}
        cli("deploy", "--dir", tmp_path, "--rpc", real.url, "--yes", *sets(dead))
        assert cli("run-round", "--dir", tmp_path, "--json").json["turn"] == 1


@pytest.mark.parametrize("fault", ["hang_before", "hang_after", "drop", "stop"])
def test_a_failing_node_costs_nothing(fault, node, finished, tmp_path, monkeypatch):
    monkeypatch.setattr("uavchain.fl.task.access.external", partial(external, timeout_s=1))
    with proxy(node.url) as flaky:
        cli("deploy", "--dir", tmp_path, "--rpc", flaky.url, *sets())
        if fault == "drop":
            flaky.drop_transactions = 2
        elif fault != "stop":
            setattr(flaky, fault, {"eth_sendRawTransaction"})
            assert flaky.url in cli("run-round", "--dir", tmp_path, expect=3).error
            setattr(flaky, fault, set())
        assert cli("run-round", "--dir", tmp_path, "--json").json["round"] == 1
    assert flaky.url in cli("run-round", "--dir", tmp_path, expect=3).error

    cli("run-round", "--all", "--dir", tmp_path, "--rpc", node.url)
    cli("claim", "--all", "--dir", tmp_path, "--rpc", node.url)
    assert outcome(tmp_path, node.url) == outcome(finished)


def test_a_node_that_omits_a_log_fails_the_audit(node, tmp_path):
    cli("deploy", "--dir", tmp_path, "--rpc", node.url, *sets())
    hidden = cli("run-round", "--all", "--dir", tmp_path, "--json").lines[1]["tx"]
    with proxy(node.url, omit_log=lambda log: log["transactionHash"] == hidden) as lossy:
        for command in ("audit", "audit --deep", f"report --out {tmp_path}/r.html"):
            ran = cli(*command.split(), "--dir", tmp_path, "--rpc", lossy.url, expect=1)
            assert "Audit FAILED" in ran.out
    assert "Audit failed" in (tmp_path / "r.html").read_text()


def test_a_reset_node_is_not_mistaken_for_the_task(tmp_path, monkeypatch):
    with anvil() as first:
        monkeypatch.setenv("UAVCHAIN_SPONSOR_KEY", first.sponsor.key.hex())
        old = cli("deploy", "--dir", tmp_path / "old", "--rpc", first.url, *sets(), "--json").json
    with anvil(port=first.port) as reset:
        reset.fund(first.sponsor.address)
        for is_redeployed in (False, True):
            if is_redeployed:
                new = cli(
                    "deploy", "--dir", tmp_path / "new", "--rpc", reset.url, *sets(), "--json"
                )
                assert new.json["contract"] == old["contract"]
            for command in ("run-round", "claim --all", "status", "audit"):
                assert "reset" in cli(*command.split(), "--dir", tmp_path / "old", expect=3).error
        assert uavchain.status(tmp_path / "new").rounds_settled == 0
