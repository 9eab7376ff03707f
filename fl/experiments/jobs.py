"""Running trials: in this process, in one worker process a core, or on a Ray cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ... import InputError, WorkError
from ..learn.workers import Compute, map_on_ray
from ..task.scenario import Scenario
from .measures import Measure, Outcome, take
from .store import inputs_digest

_WATCH_S = 0.5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Job:
    label: str
    measure: Measure
    scenario: Scenario
    inputs: str
    """The digest of the code and files with which it was planned."""


def run_job(job: Job, threads: int = 1) -> Outcome:
    try:
        outcome = take(job.measure, job.scenario, threads)
    except (InputError, WorkError) as error:
        kind = InputError if isinstance(error, InputError) else WorkError
        raise kind(f"In the trial {job.label}: {error}") from error
    if inputs_digest(job.scenario) != job.inputs:
        raise WorkError(
            "uavchain or a file that the scenario names changed during the comparison, or differs "
            "on a worker. Make them the same everywhere, and run it again."
        )
    return outcome


def run_jobs(jobs: Sequence[Job], compute: Compute) -> Iterator[tuple[int, Outcome]]:
    """Each job's index and outcome, as it finishes."""
    if not jobs:
        return iter(())
    if compute.ray is not None:
        return map_on_ray(run_job, jobs, compute.ray)
    processes = min(compute.threads, len(jobs))
    run = partial(run_job, threads=compute.threads // processes)
    return enumerate(map(run, jobs)) if processes == 1 else _in_processes(run, jobs, processes)


def _in_processes(
    run: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int
) -> Iterator[tuple[int, Outcome]]:
    # Unlike multiprocessing's, loky's workers never run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        processes, initializer=_serve_parent, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    waiting = enumerate(jobs)
    running: dict[Future[Outcome], int] = {}
    try:
        while True:
            # The pool cannot be stopped cleanly while jobs wait beyond its own short queue.
            for index, job in islice(waiting, 2 * processes - len(running)):
                running[pool.submit(run, job)] = index
            if not running:
                return
            finished = next(as_completed(running))
            yield running.pop(finished), finished.result()
    except BrokenExecutor as error:
        raise WorkError(
            "A worker process died, perhaps for lack of memory. Run the comparison again with "
            "fewer --workers; the finished trials are kept."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _serve_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()
