"""The typed client of one task contract."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from web3 import Web3
from web3.types import TxReceipt

from .. import InputError, Progress, WorkError
from . import abi, enrolment, events
from . import state as views
from .abi import ContractError as ContractError
from .address import parse_address
from .artifact import load_artifact
from .enrolment import Cluster
from .events import Payment, Sent, Settlement
from .logs import get_logs
from .protocol import MAX_BUDGET_WEI, Result, Terms, require_whole
from .rpc import Reverted, from_hex, request, to_hex
from .sender import Sender
from .signing import Domain
from .state import Account, Agreement, State, Uav

ROSTER_PAGE = 500
CLAIM_BATCH = 120
"""Stays under the gas cap even if every payee burns all the gas that it is given."""


@dataclass(frozen=True)
class Claims:
    payments: tuple[Payment, ...]
    refused: tuple[Account, ...]
    """Accounts that are still owed money, because their payee did not take it."""
    transactions: tuple[Sent, ...]


@dataclass(frozen=True)
class TaskClient:
    """Made by `deploy` or `connect`. Its reads take a block number, and default to the latest."""

    w3: Web3
    domain: Domain
    agreement: Agreement
    sender: Sender | None

    @property
    def address(self) -> str:
        return self.domain.contract

    def state(self) -> State:
        head = request(self.w3, "eth_getBlockByNumber", "latest", False)
        block, time = int(head["number"], 16), int(head["timestamp"], 16)
        return views.state(self.agreement.terms, block, time, self._view(block, "state"))

    def fleet(self, block: int | None = None) -> tuple[Uav, ...]:
        """The UAVs in order of enrolment, which is the order of a result's scores."""
        return tuple(map(views.uav, *self._view(block, "fleet")))

    def accounts(self, block: int | None = None) -> tuple[Account, ...]:
        """The sponsor, then every UAV and user in order of enrolment."""
        block = self.w3.eth.block_number if block is None else block
        found: list[Account] = []
        while True:
            (page,) = self._view(block, "roster", len(found), ROSTER_PAGE)
            found += [views.account(*each) for each in page]
            if len(page) < ROSTER_PAGE:
                return tuple(found)

    def claimable(self, account: str, block: int | None = None) -> int:
        return self._view(block, "claimable", parse_address(account))[0]

    def settlement(self, round: int) -> Settlement | None:
        """How `round` was settled, by whomever, or None if it was not."""
        topics = [abi.topic("Settled"), round.to_bytes(32)]
        first, last = self.agreement.created_block, self.w3.eth.block_number
        for log in get_logs(self.w3, self.address, first, last, topics):
            receipt = self.w3.eth.get_transaction_receipt(Web3.to_hex(log.transaction))
            return events.settlement(events.sent(receipt), log.data)
        return None

    def enrol(self, clusters: Sequence[Cluster], progress: Progress | None = None) -> list[Sent]:
        """Enrol whoever of the whole fleet is not enrolled yet, so a second call resumes."""
        enrolment.check_clusters(clusters, self.agreement.sponsor)
        block = self.w3.eth.block_number
        parts = enrolment.missing(clusters, self.fleet(block), self.accounts(block))
        batches = list(enrolment.batches(parts))
        transactions: list[Sent] = []
        for batch in batches:
            structs = [enrolment.signed(self.domain, *part) for part in batch]
            transactions.append(events.sent(self._send("Enrolled", "enrol", structs)))
            if progress:
                progress("Enrolling", len(transactions), len(batches))
        return transactions

    def start(self) -> Sent:
        return events.sent(self._send("Started", "start"))

    def cancel(self) -> Sent:
        return events.sent(self._send("Closed", "cancel"))

    def settle(self, result: Result, signatures: Iterable[bytes]) -> Settlement:
        """`signatures` are of `domain.approval(result)`, from a majority of the committee."""
        receipt = self._send("Settled", "settle", result.struct(), b"".join(signatures))
        log = next(events.emitted(receipt, self.address, "Settled"))
        return events.settlement(events.sent(receipt), log["data"])

    def pass_turn(self, round: int, turn: int) -> Sent:
        """End that turn, once its deadline is over."""
        return events.sent(self._send("TurnPassed", "passTurn", round, turn))

    def finish(self, signatures: Iterable[bytes]) -> Sent:
        """`signatures` are of `domain.finish(state.round, state.turn, state.model)`."""
        return events.sent(self._send("Closed", "finish", b"".join(signatures)))

    def abandon(self) -> Sent:
        """Close the task, once its idle deadline is over."""
        return events.sent(self._send("Closed", "abandon"))

    def claim(self, account: str) -> Claims:
        """Pay one account, with all the gas that its payee asks for. A refusal raises."""
        if not self.claimable(account):
            return Claims((), (), ())
        receipt = self._send(None, "claim", parse_address(account))
        return Claims(tuple(events.payments(receipt, self.address)), (), (events.sent(receipt),))

    def claim_many(
        self, accounts: Iterable[str] | None = None, progress: Progress | None = None
    ) -> Claims:
        """Pay `accounts`, or everyone. A payee that refuses ether holds up no other."""
        known = {account.address: account for account in self.accounts()}
        wanted = known if accounts is None else dict.fromkeys(map(parse_address, accounts))
        if strangers := wanted.keys() - known.keys():
            raise InputError(f"{min(strangers)} is not the sponsor, a UAV or a user of this task.")
        owed = [address for address in wanted if known[address].claimable_wei]

        payments: list[Payment] = []
        transactions: list[Sent] = []
        for first in range(0, len(owed), CLAIM_BATCH):
            batch = owed[first : first + CLAIM_BATCH]
            receipt = self._send(None, "claimMany", batch)
            payments += events.payments(receipt, self.address)
            transactions.append(events.sent(receipt))
            if progress:
                progress("Claiming", first + len(batch), len(owed))

        # Someone else may have claimed for an account meanwhile, so ask the contract.
        paid = {payment.account for payment in payments}
        refused = [known[each] for each in owed if each not in paid and self.claimable(each)]
        return Claims(tuple(payments), tuple(refused), tuple(transactions))

    def _view(self, block: int | None, function: str, *values: Any) -> tuple[Any, ...]:
        return _call(self.w3, self.address, block, function, *values)

    def _send(self, event: str | None, function: str, *values: Any) -> TxReceipt:
        if self.sender is None:
            raise InputError("This client only reads. Connect it with a sender to transact.")
        try:
            receipt = self.sender.send(self.address, abi.encode_call(function, *values))
        except Reverted as revert:
            raise abi.decode_error(revert.data) from None
        # A transaction to an address without code succeeds too.
        if event and not any(events.emitted(receipt, self.address, event)):
            raise _vanished(self.address)
        return receipt


