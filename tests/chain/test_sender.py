from dataclasses import replace

import pytest
from support.anvil import anvil
from support.probe import CREATION, RUNTIME, deploy_probe, emit, new_chain, word
from support.proxy import proxy
from uavchain import WorkError
from uavchain.chain.connection import external
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox, Pending
from uavchain.chain.rpc import Reverted
from uavchain.chain.sender import Sender

SEND = "eth_sendRawTransaction"
BUDGET_WEI = 10**20


@pytest.fixture
def node():
    with anvil() as node:
        yield node


@pytest.fixture
def gateway(node):
    with proxy(node.url) as gateway:
        yield gateway


@pytest.fixture
def remote(node, gateway):
    with external(gateway.url) as w3:
        yield Sender(w3, node.sponsor, MemoryOutbox(), timeout_s=60)


@pytest.fixture(params=["embedded", "anvil"])
def sender(request, tmp_path):
    if request.param == "anvil":
        yield request.getfixturevalue("remote")
    else:
        with new_chain(tmp_path / "chain") as sender:
            yield sender


def nonce(sender):
    return sender.w3.eth.get_transaction_count(sender.account.address)


def leave_pending(node, sender, *transaction):
    node.request("evm_setAutomine", False)
    with pytest.raises(WorkError, match="not mined within"):
        replace(sender, timeout_s=0).send(*transaction)


def test_a_revert_carries_its_data_and_frees_the_outbox(sender):
    probe = deploy_probe(sender)
    with pytest.raises(Reverted) as revert:
        sender.send(probe, word(0xBAD))
    assert revert.value.data == word(0xBAD)
    assert sender.recover() is None
    assert sender.send(probe, emit(1))["status"] == 1


def test_a_poor_sponsor_is_told_what_it_holds_and_needs(sender):
    poor = replace(sender, account=new_account())
    sender.send(poor.account.address, b"", 10**18)
    for value, needs in ((2 * 10**18, "2"), (10**18, "1")):
        with pytest.raises(WorkError, match=f"holds 1 ether, too little.*needs {needs}"):
            poor.deploy(CREATION, value)
        assert poor.outbox.load() is None


class Killed(BaseException):
    pass


class Fuse:
    """Stops the program at its n-th effect on the world: before or after a write or a request."""

    def __init__(self, steps):
        self.steps = steps

    def around(self, effect):
        def fused(*arguments):
            self.burn()
            result = effect(*arguments)
            self.burn()
            return result

        return fused

    def burn(self):
        self.steps -= 1
        if self.steps == -1:
            raise Killed


def test_a_kill_at_any_step_funds_exactly_one_contract_at_the_recorded_address(sender, monkeypatch):
    def deploy_once(recorded, record):
        sender.recover()
        if not (recorded and sender.w3.eth.get_code(recorded[-1])):
            sender.deploy(CREATION, BUDGET_WEI, record)

    fuse = Fuse(-1)
    for owner, name in [
        (sender.w3.provider, "answer"),
        (sender.outbox, "save"),
        (sender.outbox, "clear"),
    ]:
        monkeypatch.setattr(owner, name, fuse.around(getattr(owner, name)))
    for step in range(100):
        recorded, fuse.steps = [], step
        try:
            deploy_once(recorded, fuse.around(recorded.append))
            break
        except Killed:
            deploy_once(recorded, recorded.append)
        assert nonce(sender) == step + 1
        assert sender.w3.eth.get_balance(recorded[-1]) == BUDGET_WEI
        assert sender.w3.eth.get_code(recorded[-1]) == RUNTIME
    assert 15 < step < 99


def test_a_saved_transaction_that_now_reverts_is_reported(sender, monkeypatch):
    probe = deploy_probe(sender)
    other = Sender(sender.w3, new_account(), MemoryOutbox())
    sender.send(other.account.address, b"", 10**18)
    monkeypatch.setattr(sender.outbox, "save", Fuse(1).around(sender.outbox.save))
    with pytest.raises(Killed):
        sender.send(probe, word(0))
    other.send(probe, emit(1))
    assert sender.recover().status == "reverted"
    assert sender.outbox.load() is None


def test_a_saved_transaction_that_no_node_can_mine_blocks_no_other(remote, gateway, monkeypatch):
    gateway.replies["eth_estimateGas"] = {"result": hex(1_000)}
    monkeypatch.setattr(remote.outbox, "save", Fuse(1).around(remote.outbox.save))
    with pytest.raises(Killed):
        deploy_probe(remote)
    with pytest.raises(WorkError, match="intrinsic gas"):
        remote.recover()
    gateway.replies.clear()
    assert remote.w3.eth.get_code(deploy_probe(remote)) == RUNTIME


def test_a_mined_revert_is_found_in_the_receipt(remote, gateway):
    probe = deploy_probe(remote)
    gateway.replies["eth_estimateGas"] = {"result": hex(50_000)}
    with pytest.raises(Reverted) as revert:
        remote.send(probe, word(3))
    assert (revert.value.data, nonce(remote)) == (word(3), 2)


