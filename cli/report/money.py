"""The figures of the money. Floats here give lengths on the page, never an amount that is shown."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any

from ...chain.audit.ledger import earnings
from ...chain.protocol import Role
from ...fl.history import History
from ...fl.task.units import ether
from .charts import hue

MOST_FLOW_UAVS = 10
MOST_FLOW_USERS = 40
FLOW_HEIGHT_PX = 520
LEAST_SLOT_PX = 15
GAP_PX = 12
MOST_LEDGER_CELLS = 70_000


@dataclass(frozen=True)
class Node:
    """A box of the flow, and the ribbon that feeds it from the column to its left."""

    column: int
    label: str
    hue: str
    wei: int
    y: float
    height: float
    source_y: float


@dataclass(frozen=True)
class Flow:
    nodes: list[Node]
    height: float


@dataclass(frozen=True)
class Forecast:
    id: str
    hue: str
    expected_wei: int
    paid_wei: int


def flow(past: History) -> Flow:
    """Sponsor -> UAVs -> what each keeps, and its users."""
    total_wei = past.audit.deposited_wei
    groups = _groups(past)
    if rest_wei := total_wei - sum(sum(wei for _, wei in shares) for *_, shares in groups):
        groups.append(("not earned", "rest", [("", rest_wei)] * (1000 * rest_wei > total_wei)))

    def px(wei: int) -> float:
        return FLOW_HEIGHT_PX * wei / total_wei

    nodes, y, source_y = [], 0.0, 0.0
    for label, colour, shares in groups:
        if not (group_wei := sum(wei for _, wei in shares)):
            continue
        nodes.append(Node(1, label, colour, group_wei, y, px(group_wei), source_y))
        source_y += px(group_wei)
        top, fed = y, y
        for name, wei in shares:
            if name and wei:
                nodes.append(Node(2, name, colour, wei, y, px(wei), fed))
                fed, y = fed + px(wei), y + max(px(wei) + 1, LEAST_SLOT_PX)
        y = max(y, top + px(group_wei), top + 2 * LEAST_SLOT_PX) + GAP_PX
    sponsor = Node(0, "sponsor", "rest", total_wei, 0, FLOW_HEIGHT_PX, 0)
    return Flow([sponsor, *nodes], max(y, FLOW_HEIGHT_PX))


def forecasts(past: History) -> list[Forecast]:
    """Each UAV's reward, its users' share included: as the market expected it, and as paid."""
    paid_wei: dict[int | None, int] = defaultdict(int)
    for account in past.audit.accounts:
        paid_wei[account.uav] += account.earned_wei
    return [
        Forecast(uav.id, hue(uav.number), _expected_wei(past, uav.number), paid_wei[place])
        for place, uav in enumerate(past.plan.uavs)
    ]


def ledger(past: History) -> dict[str, Any]:
    """What the page's script searches. A long task's rounds are summed in spans."""
    audit = past.audit
    members = [account for account in audit.accounts if account.role is not Role.SPONSOR]
    span = max(ceil(len(members) * len(audit.settlements) / MOST_LEDGER_CELLS), 1)
    spans: list[list[Any]] = []
    amounts: list[list[int]] = [[] for _ in members]
    for settled, earned in earnings(audit, members):
        if (settled.round - 1) % span == 0:
            spans.append([settled.round, settled.round, settled.tx])
            for own in amounts:
                own.append(0)
        spans[-1][1:] = settled.round, settled.tx
        for own, wei in zip(amounts, earned, strict=True):
            own[-1] += wei
    by_address = {account.address: own for account, own in zip(members, amounts, strict=True)}

    claims: dict[str, list[list[Any]]] = defaultdict(list)
    transactions: dict[str, int] = {}
    for claim in audit.claims:
        index = transactions.setdefault(claim.tx, len(transactions))
        claims[claim.account].append([str(claim.amount_wei), index])
    return {
        "span": span,
        "spans": spans,
        "closing": audit.closing_tx,
        "transactions": list(transactions),
        "accounts": [
            {
                "id": audit.name(account.address),
                "role": account.role.name.lower(),
                "address": account.address,
                "payee": None if account.payee == account.address else account.payee,
                "earned": str(account.earned_wei),
                "ether": ether(account.earned_wei),
                "claimable": str(account.claimable_wei),
                "amounts": list(map(str, by_address.get(account.address, []))),
                "claims": claims[account.address],
            }
            for account in audit.accounts
        ],
    }


def _expected_wei(past: History, number: int) -> int:
    """The UAV's share of the market's prize, of the pots that have been settled."""
    market = past.plan.market
    assert market is not None
    share = Fraction(market.uavs[number].reward) / Fraction(market.budget)
    return int(share * past.audit.pot_wei * past.audit.rounds)


def _groups(past: History) -> list[tuple[str, str, list[tuple[str, int]]]]:
    """Each UAV's label, hue and shares. In a large fleet the least paid are taken together."""
    audit = past.audit
    kept = [0] * len(past.plan.uavs)
    sold: list[list[tuple[str, int]]] = [[] for _ in kept]
    for account in audit.accounts:
        if account.uav is not None and account.role is Role.UAV:
            kept[account.uav] = account.earned_wei
        elif account.uav is not None:
            sold[account.uav].append((audit.name(account.address), account.earned_wei))
    ranked = sorted(range(len(kept)), key=lambda place: -kept[place])
    shown, others = sorted(ranked[:MOST_FLOW_UAVS]), ranked[MOST_FLOW_UAVS:]
    by_name = sum(map(len, sold)) <= MOST_FLOW_USERS

    def shares(places: list[int]) -> list[tuple[str, int]]:
        users = [user for place in places for user in sold[place]]
        together = [(f"{len(users):,} users", sum(wei for _, wei in users))]
        return [("kept", sum(kept[place] for place in places)), *(users if by_name else together)]

    uavs = past.plan.uavs
    groups = [(uavs[place].id, hue(uavs[place].number), shares([place])) for place in shown]
    return groups + [(f"{len(others):,} others", "rest", shares(others))] * bool(others)