def deploy(
    sender: Sender, terms: Terms, budget_wei: int, record: Callable[[str], None] | None = None
) -> tuple[TaskClient, Sent]:
    """Create and fund a task. `record` gets its address before anything is sent."""
    require_whole("The budget in wei", budget_wei, terms.rounds, MAX_BUDGET_WEI)
    receipt = sender.deploy(abi.encode_creation(astuple(terms)), budget_wei, record)
    address = str(receipt["contractAddress"])
    return connect(sender.w3, address, sender, terms.task_id), events.sent(receipt)


class TaskMissingError(WorkError):
    """The chain does not hold the task at that address."""


def connect(
    w3: Web3, address: str, sender: Sender | None = None, task_id: bytes | None = None
) -> TaskClient:
    """Open the task at `address`, or raise `TaskMissingError` if none with that id is there."""
    address = parse_address(address)
    if from_hex(request(w3, "eth_getCode", address, "latest")) != load_artifact().runtime_code:
        raise _vanished(address)
    agreement = views.agreement(*_call(w3, address, None, "agreement"))
    if task_id not in (None, agreement.terms.task_id):
        raise _vanished(address)
    domain = Domain(w3.eth.chain_id, address, agreement.terms.task_id)
    return TaskClient(w3, domain, agreement, sender)


def _call(
    w3: Web3, address: str, block: int | None, function: str, *values: Any
) -> tuple[Any, ...]:
    call = {"to": address, "data": to_hex(abi.encode_call(function, *values))}
    try:
        output = from_hex(request(w3, "eth_call", call, "latest" if block is None else hex(block)))
    except Reverted as revert:
        raise abi.decode_error(revert.data) from None
    if not output:
        raise _vanished(address)
    return abi.decode_output(function, output)


def _vanished(address: str) -> TaskMissingError:
    return TaskMissingError(
        f"This task's contract is not at {address}: the node was reset, or serves another chain. "
        "Use the node that the task was deployed on, restore its state, or deploy a new task."
    )
