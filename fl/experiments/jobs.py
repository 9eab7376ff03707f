"""Running trials: in this process, in one worker process a core, or on a Ray cluster."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from dataclasses import dataclass
from functools import partial

from ... import InputError, WorkError
from ..learn.workers import Compute, map_on_ray
from ..task.scenario import Scenario
from .measures import Measure, Outcome, take
from .store import inputs_digest

_IDLE_EXIT_S = 5  # so that workers do not outlive a parent that was killed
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
        processes,
        timeout=_IDLE_EXIT_S,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env=_ONE_THREAD,
    )
    try:
        pending: dict[Future[Outcome], int] = {
            pool.submit(run, job): index for index, job in enumerate(jobs)
        }
        for future in as_completed(pending):
            yield pending[future], future.result()
    except BrokenExecutor as error:
        raise WorkError(
            "A worker process died, perhaps for lack of memory. Run the comparison again with "
            "fewer --workers; the finished trials are kept."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
