"""An upper estimate of the gas that a whole task takes, for showing its cost before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from .client import CLAIM_BATCH
from .enrolment import BATCH_ACCOUNTS
from .protocol import Terms

# Each is the contract's dearest case, measured and rounded up. A test holds them to that.
CREATION_GAS = 3_500_000
TRANSACTION_GAS = 65_000
ENROL_UAV_GAS = 125_000
ENROL_USER_GAS = 85_000
SETTLE_UAV_GAS = 9_500
SIGNATURE_GAS = 14_000
CLAIM_GAS = 55_000


@dataclass(frozen=True)
class GasEstimate:
    deploy: int
    """Creation, enrolment and the start."""
    round: int
    rounds: int
    claims: int
    """Paying everyone once."""

    @property
    def total(self) -> int:
        return self.deploy + self.rounds * self.round + self.claims


def estimate_gas(terms: Terms, users_per_uav: Sequence[int]) -> GasEstimate:
    """Assumes that the whole committee signs, no turn is passed, and no payee runs code."""
    uavs, users = len(users_per_uav), sum(users_per_uav)
    # A transaction may leave one place unused, and repeat the UAV whose users it carries on with.
    batches = ceil((uavs + users) / (BATCH_ACCOUNTS - 2))
    enrolment = (uavs + batches) * ENROL_UAV_GAS + users * ENROL_USER_GAS
    signatures = min(terms.committee_size, uavs)
    accounts = 1 + uavs + users
    return GasEstimate(
        deploy=CREATION_GAS + enrolment + (batches + 1) * TRANSACTION_GAS,
        round=TRANSACTION_GAS + uavs * SETTLE_UAV_GAS + signatures * SIGNATURE_GAS,
        rounds=terms.rounds,
        claims=accounts * CLAIM_GAS + ceil(accounts / CLAIM_BATCH) * TRANSACTION_GAS,
    )
