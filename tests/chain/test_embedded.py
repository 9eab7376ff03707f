import multiprocessing
import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from support.anvil import anvil
from support.probe import BALANCE_WEI, deploy_probe, emit, new_chain, word
from uavchain import InputError, WorkError
from uavchain.chain.connection import create_embedded, embedded, external
from uavchain.chain.embedded.store import snapshot
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.replay import replay
from uavchain.chain.rpc import TRANSACTION_GAS_CAP, Refused, Reverted, request
from uavchain.chain.sender import Sender

fork = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a ?#% name.sqlite"


@pytest.fixture
def sender(path):
    with new_chain(path) as sender:
        yield sender


def test_only_the_sponsor_has_ether_at_genesis(sender):
    assert sender.w3.eth.get_balance(sender.account.address) == BALANCE_WEI
    # eth-tester funds the address of the key 1 unless told otherwise.
    assert sender.w3.eth.get_balance("0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf") == 0


def test_an_existing_chain_is_never_overwritten(sender, path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="exists"):
        create_embedded(path, new_account().address, 1)
    assert path.read_bytes() == before


def test_a_reader_sees_new_blocks_and_old_state_and_leaves_no_files(sender, path):
    probe = deploy_probe(sender)
    with embedded(path, read_only=True) as reader:
        for tag in (7, 8):
            sender.send(probe, emit(tag))
            assert reader.eth.call({"to": probe}) == word(tag)
        assert reader.eth.call({"to": probe}, 2) == word(7)
        assert reader.eth.get_code(probe, 0) == b""
        with pytest.raises(Refused, match="read-only"):
            Sender(reader, sender.account, MemoryOutbox()).send(probe, emit(9))
        assert list(path.parent.iterdir()) == [path]


def read_without_write_access(path):
    os.chdir(path.parent)
    if os.getuid() == 0:  # Permissions do not bind root.
        os.chroot(path.parent)
        os.setuid(65534)
        path = path.parent.parents[-1] / path.name
    assert not os.access(path, os.W_OK) and not os.access(path.parent, os.W_OK)
    with embedded(path, read_only=True) as w3:
        assert w3.eth.get_balance(w3.eth.get_block(1, True)["transactions"][0]["from"]) > 0


def test_a_chain_is_read_from_a_read_only_folder(sender, path):
    deploy_probe(sender)
    path.chmod(0o444)
    path.parent.chmod(0o555)
    child = fork.Process(target=read_without_write_access, args=(path,))
    child.start()
    child.join()
    path.parent.chmod(0o700)
    assert child.exitcode == 0


def test_gas_receipts_and_logs_equal_anvils(sender):
    def history(sender):
        probe = deploy_probe(sender, 3)
        inputs = [emit(1, 3), emit(0, 0), word(0), emit(2, 0) + b"\xff" * 4000]
        return [sender.send(probe, data, 2) for data in inputs]

    with anvil() as node, external(node.url) as w3:
        node.fund(sender.account.address)
        theirs = history(Sender(w3, sender.account, MemoryOutbox()))
    for ours, real in zip(history(sender), theirs, strict=True):
        for name in ("gasUsed", "status", "logsBloom", "from", "to", "contractAddress", "type"):
            assert ours[name] == real[name]
        for name in ("address", "topics", "data", "logIndex", "blockNumber"):
            assert [log[name] for log in ours["logs"]] == [log[name] for log in real["logs"]]


def signed(sender, **changes):
    fields = {"to": sender.account.address, "gas": 21_000, "chainId": sender.w3.eth.chain_id}
    fields |= {"maxFeePerGas": 10**9, "maxPriorityFeePerGas": 0, "nonce": 1}
    return sender.account.sign_transaction(fields | changes).raw_transaction


@pytest.mark.parametrize("data", [emit(0, 0), emit(5, 9), emit(2, 0) + b"\xff" * 9000])
def test_an_estimate_is_enough_despite_refunds_and_the_calldata_floor(sender, data):
    probe = deploy_probe(sender)
    sender.send(probe, emit(1))
    gas = sender.w3.eth.estimate_gas({"to": probe, "data": data})
    digest = sender.w3.eth.send_raw_transaction(
        signed(sender, to=probe, data=data, gas=gas, nonce=2)
    )
    assert gas < 1.5 * sender.w3.eth.get_transaction_receipt(digest)["gasUsed"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"chainId": 1}, "another chain"),
        ({"nonce": 0}, "nonce too low"),
        ({"nonce": 2}, "nonce too high"),
        ({"gas": TRANSACTION_GAS_CAP + 1}, "gas limit too high"),
        ({"gas": 20_999}, "intrinsic gas"),
        ({"gas": 30_000, "data": b"\xff" * 500}, "intrinsic gas"),
        ({"value": BALANCE_WEI}, "insufficient funds"),
        ({"maxFeePerGas": 1}, "base fee"),
    ],
)
def test_a_transaction_that_a_real_node_refuses_changes_nothing(sender, path, changes, reason):
    deploy_probe(sender)
    before = path.read_bytes()
    with pytest.raises(Refused, match=reason):
        sender.w3.eth.send_raw_transaction(signed(sender, **changes))
    assert path.read_bytes() == before
    sender.w3.eth.send_raw_transaction(signed(sender))
    assert sender.w3.eth.block_number == 2


