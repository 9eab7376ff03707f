"""Who enrols in a task, and the signed batches in which they reach the contract."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from eth_account.signers.local import LocalAccount

from .. import InputError
from .address import parse_address
from .protocol import (
    FULL_SHARE_PPM,
    MAX_FLEET,
    MAX_UAV_SAMPLES,
    MAX_USER_SAMPLES,
    MIN_FLEET,
    Role,
    require_whole,
)
from .signing import Domain, Offer, sign
from .state import Account, Uav

BATCH_ACCOUNTS = 120
"""UAVs and users in one transaction: about 11 million gas at the most."""


@dataclass(frozen=True)
class User:
    account: LocalAccount
    samples: int
    payee: str | None = None
    """Where its money goes, if not to `account`."""

    def __post_init__(self) -> None:
        require_whole("A user's samples", self.samples, 1, MAX_USER_SAMPLES)
        if not int(self.paid_at, 16):
            raise InputError("Money sent to the zero address is lost. Give another payout address.")

    @property
    def paid_at(self) -> str:
        return self.account.address if self.payee is None else parse_address(self.payee)


@dataclass(frozen=True)
class Cluster:
    """A UAV and the users whose data it buys."""

    uav: LocalAccount
    user_share_ppm: int
    users: Sequence[User]

    def __post_init__(self) -> None:
        require_whole("user_share_ppm", self.user_share_ppm, 0, FULL_SHARE_PPM)
        require_whole("A UAV's samples", self.offer[-1], 1, MAX_UAV_SAMPLES)

    @property
    def offer(self) -> Offer:
        return self.uav.address, self.user_share_ppm, sum(user.samples for user in self.users)


Part = tuple[Cluster, Sequence[User]]
"""A cluster, and those of its users that one transaction enrols."""


def check_clusters(clusters: Sequence[Cluster], sponsor: str) -> None:
    """Raise `InputError` unless the contract will take the whole fleet. Call it before paying."""
    require_whole("The number of UAVs", len(clusters), MIN_FLEET, MAX_FLEET)
    parties = Counter([sponsor, *(cluster.uav.address for cluster in clusters)])
    parties.update(user.account.address for cluster in clusters for user in cluster.users)
    ((address, count),) = parties.most_common(1)
    if count > 1:
        raise InputError(f"{address} has {count} places in the task. Give each party its own key.")


def missing(
    clusters: Sequence[Cluster], fleet: Sequence[Uav], accounts: Sequence[Account]
) -> list[Part]:
    """What is left to enrol, given that the contract holds `fleet` and `accounts`."""
    held = {
        account.address: (account.uav, account.samples, account.payee)
        for account in accounts
        if account.role is Role.USER
    }
    planned = {
        user.account.address: (index, user.samples, user.paid_at)
        for index, cluster in enumerate(clusters)
        for user in cluster.users
    }
    offers = [(uav.address, uav.user_share_ppm, uav.samples) for uav in fleet]
    if offers != [each.offer for each in clusters[: len(fleet)]] or held.items() - planned.items():
        raise InputError(
            "The contract already holds UAVs or users that differ from these. Enrol the same "
            "fleet as before, or cancel the task and deploy a new one."
        )
    left = [[user for user in each.users if user.account.address not in held] for each in clusters]
    return [(cluster, users) for cluster, users in zip(clusters, left, strict=True) if users]


def batches(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Group `parts` in order, splitting one where it does not fit its transaction."""
    batch: list[Part] = []
    room = BATCH_ACCOUNTS
    for cluster, users in parts:
        done = 0
        while done < len(users):
            if room < 2:  # A part is a UAV and at least one user.
                yield batch
                batch, room = [], BATCH_ACCOUNTS
            taken = users[done : done + room - 1]
            batch.append((cluster, taken))
            room -= 1 + len(taken)
            done += len(taken)
    if batch:
        yield batch


def signed(domain: Domain, cluster: Cluster, users: Sequence[User]) -> tuple[Any, ...]:
    """The contract's `Cluster` struct, with the consent of the UAV and of each of `users`."""
    offer = cluster.offer
    sales = [(user.account.address, user.paid_at, user.samples) for user in users]
    consents = [
        (*sale, sign(user.account, domain.sale(offer, *sale)))
        for user, sale in zip(users, sales, strict=True)
    ]
    addresses, _, samples = zip(*sales, strict=True)
    return *offer, consents, sign(cluster.uav, domain.purchase(offer, addresses, samples))
