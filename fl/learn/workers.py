"""Running independent jobs on this machine's threads or on a Ray cluster. No torch here."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ... import InputError, UavchainError, WorkError

T = TypeVar("T")
R = TypeVar("R")

MAX_WORKERS = 1024
CONNECT_TIMEOUT_S = 5
_thread = threading.local()


@dataclass(frozen=True)
class Compute:
    """Where the work runs. On the CPU, none of these changes a result."""

    workers: int | None = None  # threads; None is one for each core
    device: str = "cpu"
    ray: str | None = None  # a Ray cluster's address

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"workers is {self.workers}: give a number from 1 to {MAX_WORKERS}")
        if self.ray not in (None, "auto"):
            _endpoint(self.ray)

    @property
    def threads(self) -> int:
        if self.workers is not None:
            return self.workers
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1


def map_on_threads(
    function: Callable[[T], R], jobs: Sequence[T], threads: int
) -> Generator[tuple[int, R], None, None]:
    """Each job's index and result. Closing it early, as Ctrl-C does, abandons the rest."""
    left = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_thread, "left", left))
    try:
        yield from enumerate(pool.map(function, jobs))
    finally:
        left.set()
        pool.shutdown(cancel_futures=True)


def is_abandoned() -> bool:
    """Whether nobody waits for this thread's job any more. A long job should ask often."""
    return hasattr(_thread, "left") and _thread.left.is_set()


def map_on_ray(
    function: Callable[[T], R], jobs: Sequence[T], address: str, gpus: int = 0
) -> Generator[tuple[int, R], None, None]:
    """Each job's index and result, as it finishes. Ray repeats a job whose worker dies.

    The function is sent once, with all that it holds. Every node needs uavchain installed.
    """
    ray = _connect(address)
    if gpus > ray.cluster_resources().get("GPU", 0):
        raise InputError(f"the Ray cluster at {address} has no GPU: use --device cpu")
    call = ray.remote(num_cpus=1, num_gpus=gpus)(_call)
    shared = ray.put(function)
    pending = {call.remote(shared, job): index for index, job in enumerate(jobs)}
    try:
        while pending:
            (done,), _ = ray.wait(list(pending))
            yield pending.pop(done), ray.get(done)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        if isinstance(cause, UavchainError):
            raise cause from None
        raise WorkError(
            f"a job failed on the Ray cluster at {address} ({str(cause).strip()}): check that "
            "its nodes are up and have this version of uavchain, or run without --ray"
        ) from error
    finally:
        for reference in pending:
            ray.cancel(reference)


def _call(function: Callable[[T], R], job: T) -> R:
    return function(job)


def _connect(address: str) -> Any:
    """Ray, connected for the rest of the process. A connection made by the caller is kept."""
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs Ray: install uavchain with its `ray` extra") from error
    if ray.is_initialized():
        return ray
    try:
        if address != "auto":  # fail at once, where Ray would retry for minutes
            socket.create_connection(_endpoint(address), CONNECT_TIMEOUT_S).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError) as error:
        raise WorkError(
            f"cannot join a Ray cluster at {address} ({error}): start one with "
            "`ray start --head`, or run without --ray"
        ) from error
    return ray


def _endpoint(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if host is None or port is None:
        raise InputError(f"--ray {address} is no address: give HOST:PORT, ray://HOST:PORT or auto")
    return host, port
