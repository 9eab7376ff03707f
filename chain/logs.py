"""A contract's logs, read in pages as large as the node allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from web3 import Web3

from .rpc import Refused, from_hex, request, to_hex

FIRST_PAGE_BLOCKS = 500
HOLD_PAGES = 8  # After a refusal, so many pages pass before a larger one is tried again.
PAGE_LOGS = 5_000  # Pages stop growing at this many logs, which bounds memory.

Topic = bytes | Sequence[bytes] | None


@dataclass(frozen=True, slots=True)
class Log:
    block: int
    index: int
    """Its place among the logs of its block."""
    transaction: bytes
    topics: tuple[bytes, ...]
    data: bytes


def get_logs(
    w3: Web3, address: str, first: int, last: int, topics: Sequence[Topic] = ()
) -> Iterator[Log]:
    """Yield the logs of `address` in blocks `first` to `last`, in order.

    Each place in `topics` holds the topic wanted there, a list of choices, or None for any.
    Nodes word their limits in many ways, so any refusal halves the page.
    """
    wanted = [[to_hex(each) for each in _choices(topic)] or None for topic in topics]
    page_blocks, pages_on_hold = FIRST_PAGE_BLOCKS, 0
    while first <= last:
        end = min(first + page_blocks - 1, last)
        query = {"address": address, "fromBlock": hex(first), "toBlock": hex(end), "topics": wanted}
        try:
            page = request(w3, "eth_getLogs", query) or []
        except Refused as refusal:
            if end > first:
                page_blocks, pages_on_hold = (end - first + 1) // 2, HOLD_PAGES
                continue
            page = _from_receipts(w3, query, refusal)
        yield from sorted(map(_log, page), key=lambda log: (log.block, log.index))
        first = end + 1
        if pages_on_hold:
            pages_on_hold -= 1
        elif len(page) < PAGE_LOGS:
            page_blocks *= 2


def _choices(topic: Topic) -> Sequence[bytes]:
    return [topic] if isinstance(topic, bytes) else topic or []


def _from_receipts(w3: Web3, query: dict[str, Any], refusal: Refused) -> list[Any]:
    """Find the logs of a single block that alone holds more than the node will list."""
    try:
        receipts = request(w3, "eth_getBlockReceipts", query["fromBlock"])
    except Refused:
        receipts = None
    if receipts is None:
        raise refusal
    return [
        log
        for receipt in receipts
        for log in receipt["logs"]
        if log["address"].lower() == query["address"].lower()
        and len(log["topics"]) >= len(query["topics"])
        and all(
            want is None or got in want
            for want, got in zip(query["topics"], log["topics"], strict=False)
        )
    ]


def _log(fields: dict[str, Any]) -> Log:
    return Log(
        block=int(fields["blockNumber"], 16),
        index=int(fields["logIndex"], 16),
        transaction=from_hex(fields["transactionHash"]),
        topics=tuple(map(from_hex, fields["topics"])),
        data=from_hex(fields["data"]),
    )
