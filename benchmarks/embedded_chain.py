"""Time and disk of a real task on the embedded chain. Optional arguments: UAVS ROUNDS."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.fleet import make_clusters, started
from support.probe import new_chain
from uavchain.chain.replay import replay

USERS_PER_UAV = 10
CASES = ((6, 200), (50, 40))


def measure(uavs: int, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as folder, new_chain(Path(folder, "chain")) as sender:
        path = Path(folder, "chain")
        fleet = started(sender, make_clusters([USERS_PER_UAV] * uavs), rounds=rounds)
        deployed_bytes = path.stat().st_size
        times_ms = []
        for _ in range(rounds):
            result = fleet.propose()
            signatures = fleet.sign(fleet.client.domain.approval(result))
            start_s = time.perf_counter()
            fleet.client.settle(result, signatures)
            times_ms.append(1000 * (time.perf_counter() - start_s))
        round_bytes = (path.stat().st_size - deployed_bytes) / rounds

        start_s = time.perf_counter()
        findings = replay(path)
        replay_s = time.perf_counter() - start_s
    if findings:
        sys.exit("\n".join(findings))
    first_ms, last_ms = statistics.median(times_ms[:10]), statistics.median(times_ms[-10:])
    return (
        f"| {uavs} | {rounds} | {first_ms:.0f} ms | {last_ms:.0f} ms "
        f"| {deployed_bytes / 1e6:.2f} MB | {round_bytes / 1e3:.1f} kB | {replay_s:.1f} s |"
    )


if __name__ == "__main__":
    print("| UAVs | Rounds | Settle, first 10 | Last 10 | Deployed | A round | Re-execute all |")
    print("|---|---|---|---|---|---|---|")
    for case in [tuple(map(int, sys.argv[1:]))] if sys.argv[1:] else CASES:
        print(measure(*case), flush=True)
