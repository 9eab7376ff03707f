import json
import subprocess
from functools import partial

import pytest
import requests
from support.anvil import foundry_tool
from support.fleet import make_clusters, started
from support.probe import RUNTIME, deploy_probe, emit, new_chain, word
from uavchain import WorkError
from uavchain.chain.audit.run import audit
from uavchain.chain.connection import advance_past, external
from uavchain.chain.logs import get_logs
from uavchain.chain.node import serve
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.rpc import Refused, Reverted
from uavchain.chain.sender import Sender


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("node") / "chain"


@pytest.fixture(scope="module")
def sender(path):
    with new_chain(path) as sender:
        yield sender


@pytest.fixture(scope="module")
def probe(sender):
    return deploy_probe(sender, 5)


@pytest.fixture(scope="module")
def url(path, probe):
    with serve(path, port=0) as url:
        yield url


def post(url, body, **headers):
    with requests.Session() as session:
        session.trust_env = False
        data = body if isinstance(body, str) else json.dumps(body)
        return session.post(url, data, headers={"Content-Type": "application/json"} | headers)


def message(method, *params, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def run_cast(url, *arguments):
    command = [foundry_tool("cast"), *arguments, "--rpc-url", url]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def test_a_task_is_read_by_cast_and_passes_its_audit(url, sender):
    fleet = started(sender, make_clusters([2, 1, 1]))
    fleet.settle()
    task, uav = fleet.client.address, fleet.clusters[0].uav.address
    shown = run_cast(url, "call", task, "claimable(address)(uint256)", uav)
    assert int(shown.split()[0]) == fleet.client.claimable(uav) > 0
    with external(url) as w3:
        verdict = audit(w3, task)
    assert verdict.ok and len(verdict.settlements) == 1


def test_cast_reads_blocks_transactions_receipts_logs_balances_and_views(url, sender, probe):
    cast = partial(run_cast, url)
    receipt = sender.send(probe, emit(7, 2))
    digest, number = receipt["transactionHash"].to_0x_hex(), str(receipt["blockNumber"])
    block = json.loads(cast("block", number, "--full", "--json"))
    assert block["hash"] == receipt["blockHash"].to_0x_hex()
    assert block["transactions"][0]["input"] == "0x" + emit(7, 2).hex()
    # cast encodes these itself, from the fields that it was served.
    assert sender.w3.keccak(hexstr=cast("block", number, "--raw")) == receipt["blockHash"]
    assert sender.w3.keccak(hexstr=cast("tx", digest, "--raw")) == receipt["transactionHash"]
    assert int(cast("receipt", digest, "gasUsed")) == receipt["gasUsed"]
    logs = json.loads(cast("logs", "--from-block", number, "--address", probe, "--json"))
    assert [int(log["topics"][1], 16) for log in logs] == [2, 1]
    assert cast("balance", probe) == "5"
    assert cast("code", probe) == "0x" + RUNTIME.hex()
    assert cast("call", probe) == cast("storage", probe, "0") == "0x" + word(7).hex()
    assert cast("block-number") == number
    creation = sender.w3.eth.get_block(1)["transactions"][0].to_0x_hex()
    assert cast("receipt", creation, "contractAddress") == probe


def test_it_serves_what_the_file_holds_as_blocks_arrive(url, sender, probe):
    with external(url) as w3:
        for tag in (8, 9):
            receipt = sender.send(probe, emit(tag, 3))
            assert w3.eth.get_transaction_receipt(receipt["transactionHash"]) == receipt
            assert w3.eth.call({"to": probe}) == word(tag)
        span = (probe, 0, w3.eth.block_number)
        assert list(get_logs(w3, *span)) == list(get_logs(sender.w3, *span))
        with pytest.raises(Reverted) as revert:
            w3.eth.call({"to": probe, "data": word(1)})
        assert revert.value.data == word(1)


def test_it_changes_nothing(url, path, sender, probe):
    before = path.read_bytes()
    with external(url) as w3:
        with pytest.raises(Refused, match="read-only"):
            Sender(w3, sender.account, MemoryOutbox()).send(probe, emit(1))
        assert not advance_past(w3, 2**39)
        w3.eth.call({"to": probe, "data": emit(99)})
    assert path.read_bytes() == before


def test_a_batch_answers_each_request_but_no_notification(url):
    batch = [
        message("net_version", id="a"),
        {"method": "net_version"},
        message("eth_sign", id=2),
        5,
    ]
    replies = post(url, batch).json()
    assert [reply["id"] for reply in replies] == ["a", 2, None]
    assert [reply.get("error", {}).get("code") for reply in replies] == [None, -32601, -32600]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", -32700),
        ([], -32600),
        ([message("net_version")] * 1001, -32600),
        ({"id": 1, "method": "eth_call", "params": {"to": 1}}, -32602),
        (message("eth_getBalance"), -32602),
        (message("eth_getBalance", "0x12", "latest"), -32602),
        (message("eth_getBalance", "0x" + "00" * 20, "0xffffffffffffffffff"), -32000),
        (message("eth_getStorageAt", "0x" + "00" * 20, "-0x1", "latest"), -32602),
        (message("eth_getBlockByNumber", "soon", False), -32602),
        (message("eth_getLogs", {"topics": 5}), -32602),
        (message("eth_call", {"value": "-0x1"}, "latest"), -32000),
        (message("eth_call", None), -32602),
    ],
)
def test_a_bad_request_gets_a_json_rpc_error(url, body, code):
    assert post(url, body).json()["error"]["code"] == code


def test_what_does_not_exist_is_null(url):
    for request in (
        message("eth_getBlockByNumber", "0xffff", False),
        message("eth_getBlockByHash", "0x" + "00" * 32, False),
        message("eth_getTransactionReceipt", "0x" + "00" * 32),
    ):
        assert post(url, request).json()["result"] is None


def test_requests_that_a_web_page_could_make_are_refused(url):
    request = message("eth_chainId")
    assert post(url, request, Host="localhost:1").status_code == 200
    assert post(url, request, Host="localhost.example").status_code == 403
    assert post(url, request, **{"Content-Type": "text/plain"}).status_code == 415


def test_a_port_in_use_is_named(url, path):
    port = int(url.rpartition(":")[2])
    with pytest.raises(WorkError, match=f"port {port}"), serve(path, port):
        pass
