"""A `Web3` for the embedded chain or for an external node, alike in all that they share.

Either raises `Reverted` for a revert, `Refused` for any other error that the node reports, and
`WorkError` when the node or the file fails. Results are plain dicts, and no field of a
transaction is filled in for the caller.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from eth_utils.address import to_canonical_address
from web3 import Web3
from web3.middleware.proof_of_authority import ExtraDataToPOAMiddleware

from .embedded import store
from .embedded.provider import CLIENT_NAME, EmbeddedProvider
from .embedded.wire import CHAIN_ID
from .remote import RemoteProvider
from .remote import redact as redact
from .rpc import Refused, request

NODE_TIMEOUT_S = 30
DEVELOPMENT_CHAIN_IDS = (CHAIN_ID, 31337, 1337)
DEVELOPMENT_CLIENTS = (CLIENT_NAME, "anvil", "hardhatnetwork", "ganache")
SET_BALANCE_METHODS = ("hardhat_setBalance", "evm_setAccountBalance")  # anvil knows the first.


def create_embedded(path: Path, sponsor_address: str, balance_wei: int) -> None:
    """Create a chain on which only the sponsor has ether. The file appears whole or not at all."""
    from .embedded.backend import write_genesis

    with closing(store.scratch()) as database, store.explained(path):
        sponsor = to_canonical_address(sponsor_address)
        write_genesis(database, sponsor, balance_wei, int(time.time()))
        store.save_as(database, path)


@contextmanager
def embedded(path: Path, read_only: bool = False) -> Iterator[Web3]:
    """Open the embedded chain. A reader needs no write access and may run beside a writer."""
    with closing(EmbeddedProvider(path, read_only)) as provider:
        yield Web3(provider, middleware=[])


@contextmanager
def external(url: str, timeout_s: float = NODE_TIMEOUT_S) -> Iterator[Web3]:
    """Connect to a node over HTTP or HTTPS, giving it `timeout_s` to answer each request."""
    with closing(RemoteProvider(url, timeout_s)) as provider:
        # Proof-of-authority chains have longer headers than web3 accepts by itself.
        yield Web3(provider, middleware=[ExtraDataToPOAMiddleware])


def is_embedded(w3: Web3) -> bool:
    return isinstance(w3.provider, EmbeddedProvider)


def is_development(w3: Web3) -> bool:
    """Tell whether the chain's ether is known to be worthless.

    Both the chain id and the client must say so. Real private chains use the id 1337, and what is
    signed for a local fork that keeps a public chain's id is valid on that public chain too.
    """
    if w3.eth.chain_id not in DEVELOPMENT_CHAIN_IDS:
        return False
    try:
        client = str(request(w3, "web3_clientVersion"))
    except Refused:
        return False
    return client.lower().startswith(DEVELOPMENT_CLIENTS)


def advance_past(w3: Web3, timestamp: int) -> bool:
    """Make the newest block later than `timestamp`. Return False where only waiting can."""

    def is_past() -> bool:
        return (
            int(request(w3, "eth_getBlockByNumber", "latest", False)["timestamp"], 16) > timestamp
        )

    if not is_past() and is_development(w3):
        try:
            request(w3, "evm_mine", max(timestamp + 1, int(time.time())))
        except Refused:  # Read-only, or a block came in between.
            return is_past()
    return is_past()


def fund(w3: Web3, address: str, balance_wei: int) -> bool:
    """Raise an account's balance to `balance_wei`. Return False where ether is not free."""
    if not is_development(w3):
        return False
    if int(request(w3, "eth_getBalance", address, "latest"), 16) >= balance_wei:
        return True
    for method in SET_BALANCE_METHODS:
        with suppress(Refused):
            request(w3, method, address, hex(balance_wei))
            return True
    return False
