"""How settling and auditing grow with the length of a task of 50 UAVs and 500 users.

Everyone claims at each length that is measured. With `anvil`, all goes through JSON-RPC over HTTP
on loopback: run `npm ci` in contracts/ first.
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.anvil import anvil
from support.fleet import Fleet, make_clusters, started, upload
from support.probe import new_chain
from uavchain.chain.audit.ledger import ledger
from uavchain.chain.audit.run import audit
from uavchain.chain.connection import external
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.sender import Sender

UAVS, USERS = 50, 500
LENGTHS = (10, 250, 500, 1_000)
WINDOW_ROUNDS = 9
"""A settlement's time is the median of this many rounds, ending with the one named."""


@contextmanager
def chain(kind: str) -> Iterator[Sender]:
    if kind == "anvil":
        # An audit needs no archive, and anvil would write a long one to the home folder.
        with anvil("--prune-history") as node, external(node.url) as w3:
            yield Sender(w3, node.sponsor, MemoryOutbox())
    else:
        with tempfile.TemporaryDirectory() as folder, new_chain(Path(folder) / "chain") as sender:
            yield sender


def settle(fleet: Fleet, rng: random.Random) -> tuple[float, int]:
    """The seconds that one settlement takes from sending to receipt, and its gas."""
    result = fleet.propose([upload(rng.randrange(5_000, 10_000)) for _ in range(UAVS)])
    signatures = fleet.sign(fleet.client.domain.approval(result))
    began = time.perf_counter()
    gas = fleet.client.settle(result, signatures).gas
    return time.perf_counter() - began, gas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chain", choices=["embedded", "anvil"])
    rng = random.Random(0)
    with chain(parser.parse_args().chain) as sender:
        # One round to spare, so that the last one measured does not also close the task.
        fleet = started(sender, make_clusters([USERS // UAVS] * UAVS), rounds=LENGTHS[-1] + 1)
        print("| Rounds | Settle, ms | Settle, gas | Audit, s | Ledger rows | Ledger, s |")
        print("|---:" * 6 + "|")
        costs: list[tuple[float, int]] = []
        for length in LENGTHS:
            costs += [settle(fleet, rng) for _ in range(length - len(costs))]
            fleet.client.claim_many()
            began = time.perf_counter()
            verdict = audit(sender.w3, fleet.client.address)
            audited = time.perf_counter()
            rows = sum(1 for _ in ledger(verdict))
            ledger_s = time.perf_counter() - audited
            assert verdict.ok and len(verdict.settlements) == length
            settle_ms = 1e3 * median(seconds for seconds, _ in costs[-WINDOW_ROUNDS:])
            print(
                f"| {length:,} | {settle_ms:.0f} | {costs[-1][1]:,} | {audited - began:.2f} "
                f"| {rows:,} | {ledger_s:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