def test_the_gas_cap_is_respected(remote, gateway):
    probe = deploy_probe(remote)
    assert remote.send(probe, emit(1, 9_000))["gasUsed"] > 15_000_000
    with pytest.raises(WorkError, match="gas"):
        remote.send(probe, emit(1, 11_000))
    gateway.replies["eth_estimateGas"] = {"result": hex(20_000_000)}
    with pytest.raises(WorkError, match="allows 16,777,216"):
        remote.send(probe, emit(1))
    assert nonce(remote) == 2


def test_a_dropped_transaction_is_sent_again_as_the_same_bytes(remote, gateway):
    gateway.drop_transactions = 2
    deploy_probe(remote)
    first, second, third = [params for method, params in gateway.seen if method == SEND]
    assert first == second == third


@pytest.mark.parametrize("hang", ["hang_before", "hang_after"])
def test_a_node_that_hangs_on_a_transaction_mines_it_once(remote, gateway, hang):
    getattr(gateway, hang).add(SEND)
    with external(gateway.url, timeout_s=1) as w3, pytest.raises(WorkError, match="not answer"):
        deploy_probe(replace(remote, w3=w3))
    getattr(gateway, hang).clear()
    with pytest.raises(WorkError, match="Recover it first"):
        deploy_probe(remote)
    assert remote.recover().status == "mined"
    assert nonce(remote) == 1


def test_a_vague_error_keeps_the_transaction(remote, gateway):
    gateway.replies[SEND] = {
        "error": {"code": -32603, "message": "unknown or invalid upstream reply"}
    }
    with pytest.raises(WorkError, match="upstream"):
        deploy_probe(remote)
    gateway.replies.clear()
    assert remote.recover().receipt["contractAddress"]


def test_already_known_means_wait(node, remote, gateway):
    leave_pending(node, remote, new_account().address, b"", 1)
    gateway.replies["eth_getTransactionByHash"] = {"result": None}
    node.request("evm_setIntervalMining", 1)
    assert remote.recover().status == "mined"
    assert sum(method == SEND for method, _ in gateway.seen) > 1


def test_a_receipt_that_is_indexed_late_is_waited_for(remote, gateway):
    forward, misses = gateway.reply, iter(range(6))

    def reply(message):
        is_late = (
            message["method"] == "eth_getTransactionReceipt" and next(misses, None) is not None
        )
        return {"result": None} if is_late else forward(message)

    gateway.reply = reply
    assert remote.w3.eth.get_code(deploy_probe(remote)) == RUNTIME


def test_an_outbid_transaction_is_replaced_under_its_nonce(node, remote):
    payee = new_account().address
    leave_pending(node, remote, payee, b"", 5)
    node.request("anvil_setNextBlockBaseFeePerGas", hex(10**12))
    node.request("evm_mine")
    assert nonce(remote) == 0
    node.request("evm_setAutomine", True)
    assert replace(remote, patience_s=0).recover().status == "mined"
    assert (nonce(remote), remote.w3.eth.get_balance(payee)) == (1, 5)


def test_a_transaction_that_offers_enough_is_not_made_dearer(node, remote):
    leave_pending(node, remote, new_account().address, b"", 5)
    with pytest.raises(WorkError, match="not mined within"):
        replace(remote, patience_s=0, timeout_s=0.2).recover()
    assert len(Pending.decode(remote.outbox.load()).versions) == 1


def test_a_nonce_spent_elsewhere_supersedes_the_transaction(node, remote):
    payee = new_account().address
    leave_pending(node, remote, payee, b"", 5)
    node.request("anvil_dropAllTransactions")
    node.request("evm_setAutomine", True)
    replace(remote, outbox=MemoryOutbox()).send(payee, b"", 1)
    assert replace(remote, patience_s=0).recover().status == "superseded"
    assert remote.w3.eth.get_balance(payee) == 1


def test_a_node_that_stops_is_reset_or_serves_another_chain_is_named(node):
    with external(node.url) as w3:
        sender = Sender(w3, node.sponsor, MemoryOutbox())
        leave_pending(node, sender, deploy_probe(sender), emit(1))
        node.stop()
        with pytest.raises(WorkError, match="cannot be reached"):
            sender.recover()
    for flags, message in (([], "was reset"), (["--chain-id", "5"], "serves chain 5")):
        with anvil(*flags) as new, external(new.url) as w3, pytest.raises(WorkError, match=message):
            replace(sender, w3=w3).recover()
    assert sender.outbox.load() is not None


def test_it_works_with_real_block_times():
    with anvil("--block-time", "0.3") as node, external(node.url) as w3:
        sender = Sender(w3, node.sponsor, MemoryOutbox())
        probe = deploy_probe(sender)
        sender.send(probe, emit(4))
        assert w3.eth.call({"to": probe}) == word(4)


def test_a_damaged_outbox_is_named(sender):
    sender.outbox.save(b"{")
    with pytest.raises(WorkError, match="damaged"):
        sender.recover()
