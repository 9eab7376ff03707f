import pytest
from support.anvil import anvil
from support.probe import deploy_probe, emit, new_chain, word
from support.proxy import proxy
from uavchain.chain.connection import external
from uavchain.chain.logs import get_logs
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.rpc import Refused
from uavchain.chain.sender import Sender

COUNTS = [1, 0, 3, 9, 1, 1, 2, 0, 0, 4]
EVERY_LOG = [(tag, n) for tag, count in enumerate(COUNTS) for n in range(count, 0, -1)]
FILTERS = [
    ((), EVERY_LOG),
    ((word(3),), [log for log in EVERY_LOG if log[0] == 3]),
    ((None, [word(2), word(9)]), [log for log in EVERY_LOG if log[1] in (2, 9)]),
]


def fill(sender):
    probe, other = deploy_probe(sender), deploy_probe(sender)
    for tag, count in enumerate(COUNTS):
        sender.send(probe, emit(tag, count))
    sender.send(other, emit(3, 2))
    return probe


def read(w3, probe, topics=()):
    logs = get_logs(w3, probe, 0, w3.eth.block_number, topics)
    return [tuple(map(int.from_bytes, log.topics)) for log in logs]


@pytest.fixture(scope="module")
def filled():
    with anvil() as node, external(node.url) as w3:
        probe = fill(Sender(w3, node.sponsor, MemoryOutbox()))
        node.request("anvil_mine", hex(100))
        yield node.url, probe


def test_the_embedded_chain_filters_by_address_topic_and_block(tmp_path):
    with new_chain(tmp_path / "chain") as sender:
        probe = fill(sender)
        for topics, expected in FILTERS:
            assert read(sender.w3, probe, topics) == expected
        logs = list(get_logs(sender.w3, probe, 5, 5))
        assert [(log.block, log.index, log.data) for log in logs] == [
            (5, index, emit(2, 3)) for index in range(3)
        ]
        assert logs[0].transaction == sender.w3.eth.get_block(5)["transactions"][0]


@pytest.mark.parametrize(("blocks", "results"), [(None, None), (7, None), (None, 10), (20, 1)])
def test_every_log_comes_once_and_in_order_within_any_limits(filled, blocks, results):
    url, probe = filled
    with (
        proxy(url, max_log_blocks=blocks, max_log_results=results) as gateway,
        external(gateway.url) as w3,
    ):
        for topics, expected in FILTERS:
            assert read(w3, probe, topics) == expected


@pytest.mark.parametrize(("limit", "most_requests"), [(None, 16), (1_000_000, 35)])
def test_pages_grow_to_the_nodes_limit_over_empty_blocks(filled, limit, most_requests):
    url, probe = filled
    with proxy(url) as gateway, external(gateway.url) as w3:
        gateway.max_log_blocks = limit

        def reply(message):
            gateway.seen.append(message)
            return gateway.limit_logs(message["params"][0], [])

        gateway.reply = reply
        assert list(get_logs(w3, probe, 0, 10_000_000)) == []
        assert len(gateway.seen) <= most_requests


def test_a_node_that_lists_no_logs_at_all_is_an_error(filled):
    url, probe = filled
    refusal = {"error": {"message": "not on this plan"}}
    with (
        proxy(url, replies={"eth_getLogs": refusal, "eth_getBlockReceipts": refusal}) as gateway,
        external(gateway.url) as w3,
        pytest.raises(Refused, match="not on this plan"),
    ):
        read(w3, probe)
