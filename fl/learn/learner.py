"""Training and scoring for a whole fleet. Vectors go in and out; torch stays inside."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from ... import InputError, Progress, UavchainError, WorkError
from . import network, score
from .images import Dataset, Images
from .job import Job
from .layout import Vector, is_sound
from .models import Factory
from .params import ModelParams, TrainingParams
from .score import Score
from .seeds import derive
from .train import local_update, usable_device
from .workers import Compute, map_on_ray, map_on_threads

T = TypeVar("T")
R = TypeVar("R")

SCORING_CHUNK = 1000  # images in one scoring job; fixed, so that workers change no bit


class Learner:
    """One task's model and data. The same seed gives the same bits for any number of workers."""

    def __init__(
        self,
        data: Dataset,
        model: ModelParams,
        training: TrainingParams,
        seed: int,
        factory: Factory | None = None,
        compute: Compute | None = None,
    ) -> None:
        """`factory` is the function that `model.factory` names."""
        if model.factory is not None and factory is None:
            raise InputError(f"model.factory is {model.factory}, but its function was not given")
        self.data, self.training, self.compute = data, training, compute or Compute()
        start = derive(seed, "initial weights")
        build = partial(network.build, model, factory, data.info, data.mean, data.std)
        (self.network,) = self.map(build, [start])
        self.layout = self.network.layout

    def check_device(self) -> None:
        """Refuse now a device or precision that local training would refuse."""
        if self.compute.ray is None:
            usable_device(self.compute.device, self.training)

    def initial(self) -> Vector:
        """The model before any training."""
        return network.Replica(self.network, network.CPU).read()

    def train(
        self, model: Vector, jobs: Sequence[Job], progress: Progress | None = None
    ) -> list[Vector]:
        """Each job's update: its trained vector less `model`."""
        order = sorted(range(len(jobs)), key=lambda index: -len(jobs[index].indices))
        work = [(self._samples(jobs[index]), jobs[index].seed) for index in order]
        run = partial(_train, self.network, self.training, self.compute.device, model.copy())
        on_gpu = self.compute.device != "cpu"
        if self.compute.ray is None:
            threads = 1 if on_gpu else self.compute.threads
            finished = map_on_threads(partial(_on_one_core, run), work, threads)
        else:
            finished = map_on_ray(partial(_on_one_core, run), work, self.compute.ray, int(on_gpu))
        updates = {}
        with _settings_kept(), contextlib.closing(finished):
            for place, update in finished:
                updates[order[place]] = update
                if progress is not None:
                    progress("Training", len(updates), len(jobs))
        return [updates[index] for index in range(len(jobs))]

    def score(self, model: Vector, images: Images) -> Score:
        """The model's accuracy and loss."""
        return self.score_updates(model, [np.zeros_like(model)], images)[0]

    def score_updates(
        self, model: Vector, updates: Sequence[Vector], images: Images
    ) -> list[Score]:
        """The score of model + update, for each. One that is misshapen or not finite gets zero."""
        totals = np.zeros((len(updates), 3))
        # Enough chunks at a time to keep every thread busy, and no more: each is held as floats.
        span = SCORING_CHUNK * self.compute.threads
        for start in range(0, len(images), span):
            starts = range(start, min(start + span, len(images)), SCORING_CHUNK)
            chunks = [images[first : first + SCORING_CHUNK] for first in starts]
            fed = [(self.network.inputs(chunk.pixels), chunk.labels) for chunk in chunks]
            jobs = [(update, *chunk) for chunk in fed for update in updates]
            tallies = self.map(lambda job: self._tally(model, *job), jobs)
            for part in np.reshape(tallies, (len(chunks), len(updates), 3)):
                totals += part
        return [score.summarise(total, len(images)) for total in totals]

    def map(self, function: Callable[[T], R], jobs: Sequence[T]) -> list[R]:
        """Run torch work on the local threads, each job on one core."""
        with _settings_kept():
            run = partial(_on_one_core, function)
            return [result for _, result in map_on_threads(run, jobs, self.compute.threads)]

    def _tally(
        self, model: Vector, update: Vector, inputs: torch.Tensor, labels: np.ndarray
    ) -> np.ndarray:
        with np.errstate(all="ignore"):
            if update.shape != model.shape or not is_sound(own := model + update, self.layout.size):
                return np.full(3, np.nan)
        return score.tally(score.logits(self.network, own, inputs), labels)

    def _samples(self, job: Job) -> Images:
        samples = self.data.train[job.indices]
        if job.flip_labels:
            return Images(samples.pixels, self.network.classes - 1 - samples.labels)
        return samples


def _train(
    net: network.Network,
    params: TrainingParams,
    device: str,
    model: Vector,
    work: tuple[Images, int],
) -> Vector:
    return local_update(net, params, device, model, *work)


def _on_one_core(function: Callable[[T], R], job: T) -> R:
    """Run a job in a worker. A sum split over several threads would round differently."""
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)
    try:
        return function(job)
    except UavchainError:
        raise
    except Exception as error:
        raise WorkError(
            f"the model failed ({type(error).__name__}: {error}): check model.factory, or lower "
            "training.batch or --workers if memory ran out"
        ) from error


@contextlib.contextmanager
def _settings_kept() -> Iterator[None]:
    """Work in float32, and leave torch's process-wide settings as they were."""
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
