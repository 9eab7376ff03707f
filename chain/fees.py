"""How much gas a transaction is given, and what it offers for that gas."""

from typing import Any

from web3 import Web3

from .. import WorkError
from .connection import is_embedded
from .rpc import TRANSACTION_GAS_CAP, Refused, request

MARGIN_DIVISOR = 5  # A fifth over the estimate, as the state may change before the block.
BUMP_DIVISOR = 8  # Nodes replace a transaction only if both of its fees rise by a tenth.


def gas_limit(w3: Web3, call: dict[str, str]) -> int:
    """Return enough gas for `call`, or raise `Reverted` if it would revert."""
    if is_embedded(w3):
        # It mines nothing that fails and refunds unused gas, so an estimate would only run twice.
        return TRANSACTION_GAS_CAP
    estimate = int(request(w3, "eth_estimateGas", call), 16)
    if estimate > TRANSACTION_GAS_CAP:
        raise WorkError(
            f"The transaction needs {estimate:,} gas, and Ethereum allows {TRANSACTION_GAS_CAP:,}. "
            "Use a smaller fleet or fewer users."
        )
    return min(estimate + estimate // MARGIN_DIVISOR, TRANSACTION_GAS_CAP)


def _market_wei(w3: Web3) -> tuple[int, int]:
    """Return the base fee and the usual tip."""
    head = request(w3, "eth_getBlockByNumber", "latest", False)
    base_wei = int(head.get("baseFeePerGas") or "0x0", 16)
    try:
        return base_wei, int(request(w3, "eth_maxPriorityFeePerGas"), 16)
    except Refused:
        return base_wei, max(w3.eth.gas_price - base_wei, 0)


def offer(w3: Web3) -> dict[str, int]:
    """Return fees that stay good through six full blocks: at most 2 x base fee + tip."""
    base_wei, tip_wei = _market_wei(w3)
    return {"maxFeePerGas": 2 * base_wei + tip_wei, "maxPriorityFeePerGas": tip_wei}


def is_outbid(w3: Web3, fields: dict[str, Any]) -> bool:
    """Tell whether a transaction offers less than the market now asks."""
    base_wei, tip_wei = _market_wei(w3)
    return fields["maxFeePerGas"] < base_wei + tip_wei or fields["maxPriorityFeePerGas"] < tip_wei


def raised(w3: Web3, fields: dict[str, Any]) -> dict[str, int]:
    """Return fees that meet the market and are enough to replace the transaction."""
    return {
        name: max(fee_wei, fields[name] + fields[name] // BUMP_DIVISOR + 1)
        for name, fee_wei in offer(w3).items()
    }
