"""Gas for each step of a task, by the size of the fleet and the number of users.

It runs on anvil, which enforces Ethereum's cap of 16,777,216 gas a transaction and uses the same
gas as the embedded chain. Run `npm ci` in contracts/ first.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.anvil import anvil
from support.fleet import BUDGET_WEI, Fleet, make_clusters, make_terms
from uavchain.chain.client import deploy
from uavchain.chain.connection import external
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.sender import Sender

SIZES = [(6, 30), (6, 600), (50, 50), (50, 500), (200, 1_000), (500, 2_000)]
COLUMNS = "UAVs|Users|Creation|Enrolment, an account|Round|Closing round|Claim, an account|Largest"


def measure(sender: Sender, uavs: int, users: int) -> list[int]:
    client, creation = deploy(sender, make_terms(rounds=3), BUDGET_WEI)
    fleet = Fleet(client, make_clusters([users // uavs] * uavs))
    enrolment = [*client.enrol(fleet.clusters), client.start()]
    rounds = [fleet.settle() for _ in range(3)]
    claims = client.claim_many()
    return [
        uavs,
        users,
        creation.gas,
        sum(each.gas for each in enrolment) // (uavs + users),
        rounds[1].gas,
        rounds[2].gas,
        sum(each.gas for each in claims.transactions) // len(claims.payments),
        max(each.gas for each in [creation, *enrolment, *rounds, *claims.transactions]),
    ]


def main() -> None:
    print("|", COLUMNS.replace("|", " | "), "|")
    print("|---:" * len(COLUMNS.split("|")) + "|")
    with anvil() as node, external(node.url) as w3:
        sender = Sender(w3, node.sponsor, MemoryOutbox())
        for size in SIZES:
            print("|", " | ".join(f"{each:,}" for each in measure(sender, *size)), "|", flush=True)


if __name__ == "__main__":
    main()
