"""Whether the logs tell the whole story that the contract's storage tells.

This comes before the replay, which after a gap would accuse the contract of what the node did.
A missing claim or passed turn disturbs no other payment, so the replay finds those.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ..protocol import Phase
from .evidence import Event, Storage
from .report import Finding

REMEDY = "The node may be leaving logs out: audit through another node."


def gaps(storage: Storage, events: list[Event]) -> Iterator[Finding]:
    phase = storage.clock.phase
    counts = Counter(event.name for event in events)
    expected = {
        "Created": 1,
        "Started": int(phase not in (Phase.ENROLLING, Phase.CANCELLED)),
        "Closed": int(phase > Phase.RUNNING),
    }
    for name, count in expected.items():
        if counts[name] != count:
            yield Finding("logs", f"Expected {count} {name} log, found {counts[name]}. {REMEDY}")

    enrolled: set[str] = set()
    for event in events:
        if event.name == "Enrolled":
            uav, _, _, users, _ = event.fields[0]
            enrolled |= {uav.lower(), *(user[0].lower() for user in users)}
    for account in storage.accounts[1:]:
        if account.address.lower() not in enrolled:
            message = f"The contract holds an account that no Enrolled log names. {REMEDY}"
            yield Finding("logs", message, account=account.address)

    # Runs of missing rounds, so that the findings cannot outnumber the logs.
    settled = sorted({event.fields[0] for event in events if event.name == "Settled"})
    bounds = [0, *settled, storage.clock.rounds_settled + 1]
    for before, after in pairwise(bounds):
        if after - before > 1:
            rounds = f"rounds {before + 1} to {after - 1}" if after - before > 2 else "this round"
            yield Finding("logs", f"No Settled log for {rounds}. {REMEDY}", round=before + 1)
