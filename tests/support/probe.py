"""A tiny contract in raw bytecode, for testing the chain apart from the task contract.

Given the words (tag, count), it stores `tag` in slot 0 and logs `count` times, with the topics
(tag, n) and its input as data. Given one word, it reverts with that word unless slot 0 holds it.
Given nothing, it returns slot 0.
"""

from contextlib import contextmanager

from uavchain.chain.connection import create_embedded, embedded
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.sender import Sender

BALANCE_WEI = 10**24
RUNTIME = bytes.fromhex(
    "36600c57"  # 00: jump to 0c if there is input
    "5f545f5260205ff3"  # 04: return slot 0
    "5b365f5f37"  # 0c: copy the input to memory
    "60203611602557"  # 11: jump to 25 if it has two words
    "5f545f3514602357365ffd"  # 18: revert with it unless it equals slot 0
    "5b00"  # 23: stop
    "5b5f355f55602035"  # 25: store the tag, and push the count
    "5b8015602357"  # 2d: stop when the count is 0
    "805f35365fa2"  # 33: log
    "60019003602d56"  # 39: count down
)
CREATION = bytes.fromhex(f"60{len(RUNTIME):02x}8060095f395ff3") + RUNTIME


def word(number):
    return number.to_bytes(32)


def emit(tag, count=1):
    return word(tag) + word(count)


def deploy_probe(sender, value=0):
    return sender.deploy(CREATION, value)["contractAddress"]


@contextmanager
def new_chain(path):
    """Create an embedded chain, and yield a sender for its sponsor."""
    sponsor = new_account()
    create_embedded(path, sponsor.address, BALANCE_WEI)
    with embedded(path) as w3:
        yield Sender(w3, sponsor, MemoryOutbox())
