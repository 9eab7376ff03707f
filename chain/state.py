"""The contract's views, as typed values."""

from dataclasses import dataclass
from typing import Any

from eth_utils.address import to_checksum_address

from .protocol import Phase, Role, Terms


@dataclass(frozen=True)
class Agreement:
    terms: Terms
    sponsor: str
    budget_wei: int
    created_block: int

    @property
    def pot_wei(self) -> int:
        """floor(budget / rounds): the most that one round pays."""
        return self.budget_wei // self.terms.rounds


@dataclass(frozen=True)
class State:
    """A task at one block."""

    block: int
    time: int
    """That block's Unix time."""
    phase: Phase
    rounds_settled: int
    turn: int
    deadline: int
    """While the task runs, anyone may pass the turn in a block later than this."""
    idle_deadline: int
    """While the task runs, anyone may close it in a block later than this."""
    model: bytes
    committee: tuple[str, ...]
    """Empty unless the task is running. The first member is the aggregator."""
    rewards_wei: int
    """Of all rounds so far."""
    account_count: int

    @property
    def round(self) -> int:
        """The round that settles next."""
        return self.rounds_settled + 1

    @property
    def is_closed(self) -> bool:
        return self.phase > Phase.RUNNING

    @property
    def majority(self) -> int:
        return len(self.committee) // 2 + 1


@dataclass(frozen=True)
class Uav:
    """The address, then the contract's `Uav` struct."""

    address: str
    rewards_wei: int
    """Lifetime total, its users' share included."""
    accuracy_bp: int
    """What it was last paid for."""
    skips_left: int
    user_share_ppm: int
    samples: int
    enrolled_samples: int


@dataclass(frozen=True)
class Account:
    address: str
    payee: str
    role: Role
    uav: int | None
    """Index in the fleet: a UAV's own, or that of a user's buyer."""
    samples: int
    """0 unless it is a user."""
    earned_wei: int
    withdrawn_wei: int

    @property
    def claimable_wei(self) -> int:
        return self.earned_wei - self.withdrawn_wei


def agreement(terms: tuple[Any, ...], sponsor: str, budget_wei: int, block: int) -> Agreement:
    return Agreement(Terms(*terms), to_checksum_address(sponsor), budget_wei, block)


def state(terms: Terms, block: int, time: int, view: tuple[Any, ...]) -> State:
    progress, model, committee, account_count = view
    phase, rounds_settled, turn, turn_started_at, round_started_at, rewards_wei = progress
    return State(
        block=block,
        time=time,
        phase=Phase(phase),
        rounds_settled=rounds_settled,
        turn=turn,
        deadline=turn_started_at + terms.turn_s,
        idle_deadline=round_started_at + terms.idle_s,
        model=model,
        committee=tuple(map(to_checksum_address, committee)),
        rewards_wei=rewards_wei,
        account_count=account_count,
    )


def uav(address: str, struct: tuple[Any, ...]) -> Uav:
    return Uav(to_checksum_address(address), *struct)


def account(address: str, payee: str, record: tuple[Any, ...], earned_wei: int) -> Account:
    role, _, index, samples, withdrawn_wei = record
    return Account(
        address=to_checksum_address(address),
        payee=to_checksum_address(payee),
        role=Role(role),
        uav=None if role == Role.SPONSOR else index,
        samples=samples,
        earned_wei=earned_wei,
        withdrawn_wei=withdrawn_wei,
    )
