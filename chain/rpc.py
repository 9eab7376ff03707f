"""JSON-RPC as every kind of chain speaks it, and the two ways in which a node says no."""

from typing import Any

from web3 import Web3
from web3.providers import BaseProvider
from web3.types import RPCEndpoint, RPCResponse

from .. import WorkError

TRANSACTION_GAS_CAP = 16_777_216  # EIP-7825


class Reverted(WorkError):
    """The contract turned a call or a transaction down. `data` is its raw revert data."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        super().__init__(f"The contract reverted with 0x{data.hex()}.")


class Refused(WorkError):
    """The node answered a request with an error. `reason` is the node's own text."""

    def __init__(self, reason: str, code: int = -32000) -> None:
        self.reason = reason
        self.code = code
        super().__init__(f"The node refused a request: {reason}")


class Provider(BaseProvider):
    """A web3 provider that raises `Reverted` or `Refused` in place of returning an error."""

    # Otherwise any contract could make its reader fetch a URL of its choice (EIP-3668).
    global_ccip_read_enabled = False

    def answer(self, method: str, params: list[Any]) -> Any:
        """Return the result of one request, in its JSON form."""
        raise NotImplementedError

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        return {"jsonrpc": "2.0", "id": 0, "result": self.answer(method, list(params))}


def request(w3: Web3, method: str, *params: Any) -> Any:
    """Ask the node directly. The result stays JSON, which spares web3's slow formatting."""
    return w3.provider.make_request(RPCEndpoint(method), params).get("result")


def to_hex(data: bytes) -> str:
    return "0x" + data.hex()


def from_hex(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("0x"))
