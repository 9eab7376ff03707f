"""What an audit finds."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from ..protocol import Phase, Role, Status, Terms

Check = Literal[
    "code",
    "logs",
    "terms",
    "enrolment",
    "signature",
    "turn",
    "reward",
    "claim",
    "storage",
    "balance",
    # Only a deep audit, which also has the task's files, reports these.
    "chain-file",
    "plan",
    "checkpoint",
    "notice",
    "merge",
    "accuracy",
    "record",
]


@dataclass(frozen=True)
class Finding:
    """One fault. `message` says what is wrong, and the other fields say where."""

    check: Check
    message: str
    round: int | None = None
    account: str | None = None
    tx: str | None = None
    difference_wei: int | None = None
    """What the chain shows, less what is due."""

    def __str__(self) -> str:
        amount = None if self.difference_wei is None else f"{self.difference_wei:+} wei"
        places = {
            "round": self.round,
            "account": self.account,
            "transaction": self.tx,
            "difference": amount,
        }
        where = ", ".join(f"{name} {value}" for name, value in places.items() if value is not None)
        return f"{self.message} ({where})" if where else self.message


@dataclass(frozen=True)
class Uav:
    address: str
    user_share_ppm: int
    samples: int


@dataclass(frozen=True)
class Account:
    address: str
    role: Role
    payee: str
    uav: int | None
    """Index in the fleet: a UAV's own, or that of a user's buyer."""
    samples: int
    """0 unless it is a user."""
    earned_wei: int
    """For the sponsor, what nobody earned, once the task has closed."""
    withdrawn_wei: int

    @property
    def claimable_wei(self) -> int:
        return max(self.earned_wei - self.withdrawn_wei, 0)


@dataclass(frozen=True)
class Round:
    """A settled round. The last five fields list the fleet in order of enrolment."""

    round: int
    turn: int
    tx: str
    time: int
    committee: tuple[str, ...]
    signers: tuple[str, ...]
    parent_model: bytes
    model: bytes
    statuses: tuple[Status, ...]
    model_hashes: tuple[bytes, ...]
    scores_bp: tuple[int, ...]
    """The accuracies that the committee signed. Only an upload's counts."""
    accuracies_bp: tuple[int, ...]
    """What each UAV is paid for, after the skip rule."""
    rewards_wei: tuple[int, ...]
    """What is due, as the audit computes it, the users' share included."""


@dataclass(frozen=True)
class Claim:
    account: str
    payee: str
    amount_wei: int
    tx: str
    after_round: int


@dataclass(frozen=True)
class Audit:
    """A task at one block. deposited = withdrawn + owed + refunded + unspent."""

    contract: str
    chain_id: int
    block: int
    block_hash: str
    version: int
    """Of the contract's rules."""
    terms: Terms
    phase: Phase
    closing_tx: str | None
    deposited_wei: int
    balance_wei: int
    uavs: tuple[Uav, ...]
    accounts: tuple[Account, ...]
    """The sponsor, then every UAV and user in order of enrolment."""
    rounds: int
    settlements: tuple[Round, ...]
    """Empty if the logs could not be replayed. The accounts are then as the contract has them."""
    claims: tuple[Claim, ...]
    findings: tuple[Finding, ...]
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def pot_wei(self) -> int:
        return self.deposited_wei // self.terms.rounds

    @property
    def withdrawn_wei(self) -> int:
        """Paid out to UAVs and users."""
        return sum(each.withdrawn_wei for each in self.accounts if each.role != Role.SPONSOR)

    @property
    def refunded_wei(self) -> int:
        """Paid back to the sponsor."""
        return sum(each.withdrawn_wei for each in self.accounts if each.role == Role.SPONSOR)

    @property
    def owed_wei(self) -> int:
        """What can be claimed now, by the sponsor too."""
        return sum(each.claimable_wei for each in self.accounts)

    @property
    def unspent_wei(self) -> int:
        """Nobody's: the rest of the budget while the task is open, and rounding among users."""
        return self.deposited_wei - self.withdrawn_wei - self.refunded_wei - self.owed_wei

    @property
    def forced_wei(self) -> int:
        """Ether that reached the contract without a call. It changes no payment."""
        return max(self.balance_wei - self.owed_wei - self.unspent_wei, 0)

    def as_json(self) -> dict[str, Any]:
        """The verdict in JSON's types, with wei as decimal strings."""
        plain = ("ok", "contract", "chain_id", "block", "block_hash", "version", "rounds")
        totals = ("deposited", "withdrawn", "owed", "refunded", "unspent", "forced", "balance")
        return {
            **{name: getattr(self, name) for name in plain},
            "phase": self.phase.name.lower(),
            **{f"{name}_wei": str(getattr(self, f"{name}_wei")) for name in totals},
            "findings": [_json_fields(each) for each in self.findings],
            "accounts": [
                _json_fields(each) | {"role": each.role.name.lower()} for each in self.accounts
            ],
            "checked": list(self.checked),
            "not_checked": list(self.not_checked),
        }


def _json_fields(record: Finding | Account) -> dict[str, Any]:
    return {
        name: str(value) if name.endswith("_wei") and value is not None else value
        for name, value in asdict(record).items()
    }
