"""Who sponsors a new task, and their consent to its cost."""

from collections.abc import Callable
from dataclasses import dataclass

from eth_account.signers.local import LocalAccount

from ... import InputError
from ...chain.connection import external, fund, is_development, redact
from ...chain.embedded.wire import CHAIN_ID
from ...chain.gas import estimate_gas
from ...chain.keys import KEY_VARIABLE, new_account, sponsor_account
from .access import Task
from .launch import terms_of
from .plan import Plan
from .units import ether

PLAY_GAS_MONEY_WEI = 10**21
"""What a made-up sponsor gets beyond the budget, on a chain whose ether is worthless."""


@dataclass(frozen=True)
class Quote:
    """What a task costs on a chain whose ether may have value."""

    chain_id: int
    node: str
    sponsor: str
    balance_wei: int
    budget_wei: int
    gas: int
    """At most, for the deployment, every round and one claim for everyone."""
    gas_price_wei: int

    @property
    def fees_wei(self) -> int:
        return self.gas * self.gas_price_wei

    def __str__(self) -> str:
        return (
            f"On chain {self.chain_id} at {self.node}, the task takes {ether(self.budget_wei)} "
            f"ether from {self.sponsor} as its budget, and up to {self.gas:,} gas: "
            f"{ether(self.fees_wei)} ether at today's price. That account holds "
            f"{ether(self.balance_wei)} ether."
        )


Confirm = Callable[[Quote], bool]


@dataclass(frozen=True)
class Sponsor:
    account: LocalAccount
    chain_id: int
    is_own: bool
    """The key is the user's, so the task keeps no copy of it."""


def find_sponsor(task: Task, plan: Plan, confirm: Confirm | None) -> Sponsor:
    """The user's own key on a node. Where ether is worthless, a new one will do."""
    if task.rpc is None:
        if task.keystore is not None:
            raise InputError("--keystore would be ignored: the embedded chain funds its sponsor.")
        return Sponsor(new_account(), CHAIN_ID, is_own=False)

    own = sponsor_account(task.keystore_file, task.ask_password)
    with external(task.rpc) as w3:
        chain_id, is_play = w3.eth.chain_id, is_development(w3)
        if own is None:
            account = new_account()
            if is_play and fund(w3, account.address, plan.budget_wei + PLAY_GAS_MONEY_WEI):
                return Sponsor(account, chain_id, is_own=False)
            raise InputError(
                f"Chain {chain_id} needs a sponsor with ether. Put its private key in "
                f"{KEY_VARIABLE}, or give --keystore."
            )
        gas = estimate_gas(terms_of(plan), [len(uav.sales) for uav in plan.uavs]).total
        balance_wei, price_wei = w3.eth.get_balance(own.address), w3.eth.gas_price
    quote = Quote(
        chain_id, redact(task.rpc), own.address, balance_wei, plan.budget_wei, gas, price_wei
    )
    if quote.balance_wei < quote.budget_wei + quote.fees_wei:
        raise InputError(f"{quote} Fund it, or lower task.budget or task.unit_wei.")
    if not is_play:
        if confirm is None:
            raise InputError(f"{quote} Nothing was sent. To agree, give --yes.")
        if not confirm(quote):
            raise InputError("The cost was declined, and nothing was sent.")
    return Sponsor(own, chain_id, is_own=True)
