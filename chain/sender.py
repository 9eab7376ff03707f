"""The one path by which a transaction is signed, saved, sent and seen into a block.

A transaction is in the outbox from before any node sees it until its nonce is spent, and nothing
else is signed meanwhile. So after a crash `recover` settles its fate, and the chain then shows
whether the step happened.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from eth_account.signers.local import LocalAccount
from eth_hash.auto import keccak
from eth_typing import HexStr
from web3 import Web3
from web3.exceptions import TransactionNotFound
from web3.types import Nonce, TxReceipt
from web3.utils.address import get_create_address

from .. import WorkError
from . import fees
from .outbox import Outbox, Pending
from .rpc import Refused, Reverted, from_hex, request, to_hex

FIRST_POLL_S = 0.01
LAST_POLL_S = 2.0

# How geth, anvil, Besu, Nethermind and the embedded chain word their refusals, in lower case.
READ_AGAIN = ("known", "already", "nonce too low", "oldnonce", "replacement")
TOO_CHEAP = ("underpriced", "base fee", "basefee", "fee too low", "feetoolow")
TOO_POOR = ("insufficient funds", "insufficientfunds", "upfront cost", "out of funds", "outoffunds")
NEVER_VALID = ("invalid transaction", "invalid sender", "gas limit", "intrinsic gas")
NEVER_TAKEN = ("configured cap", "oversized", "read-only")


@dataclass(frozen=True)
class Recovered:
    """What became of a transaction. It is `superseded` if another one spent its nonce."""

    status: Literal["mined", "reverted", "superseded"]
    transaction: HexStr
    receipt: TxReceipt | None


@dataclass(frozen=True)
class Sender:
    w3: Web3
    account: LocalAccount
    outbox: Outbox
    patience_s: float = 45
    """How long to wait for a block before raising the fees, or for a spent nonce's receipt."""
    timeout_s: float = 300
    """How long to wait in all. The transaction then stays in the outbox."""

    def send(self, to: str, data: bytes, value: int = 0) -> TxReceipt:
        """Send a transaction and return its receipt, or raise `Reverted`."""
        return self._complete(self._prepare(to, data, value))

    def deploy(
        self, data: bytes, value: int, record: Callable[[str], None] | None = None
    ) -> TxReceipt:
        """Create a contract, first passing the address that it will have to `record`.

        Let `record` store the address durably. After a crash, call `recover`: the contract is
        then at that address, or else it was never funded and may be deployed again.
        """
        fields = self._prepare(None, data, value)
        if record is not None:
            record(get_create_address(self.account.address, Nonce(fields["nonce"])))
        return self._complete(fields)

    def recover(self) -> Recovered | None:
        """See the transaction that an earlier run left in the outbox to its end, if any."""
        if (content := self.outbox.load()) is None:
            return None
        pending = Pending.decode(content)
        if (chain_id := self.w3.eth.chain_id) != pending.fields["chainId"]:
            raise WorkError(
                f"A transaction is waiting for chain {pending.fields['chainId']}, but this node "
                f"serves chain {chain_id}. Use a node of the task's own chain."
            )
        try:
            return self._follow(pending)
        except Reverted:  # Only the embedded chain says so without mining it.
            self.outbox.clear()
            return Recovered("reverted", _hash(pending.versions[-1]), None)

    def _prepare(self, to: str | None, data: bytes, value: int) -> dict[str, Any]:
        if self.outbox.load() is not None:
            raise WorkError("An earlier transaction is still on its way. Recover it first.")
        fields: dict[str, Any] = {"data": to_hex(data), "value": value}
        if to is not None:
            fields["to"] = Web3.to_checksum_address(to)
        try:
            fields["gas"] = fees.gas_limit(self.w3, self._as_call(fields))
        except Refused as refusal:
            raise self._explain(refusal, fields) from None
        # Counting pending transactions keeps this one from replacing the account's other ones.
        nonce = self._nonce(self.account.address, "pending")
        return fields | fees.offer(self.w3) | {"nonce": nonce, "chainId": self.w3.eth.chain_id}

    def _as_call(self, fields: dict[str, Any]) -> dict[str, str]:
        call = {name: fields[name] for name in ("to", "data") if name in fields}
        return call | {"from": self.account.address, "value": hex(fields["value"])}

    def _complete(self, fields: dict[str, Any]) -> TxReceipt:
        pending = self._save(fields, earlier=[])
        try:
            self._broadcast(pending)
        except (Reverted, Refused) as refusal:
            # A vaguer error may come from a gateway that did pass the transaction on.
            if isinstance(refusal, Reverted) or _says(
                refusal, TOO_POOR + NEVER_VALID + NEVER_TAKEN
            ):
                self.outbox.clear()
            raise self._explain(refusal, fields) from None
        outcome = self._follow(pending)
        if outcome.receipt is None:
            raise WorkError(
                f"Another transaction from {self.account.address} took the place of "
                f"{outcome.transaction}. Stop other uses of that key and run the command again."
            )
        if outcome.status == "reverted":
            raise Reverted(self._revert_data(fields, outcome.receipt["blockNumber"]))
        return outcome.receipt

    def _save(self, fields: dict[str, Any], earlier: list[str]) -> Pending:
        signed = to_hex(self.account.sign_transaction(fields).raw_transaction)
        pending = Pending(self.account.address, fields, [*earlier, signed])
        self.outbox.save(pending.encode())
        return pending

    def _broadcast(self, pending: Pending) -> None:
        try:
            request(self.w3, "eth_sendRawTransaction", pending.versions[-1])
        except Refused as refusal:
            if not _says(refusal, READ_AGAIN + TOO_CHEAP):
                raise

    def _follow(self, pending: Pending) -> Recovered:
        """Wait until the nonce is spent, resending the transaction if the node has lost it."""
        started = signed = time.monotonic()
        pauses_s = _pauses_s()
        while (outcome := self._outcome(pending)) is None:
            if time.monotonic() - started > self.timeout_s:
                raise WorkError(
                    f"Transaction {_hash(pending.versions[-1])} was not mined within "
                    f"{self.timeout_s:g} s. It is saved: once the node is mining, run the command "
                    "again to finish it."
                )
            is_due = time.monotonic() - signed > self.patience_s
            if is_due and pending.sender == self.account.address:
                signed = time.monotonic()
                if fees.is_outbid(self.w3, pending.fields):
                    dearer = pending.fields | fees.raised(self.w3, pending.fields)
                    pending = self._save(dearer, pending.versions)
            self._resend_if_lost(pending)
            time.sleep(next(pauses_s))
        self.outbox.clear()
        return outcome

    def _outcome(self, pending: Pending) -> Recovered | None:
        if (found := self._find_receipt(pending)) is not None:
            return found
        if self._nonce(pending.sender, "latest") <= pending.fields["nonce"]:
            return None
        # It may have been mined just now, and nodes index a block's receipts a moment late.
        deadline, pauses_s = time.monotonic() + self.patience_s, _pauses_s()
        while (found := self._find_receipt(pending)) is None and time.monotonic() < deadline:
            time.sleep(next(pauses_s))
        return found or Recovered("superseded", _hash(pending.versions[-1]), None)

    def _find_receipt(self, pending: Pending) -> Recovered | None:
        for digest in map(_hash, pending.versions):
            try:
                receipt = self.w3.eth.get_transaction_receipt(digest)
            except TransactionNotFound:
                continue
            return Recovered("mined" if receipt["status"] else "reverted", digest, receipt)
        return None

    def _resend_if_lost(self, pending: Pending) -> None:
        if request(self.w3, "eth_getTransactionByHash", _hash(pending.versions[-1])) is not None:
            return
        if (count := self._nonce(pending.sender, "pending")) < pending.fields["nonce"]:
            raise WorkError(
                f"The node knows {count} of the {pending.fields['nonce']} transactions that "
                f"{pending.sender} has sent: it was reset, or is behind. Restore its state or let "
                "it catch up, or else deploy a new task."
            )
        try:
            self._broadcast(pending)
        except Refused as refusal:
            if _says(refusal, NEVER_VALID) and len(pending.versions) == 1:
                self.outbox.clear()  # No node can mine it, and it would block every later one.
            raise self._explain(refusal, pending.fields) from None

    def _nonce(self, address: str, block: str) -> int:
        return int(request(self.w3, "eth_getTransactionCount", address, block), 16)

    def _revert_data(self, fields: dict[str, Any], block: int) -> bytes:
        """Receipts carry no revert data, so make the call again in the state that refused it."""
        try:
            request(self.w3, "eth_call", self._as_call(fields), hex(block))
        except Reverted as revert:
            return revert.data
        except Refused:
            return b""
        return b""

    def _explain(self, refusal: WorkError, fields: dict[str, Any]) -> WorkError:
        if not isinstance(refusal, Refused) or not _says(refusal, TOO_POOR):
            return refusal
        needed_wei = fields["value"] + fields.get("gas", 0) * fields.get("maxFeePerGas", 0)
        held_wei = self.w3.eth.get_balance(self.account.address)
        return WorkError(
            f"{self.account.address} holds {_ether(held_wei)} ether, too little for this "
            f"transaction: it needs {_ether(needed_wei)}{'' if 'gas' in fields else ' plus gas'}. "
            "Fund that account and run the command again."
        )


def _pauses_s() -> Iterator[float]:
    pause_s = FIRST_POLL_S
    while True:
        yield pause_s
        pause_s = min(pause_s * 1.5, LAST_POLL_S)


def _says(refusal: Refused, phrases: tuple[str, ...]) -> bool:
    reason = refusal.reason.lower().replace("unknown", "")
    return any(phrase in reason for phrase in phrases)


def _hash(signed: str) -> HexStr:
    return HexStr(to_hex(keccak(from_hex(signed))))


def _ether(wei: int) -> str:
    return f"{Decimal(Web3.from_wei(wei, 'ether')):f}"
