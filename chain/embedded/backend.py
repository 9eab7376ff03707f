"""eth-tester's py-evm backend over the chain file. Only this module runs the EVM."""

# py-evm's abstract classes omit most of what its Prague classes offer.
# pyright: reportAttributeAccessIssue=false, reportArgumentType=false

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rlp
from eth.chains.base import MiningChain
from eth.db.atomic import AtomicDB
from eth.db.backends.base import BaseDB
from eth.exceptions import PyEVMError, Revert
from eth.vm.forks.prague import PragueVM
from eth.vm.forks.prague.state import PragueTransactionExecutor
from eth.vm.spoof import SpoofTransaction
from eth_keys.exceptions import BadSignature
from eth_tester import PyEVMBackend
from eth_tester.exceptions import BlockNotFound
from eth_utils.exceptions import ValidationError
from rlp.exceptions import RLPException
from trie.exceptions import MissingTrieNode

from ..rpc import TRANSACTION_GAS_CAP, Refused, Reverted
from .store import SCHEMA, Damaged, transaction
from .wire import CHAIN_ID, TRANSACTION_TYPE, Call, require_hash

BLOCK_GAS_LIMIT = 30_000_000
CALL_STIPEND_GAS = 2_300
HASH_BYTES = 32
SIGNS_OF_DAMAGE = (BlockNotFound, MissingTrieNode, PyEVMError, RLPException, ValidationError)


class _Table(BaseDB):
    """The `evm` table as the mapping that py-evm expects."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def __getitem__(self, key: bytes) -> bytes:
        row = self.database.execute("SELECT value FROM evm WHERE key = ?", (key,)).fetchone()
        if row is None:
            raise KeyError(key)
        # Trie nodes, code and headers lie under their own hash, so no edit of them is believed.
        if len(key) == HASH_BYTES:
            require_hash(row[0], key, "a piece of state")
        return row[0]

    def __setitem__(self, key: bytes, value: bytes) -> None:
        self.database.execute("REPLACE INTO evm VALUES (?, ?)", (key, value))

    def __delitem__(self, key: bytes) -> None:
        self.database.execute("DELETE FROM evm WHERE key = ?", (key,))


class _Unbatched(AtomicDB):
    """SQLite's transaction already makes a block atomic, so py-evm's batches write through."""

    @contextmanager
    def atomic_batch(self) -> Iterator[Any]:
        yield self.wrapped_db


class _Chain(MiningChain):
    chain_id = CHAIN_ID
    vm_configuration = ((0, PragueVM),)  # pyright: ignore[reportAssignmentType]

    def create_header_from_parent(self, parent_header: Any, **header_params: Any) -> Any:
        header_params["gas_limit"] = BLOCK_GAS_LIMIT
        return super().create_header_from_parent(parent_header, **header_params)

    def get_transaction_builder(self) -> Any:
        return PragueVM.get_transaction_builder()


class Backend(PyEVMBackend):
    """The chain as of its present head. It is cheap to make: use one for one request."""

    chain: _Chain

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.chain = _Chain(_Unbatched(_Table(database)))  # pyright: ignore[reportIncompatibleVariableOverride]

    def mine(self, raw: bytes | None, timestamp: int) -> None:
        """Add a block holding the signed transaction `raw`, if any. One that fails is not mined.

        The block's time is `timestamp`, or a second after its parent's if that is later.
        """
        earliest = self.chain.get_canonical_head().timestamp + 1
        self.chain.set_header_timestamp(max(timestamp, earliest))
        if raw is not None:
            self._apply(raw)
        _index_block(self.database, self.chain.mine_block().header)

    def _apply(self, raw: bytes) -> None:
        signed = self._admit(raw)
        try:
            block, receipt, computation = self.chain.apply_transaction(signed)
        except ValidationError as error:
            raise Refused(f"invalid transaction: {error}") from None
        _raise_failure(computation)
        created = None if signed.to else computation.msg.storage_address
        price_wei = str(computation.transaction_context.gas_price)
        self.database.execute(
            "INSERT INTO transactions VALUES (?, ?, ?, ?, ?, ?)",
            (block.number, signed.hash, raw, signed.sender, created, price_wei),
        )
        for position, log in enumerate(receipt.logs):
            topics = b"".join(topic.to_bytes(HASH_BYTES) for topic in log.topics)
            self.database.execute(
                "INSERT INTO logs VALUES (?, ?, ?, ?, ?)",
                (block.number, position, log.address, topics, log.data),
            )

    def _admit(self, raw: bytes) -> Any:
        """Decode a transaction and make a real node's checks, in a real node's words."""
        if raw[:1] != bytes([TRANSACTION_TYPE]):
            raise Refused("transaction type not supported: send an EIP-1559 transaction")
        try:
            signed = self.chain.get_transaction_builder().decode(raw)
            sender = signed.sender
        except (RLPException, ValidationError, BadSignature):
            raise Refused("invalid transaction: it cannot be decoded") from None
        if signed.chain_id != CHAIN_ID:
            raise Refused("invalid transaction: it is signed for another chain id")
        if signed.gas > TRANSACTION_GAS_CAP:
            raise Refused("transaction gas limit too high")
        if signed.gas < _floor_gas(signed):
            raise Refused("intrinsic gas too low")
        state = self.chain.get_vm().state
        if signed.nonce != (nonce := state.get_nonce(sender)):
            raise Refused("nonce too low" if signed.nonce < nonce else "nonce too high")
        if signed.max_fee_per_gas < state.base_fee:
            raise Refused("max fee per gas less than block base fee")
        if state.get_balance(sender) < signed.value + signed.gas * signed.max_fee_per_gas:
            raise Refused("insufficient funds for gas * price + value")
        return signed

    def output_of(self, call: Call, block: int) -> bytes:
        header = self.chain.get_canonical_block_header_by_number(block)
        return self._simulate(call, header, BLOCK_GAS_LIMIT).output

    def gas_for(self, call: Call) -> int:
        """Bound a call's gas in the next block from one run, where bisection takes twenty.

        Each level of nested calls holds back 1/64 of the gas (EIP-150); 1/16 covers four levels.
        """
        computation = self._simulate(call, self.chain.header, TRANSACTION_GAS_CAP)
        spent = TRANSACTION_GAS_CAP - computation.get_gas_remaining()
        gas = max(spent + spent // 16 + CALL_STIPEND_GAS, _floor_gas(call))
        return min(gas, TRANSACTION_GAS_CAP)

    def _simulate(self, call: Call, header: Any, gas: int) -> Any:
        """Run a call free of charge, so that anyone may make it. Nothing is stored."""
        state = self.chain.get_vm(header.copy(base_fee_per_gas=0)).state
        if state.get_balance(call.sender) < call.value_wei:
            raise Refused("insufficient funds for transfer")
        fields = {"to": call.to, "data": call.data, "value": call.value_wei, "gas": gas}
        fields |= {"nonce": state.get_nonce(call.sender)}
        fields |= {"max_fee_per_gas": 0, "max_priority_fee_per_gas": 0}
        try:
            unsigned = self._get_normalized_and_unsigned_evm_transaction(fields)
            computation = state.apply_transaction(SpoofTransaction(unsigned, from_=call.sender))
        except ValidationError as error:
            raise Refused(f"invalid transaction: {error}") from None
        _raise_failure(computation)
        return computation


def _floor_gas(message: Any) -> int:
    """The least gas that a message's data costs (EIP-7623). py-evm charges it but asks for less."""
    return PragueTransactionExecutor.calc_data_floor_gas(message, gas_used=0, gas_refund=0)


