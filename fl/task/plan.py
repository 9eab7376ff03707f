"""A task's plan: all that is fixed before any money moves. The contract holds its hash."""

from dataclasses import dataclass

from .market_result import MarketResult
from .params import Behaviour
from .scenario import Scenario

SPONSOR_ID = "sponsor"


@dataclass(frozen=True)
class Sale:
    """What one user sells to its UAV."""

    user: str
    payee: str | None
    """Where the user asked to be paid, if not at its own account."""
    indices: tuple[int, ...]
    """The very samples, as places in the training set."""


@dataclass(frozen=True)
class PlannedUav:
    """A UAV that has data to train on."""

    number: int
    """Its index in the market's result, and the N of `uavs.N`."""
    user_share_ppm: int
    sales: tuple[Sale, ...]

    @property
    def id(self) -> str:
        return f"uav-{self.number}"

    @property
    def samples(self) -> int:
        return sum(len(sale.indices) for sale in self.sales)


@dataclass(frozen=True)
class Fingerprints:
    """SHA-256 digests, by which a change to the task's inputs is noticed."""

    train: str
    validation: str
    test: str
    factory: str | None


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    market: MarketResult | None
    """None for a swarm on its own, which can be simulated but not deployed."""
    uavs: tuple[PlannedUav, ...]
    """The fleet, in the contract's order."""
    budget_wei: int
    fingerprints: Fingerprints

    @property
    def pot_wei(self) -> int:
        """What one round pays."""
        return self.budget_wei // self.scenario.task.rounds

    @property
    def samples(self) -> list[int]:
        return [uav.samples for uav in self.uavs]

    def behaviours(self, round_number: int) -> list[Behaviour]:
        """What each UAV of the fleet does in a round."""
        return [self.scenario.behaviour(uav.number, round_number) for uav in self.uavs]
