"""Run uavchain, pfl and Flower's simulation in turn on one workload. Linux only.

    python -m venv PEERS && PEERS/bin/pip install torch 'flwr[simulation]==1.42.0' pfl==0.6.0
    python benchmarks/learning/peers.py W1 --peers PEERS [--data MNIST_DIR]

Each run is a fresh process in a network namespace that has loopback alone. A system's first run
gives its peak memory (PSS, over all its processes) and warms the disk cache; the rest are timed,
with the systems taking turns so that a drift in the machine's speed reaches all alike.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from uavchain.fl.learn import data
from uavchain.fl.learn.params import DataParams
from workloads import ROUNDS, SCORED_IMAGES, WORKLOADS

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))
from support.loopback import loopback_only  # noqa: E402

SYSTEMS = ("uavchain:fp32", "uavchain:bf16", "pfl:plain", "pfl:tuned", "flower:plain")


def command(system: str, peers: Path) -> list[object]:
    python, script = peers / "bin" / "python", HERE / f"run_{system}.py"
    if system == "pfl":
        ranks = f"--nproc-per-node={len(os.sched_getaffinity(0))}"
        return [python, "-m", "torch.distributed.run", ranks, "--master-addr=127.0.0.1", script]
    return [sys.executable if system == "uavchain" else python, script]


def memory_mb(pid: int) -> float:
    """The PSS of every process that shares this one's network namespace."""
    total_kb = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            namespace = (process / "ns/net").readlink()
            own = Path("/proc/self/ns/net").readlink()
            if namespace == Path(f"/proc/{pid}/ns/net").readlink() != own:
                total_kb += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total_kb / 1024


def run(name: str, workload: str, peers: Path, folder: Path, watch: bool) -> dict[str, float]:
    system, variant = name.split(":")
    arguments = loopback_only(command(system, peers), folder)
    arguments["env"] |= {
        "BENCH_WORKLOAD": workload,
        "BENCH_VARIANT": variant,
        "BENCH_DIR": str(folder),
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONPATH": str(HERE),
    }
    peak_mb, start = 0.0, time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(**arguments, stdout=log, stderr=log)
        while watch and process.poll() is None:
            peak_mb = max(peak_mb, memory_mb(process.pid))
            time.sleep(0.1)
        if process.wait():
            sys.exit((folder / "log").read_text())
    run_s = time.perf_counter() - start
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").unlink()
    return result | {"run_s": run_s, "peak_mb": peak_mb}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--peers", type=Path, required=True, help="the peers' environment")
    parser.add_argument("--data", type=Path, help="MNIST's folder; unset, it is downloaded")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    workload, mnist = (
        WORKLOADS[options.workload],
        data.load(DataParams(name="mnist", dir=options.data)),
    )
    parts = {
        "train": mnist.train[: workload.clients * workload.samples],
        "validation": mnist.validation[:SCORED_IMAGES],
        "test": mnist.test[:2000],
    }
    arrays = {f"{p}_{k}": getattr(v, k) for p, v in parts.items() for k in ("pixels", "labels")}
    print(f"| {options.workload} | Round s | Whole run of {ROUNDS} s | Peak MB | Accuracy |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(Path(scratch, "images.npz"), **arrays)
        runs: dict[str, list[dict[str, float]]] = {name: [] for name in options.systems}
        for repeat in range(1 + options.repeats):
            for name, results in runs.items():
                results.append(
                    run(name, options.workload, options.peers, Path(scratch), not repeat)
                )
    for name, (first, *timed) in runs.items():
        mid = {key: statistics.median(result[key] for result in timed) for key in first}
        cells = f"{mid['round_s']:.3f} | {mid['run_s']:.1f} | {first['peak_mb']:,.0f}"
        print(f"| {name} | {cells} | {mid['accuracy']:.1%} |")


if __name__ == "__main__":
    main()
