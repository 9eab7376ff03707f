"""What one address was paid, and why, from an audit."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from .. import InputError
from .address import parse_address
from .audit import rules
from .audit.ledger import earnings
from .audit.report import Account, Audit, Claim
from .protocol import FULL_SHARE_PPM, Role, Status


@dataclass(frozen=True)
class Line:
    """amount = pot x uav_fraction x share x user_fraction, to within 3 wei of rounding."""

    round: int
    tx: str
    status: Status
    """Of the UAV, or of the user's buyer."""
    accuracy_bp: int
    pot_wei: int
    uav_fraction: Fraction
    """The UAV's accuracy x samples, over the sum of that for the fleet."""
    share: Fraction
    """user_share for a user, and 1 - user_share for a UAV."""
    user_fraction: Fraction
    """The user's samples over its buyer's, and 1 for a UAV."""
    amount_wei: int


@dataclass(frozen=True)
class Remainder:
    """What nobody earned. It goes back to the sponsor when the task closes."""

    round: int | None
    """None for the part of the budget that no settled round has used."""
    tx: str | None
    pot_wei: int
    amount_wei: int


@dataclass(frozen=True)
class Section:
    """One account. A UAV or a user has `lines`, and the sponsor has `remainders`."""

    account: Account
    lines: tuple[Line, ...]
    remainders: tuple[Remainder, ...]
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Statement:
    address: str
    sections: tuple[Section, ...]
    """The address's own account, if it has one, then each account that is paid at it."""

    @property
    def earned_wei(self) -> int:
        return sum(section.account.earned_wei for section in self.sections)

    @property
    def withdrawn_wei(self) -> int:
        return sum(section.account.withdrawn_wei for section in self.sections)

    @property
    def claimable_wei(self) -> int:
        return sum(section.account.claimable_wei for section in self.sections)


def statement(audit: Audit, address: str) -> Statement:
    """For a user, a UAV, the sponsor or a payout address. It is only as sound as `audit.ok`."""
    address = parse_address(address)
    accounts = [each for each in audit.accounts if address in (each.address, each.payee)]
    if not accounts:
        raise InputError(
            f"{address} is not the sponsor, a UAV, a user or a payout address of this task. "
            "An audit lists every account."
        )
    accounts.sort(key=lambda account: account.address != address)

    lines = _lines(audit, [each for each in accounts if each.role is not Role.SPONSOR])
    claims: dict[str, list[Claim]] = {}
    for claim in audit.claims:
        claims.setdefault(claim.account, []).append(claim)
    sections = (
        Section(
            account,
            tuple(lines.get(account.address, ())),
            tuple(_remainders(audit)) if account.role is Role.SPONSOR else (),
            tuple(claims.get(account.address, ())),
        )
        for account in accounts
    )
    return Statement(address, tuple(sections))


def _lines(audit: Audit, members: list[Account]) -> dict[str, list[Line]]:
    lines: dict[str, list[Line]] = {account.address: [] for account in members}
    for round, amounts_wei in earnings(audit, members):
        weights = rules.weights(round.accuracies_bp, audit.uavs)
        total_weight = sum(weights) or 1
        for account, amount_wei in zip(members, amounts_wei, strict=True):
            assert account.uav is not None
            uav, is_user = audit.uavs[account.uav], account.role is Role.USER
            user_share = Fraction(uav.user_share_ppm, FULL_SHARE_PPM)
            line = Line(
                round=round.round,
                tx=round.tx,
                status=round.statuses[account.uav],
                accuracy_bp=round.accuracies_bp[account.uav],
                pot_wei=audit.pot_wei,
                uav_fraction=Fraction(weights[account.uav], total_weight),
                share=user_share if is_user else 1 - user_share,
                user_fraction=Fraction(account.samples, uav.samples) if is_user else Fraction(1),
                amount_wei=amount_wei,
            )
            lines[account.address].append(line)
    return lines


def _remainders(audit: Audit) -> Iterator[Remainder]:
    for round in audit.settlements:
        yield Remainder(
            round.round, round.tx, audit.pot_wei, audit.pot_wei - sum(round.rewards_wei)
        )
    unused_wei = audit.deposited_wei - audit.rounds * audit.pot_wei
    yield Remainder(None, audit.closing_tx, unused_wei, unused_wei)