def _raise_failure(computation: Any) -> None:
    if computation.is_success:
        return
    if isinstance(computation.error, Revert):
        raise Reverted(computation.output)
    raise Refused(f"invalid transaction: {type(computation.error).__name__}: {computation.error}")


def _index_block(database: sqlite3.Connection, header: Any) -> None:
    row = (header.block_number, header.hash, rlp.encode(header))
    database.execute("INSERT INTO blocks VALUES (?, ?, ?)", row)


@contextmanager
def backend(database: sqlite3.Connection) -> Iterator[Backend]:
    """Yield the chain in `database`, and report what py-evm cannot find in it as damage."""
    try:
        yield Backend(database)
    except SIGNS_OF_DAMAGE as error:
        raise Damaged("part of its state is missing") from error


def write_genesis(
    database: sqlite3.Connection, sponsor: bytes, balance_wei: int, timestamp: int
) -> None:
    """Start a chain in an empty database. Only the sponsor has ether."""
    database.executescript(SCHEMA)
    header = Backend.generate_genesis_params({"gas_limit": BLOCK_GAS_LIMIT, "timestamp": timestamp})
    account = {"balance": balance_wei, "nonce": 0, "code": b"", "storage": {}}
    with transaction(database):
        chain = _Chain.from_genesis(_Unbatched(_Table(database)), header, {sponsor: account})
        database.execute("INSERT INTO genesis VALUES (?, ?)", (sponsor, str(balance_wei)))
        _index_block(database, chain.get_canonical_head())
