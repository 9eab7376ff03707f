"""Every payment of an audited task, one row each, computed as it is read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..protocol import Role
from . import rules
from .report import Account, Audit, Round


class Entry(NamedTuple):
    round: int | None
    """None for the sponsor's refund, which the closing transaction makes due."""
    account: str
    role: Role
    amount_wei: int
    tx: str


def earnings(audit: Audit, accounts: Sequence[Account]) -> Iterator[tuple[Round, list[int]]]:
    """Each round, with what it added to the earnings of each of these UAVs and users.

    Earnings are rounded as lifetime totals, so a round's part is the growth of that total. It is
    within a wei or two of the exact product, and the parts sum to what the account has earned.
    """
    members = [(each.role, each.samples, each.uav) for each in accounts if each.uav is not None]
    lifetime_wei = [0] * len(audit.uavs)
    before = [0] * len(members)
    for round in audit.settlements:
        lifetime_wei = [sum(pair) for pair in zip(lifetime_wei, round.rewards_wei, strict=True)]
        after = [
            rules.earned(role, samples, audit.uavs[index], lifetime_wei[index])
            for role, samples, index in members
        ]
        yield round, [new - old for new, old in zip(after, before, strict=True)]
        before = after


def ledger(audit: Audit) -> Iterator[Entry]:
    """What became due to whom, in order, without zeros. Withdrawals are in `audit.claims`."""
    members = [account for account in audit.accounts if account.role is not Role.SPONSOR]
    for round, amounts_wei in earnings(audit, members):
        for account, amount_wei in zip(members, amounts_wei, strict=True):
            if amount_wei:
                yield Entry(round.round, account.address, account.role, amount_wei, round.tx)
    if audit.closing_tx and (sponsor := audit.accounts[0]).earned_wei:
        yield Entry(None, sponsor.address, sponsor.role, sponsor.earned_wei, audit.closing_tx)
