import logging
import time
import traceback

import pytest
from eth_abi import encode
from support.anvil import anvil
from support.probe import new_chain
from support.proxy import proxy
from uavchain import InputError, WorkError
from uavchain.chain import remote
from uavchain.chain.connection import advance_past, external, fund, is_development, redact
from uavchain.chain.keys import new_account
from uavchain.chain.rpc import Reverted

SECRETS = ("alice", "hunter2", "pathkey", "querykey")


@pytest.fixture(scope="module")
def node():
    with anvil() as node:
        yield node


@pytest.fixture
def gateway(node):
    with proxy(node.url) as gateway:
        yield gateway


def with_secrets(url):
    return url.replace("//", "//alice:hunter2@") + "/v3/pathkey?key=querykey"


def everything_in(error):
    """An exception's text, with that of each exception behind it, suppressed or not."""
    behind = error.__cause__ or error.__context__
    return (
        repr(error)
        + "".join(traceback.format_exception_only(error))
        + (everything_in(behind) if behind else "")
    )


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (with_secrets("https://node.example"), "https://node.example"),
        (" HTTP://[::1]:8545/#pathkey\n", "http://[::1]:8545"),
    ],
)
def test_only_the_origin_of_a_url_is_shown(url, shown):
    assert redact(url) == shown


@pytest.mark.parametrize(
    "url",
    [
        "",
        "node.example/pathkey",
        "wss://node.example/pathkey",
        "http://",
        "http://alice:hunter2",
        "http://alice:12/hunter2@node.example",
        "http://[pathkey/",
        "http://node.example pathkey",
    ],
)
def test_a_malformed_url_is_bad_input_and_is_not_repeated(url):
    with pytest.raises(InputError, match="malformed") as failure, external(url):
        pass
    assert not any(secret in everything_in(failure.value) for secret in SECRETS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hang_before": {"eth_chainId"}}, "did not answer within 0.5 s"),
        ({"statuses": [401]}, "denies access"),
        ({"statuses": [404]}, "not answer as an Ethereum node .HTTP 404"),
        ({"statuses": [429] * 9}, "HTTP 429"),
        ({"replies": {"eth_chainId": {}}}, "not answer as an Ethereum node"),
        ({"replies": {"eth_chainId": {"error": "no pathkey\x1b or querykey"}}}, r"no \*+ or \*+$"),
    ],
)
def test_no_failure_shows_a_secret(node, caplog, monkeypatch, settings, message):
    monkeypatch.setattr(remote, "RETRY_PAUSES_S", (0, 0))
    caplog.set_level(logging.DEBUG)
    timeout_s = 0.5 if "hang_before" in settings else 30
    with (
        proxy(node.url, **settings) as gateway,
        external(with_secrets(gateway.url), timeout_s) as w3,
        pytest.raises(WorkError, match=message) as failure,
    ):
        _ = w3.eth.chain_id
    shown = everything_in(failure.value) + caplog.text + repr(w3.provider) + str(w3.provider)
    assert not any(secret in shown for secret in SECRETS)


def test_a_node_that_has_stopped_is_named_by_its_origin():
    with anvil() as node, external(with_secrets(node.url)) as w3:
        node.stop()
        with pytest.raises(WorkError, match=f"{node.url} cannot be reached") as failure:
            _ = w3.eth.chain_id
    assert not any(secret in everything_in(failure.value) for secret in SECRETS)


def test_a_busy_node_is_asked_again(gateway):
    gateway.statuses = [429]
    with external(gateway.url) as w3:
        assert w3.eth.chain_id == 31337


@pytest.mark.parametrize(
    "error",
    [
        {"code": 3, "message": "execution reverted", "data": "0xbeef"},
        {"code": -32015, "message": "VM execution error.", "data": "Reverted 0xbeef"},
        {"code": -32603, "message": "reverted", "data": {"txHash": "0x11", "data": "0xbeef"}},
    ],
)
def test_revert_data_is_found_in_each_clients_form(node, gateway, error):
    gateway.replies["eth_call"] = {"error": error}
    with external(gateway.url) as w3, pytest.raises(Reverted) as revert:
        w3.eth.call({"to": node.sponsor.address})
    assert revert.value.data == b"\xbe\xef"


def test_a_contract_cannot_make_its_reader_fetch_a_url(node, gateway):
    to = node.sponsor.address
    types = ["address", "string[]", "bytes", "bytes4", "bytes"]
    lookup = "0x556f1830" + encode(types, [to, [gateway.url], b"", b"1234", b""]).hex()
    gateway.replies["eth_call"] = {"error": {"message": "execution reverted", "data": lookup}}
    with external(gateway.url) as w3, pytest.raises(Reverted):
        w3.eth.call({"to": to})


@pytest.mark.parametrize(
    ("chain_id", "client", "expected"),
    [
        (31337, {"result": "anvil/v1.7.1"}, True),
        (31337, {"result": "HardhatNetwork/2.22.0"}, True),
        (1, {"result": "anvil/v1.7.1"}, False),
        (1337, {"result": "besu/v25.1.0"}, False),
        (31337, {"error": {"message": "method not found"}}, False),
    ],
)
def test_a_development_chain_needs_both_its_id_and_its_client(gateway, chain_id, client, expected):
    gateway.replies = {"eth_chainId": {"result": hex(chain_id)}, "web3_clientVersion": client}
    with external(gateway.url) as w3:
        assert is_development(w3) is expected


def test_the_clock_moves_on_development_chains_only(node, gateway, tmp_path):
    next_week = int(time.time()) + 7 * 86_400
    gateway.replies["eth_chainId"] = {"result": "0x1"}
    with external(gateway.url) as public:
        assert not advance_past(public, next_week)
        assert "evm_mine" not in dict(gateway.seen)
        with external(node.url) as local, new_chain(tmp_path / "chain") as sender:
            for w3 in (local, sender.w3):
                assert advance_past(w3, next_week) and advance_past(w3, next_week)
                head = w3.eth.get_block("latest")
                assert (head["number"], head["timestamp"]) == (1, next_week + 1)
        assert advance_past(public, next_week)


def test_a_development_node_tops_an_account_up_and_no_other_is_asked_to(gateway):
    address = new_account().address
    with external(gateway.url) as w3:
        assert fund(w3, address, 7) and fund(w3, address, 5)
        gateway.replies["eth_chainId"] = {"result": "0x1"}
        assert not fund(w3, address, 9)
        assert w3.eth.get_balance(address) == 7