@pytest.mark.parametrize("raw", ["0x", "0x02", "0x02c0", "0x02ff00", "0xf86c", "0x03c0"])
def test_bytes_that_are_no_transaction_are_refused(sender, raw):
    with pytest.raises(Refused):
        request(sender.w3, "eth_sendRawTransaction", raw)


def test_a_revert_is_not_mined(sender):
    probe = deploy_probe(sender)
    with pytest.raises(Reverted):
        sender.send(probe, word(5))
    assert sender.w3.eth.block_number == 1


def test_two_handles_take_turns(sender, path):
    probe = deploy_probe(sender)
    with embedded(path) as w3:
        for tag, each in enumerate([Sender(w3, sender.account, MemoryOutbox()), sender] * 2):
            each.send(probe, emit(tag))
    assert sender.w3.eth.block_number == 5
    assert replay(path) == []


def write_for_ever(path, account, probe, started):
    with embedded(path) as w3:
        while True:
            Sender(w3, account, MemoryOutbox()).send(probe, emit(w3.eth.block_number + 1, 2))
            started.set()


def test_a_killed_writer_leaves_whole_blocks_and_snapshots_beside_it_are_whole(path):
    with new_chain(path) as sender:
        probe = deploy_probe(sender)
    moments = random.Random(1)
    for attempt in range(6):
        started = fork.Event()
        child = fork.Process(target=write_for_ever, args=(path, sender.account, probe, started))
        child.start()
        assert started.wait(60)
        snapshot(path, copy := path.with_name(f"copy{attempt}"))
        time.sleep(moments.uniform(0, 0.01))
        child.kill()
        child.join()
        for file in (path, copy):
            with embedded(file, read_only=True) as w3:
                assert w3.eth.call({"to": probe}) == word(w3.eth.block_number)
    assert replay(path) == replay(copy) == []


def test_a_reader_rolls_back_a_half_written_commit(sender, path):
    probe = deploy_probe(sender)
    crashed = path.with_name("crashed")
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("PRAGMA cache_size = 1")  # Changed pages reach the file before the commit.
        writer.execute("UPDATE evm SET value = zeroblob(50000)")
        shutil.copy(path, crashed)
        shutil.copy(f"{path}-journal", f"{crashed}-journal")
    with embedded(crashed, read_only=True) as w3:
        assert w3.eth.call({"to": probe}) == word(0)


def fill_the_disk(path, account, probe):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, resource.RLIM_INFINITY))
    with embedded(path) as w3:
        sender = Sender(w3, account, MemoryOutbox())
        with pytest.raises(WorkError, match="disk is full"):
            sender.send(probe, emit(1, 200))
        assert w3.eth.block_number == 1
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        with pytest.raises(WorkError, match="disk is full"):
            snapshot(path, path.with_name("copy"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        assert sender.recover().status == "mined"


def test_a_full_disk_is_named_and_the_transaction_is_mined_once_there_is_room(path):
    with new_chain(path) as sender:
        probe = deploy_probe(sender)
    child = fork.Process(target=fill_the_disk, args=(path, sender.account, probe))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert list(path.parent.iterdir()) == [path]
    assert replay(path) == []


def edit(sql):
    def apply(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(sql)

    return apply


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"notes" * 2000), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        (edit("DROP TABLE logs"), "damaged"),
        (edit("DELETE FROM blocks"), "damaged"),
        (edit("DELETE FROM evm"), "damaged"),
        (edit("DELETE FROM evm WHERE length(key) = 32 AND length(value) < 200"), "damaged"),
        (edit("UPDATE evm SET value = x'c0' WHERE length(key) = 32"), "damaged"),
        (edit("UPDATE evm SET value = x'00' WHERE length(key) != 32"), "damaged"),
        (edit("UPDATE blocks SET header_rlp = x'c0'"), "damaged"),
        (edit("UPDATE blocks SET header_rlp = 'text'"), "damaged"),
        (edit("UPDATE evm SET value = 5"), "damaged"),
        (edit("INSERT INTO logs SELECT 1, 0, created, x'', 5 FROM transactions"), "damaged"),
        (edit("PRAGMA user_version = 2"), "format 2.*Upgrade"),
    ],
)
def test_a_damaged_file_is_one_clear_error(path, damage, message):
    with new_chain(path) as sender:
        probe = deploy_probe(sender)
    damage(path)
    with pytest.raises(WorkError, match=message), embedded(path, read_only=True) as w3:
        w3.eth.get_block("latest")
        w3.eth.get_logs({"address": probe})
        w3.eth.call({"to": probe})


def test_a_block_adds_a_few_kilobytes(sender, path):
    probe = deploy_probe(sender)
    before = path.stat().st_size
    for tag in range(40):
        sender.send(probe, emit(tag))
    assert (path.stat().st_size - before) / 40 < 6_000
