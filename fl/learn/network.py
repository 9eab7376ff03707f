"""A torch module that takes and gives flat vectors, and that threads can share safely."""

import contextlib
import copy
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ... import InputError
from . import models
from .images import DataInfo
from .layout import Layout, Vector, builtin_size
from .params import ModelParams

CPU = torch.device("cpu")
PROBE_IMAGES = 2
_GENERATOR_LOCK = threading.RLock()


@contextlib.contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Borrow torch's global generator, which all threads share, and put it back as it was."""
    on_gpu = device.type == "cuda"
    generator = torch.cuda.default_generators[device.index] if on_gpu else torch.default_generator
    with _GENERATOR_LOCK:
        state = generator.get_state()
        generator.manual_seed(seed)
        try:
            yield
        finally:
            generator.set_state(state)


class Replica:
    """One thread's copy of the module."""

    def __init__(self, network: "Network", device: torch.device) -> None:
        self.network, self.device = network, device
        self.module = copy.deepcopy(network.template).to(device)
        state = self.module.state_dict()
        layout = network.layout
        self._tensors = [state[name] for name, _ in layout.weights + layout.buffers]

    def load(self, model: Vector) -> None:
        sources = self.network.layout.split(model).values()
        for tensor, source in zip(self._tensors, sources, strict=True):
            # Merging leaves an integer buffer, such as a batch count, with a fraction.
            whole = source if tensor.is_floating_point() else np.rint(source)
            tensor.copy_(torch.as_tensor(whole))

    def read(self) -> Vector:
        model = np.empty(self.network.layout.size.total, np.float32)
        targets = self.network.layout.split(model).values()
        for tensor, target in zip(self._tensors, targets, strict=True):
            torch.from_numpy(target).copy_(tensor)
        return model

    def forward(self, inputs: Tensor, seed: int) -> Tensor:
        """The logits. Random layers, such as dropout, draw from the seed alone."""
        if not self.network.builtin:
            inputs = inputs.clone()  # other jobs share them, and it may work in place
        if not self.network.draws_randomly:
            return self.module(inputs)
        with seeded(seed, self.device):
            return self.module(inputs)


@dataclass(frozen=True, eq=False)
class Network:
    """A model at its initial weights, and how to feed it."""

    template: nn.Module
    layout: Layout
    classes: int
    mean: float
    std: float
    builtin: bool
    draws_randomly: bool
    memory_format: torch.memory_format
    _idle: dict[torch.device, list[Replica]] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Network, tuple(value for name, value in vars(self).items() if name != "_idle")

    @contextlib.contextmanager
    def replica(self, model: Vector, device: torch.device = CPU) -> Iterator[Replica]:
        """A copy that holds `model`, for this thread alone."""
        idle = self._idle.setdefault(device, [])
        try:
            replica = idle.pop()
        except IndexError:
            replica = Replica(self, device)
        replica.load(model)
        yield replica
        if self.builtin:  # another model may keep state that its vector does not hold
            idle.append(replica)

    def inputs(self, pixels: NDArray[np.uint8]) -> Tensor:
        """(pixel / 255 - mean) / std."""
        scaled = pixels * np.float32(1 / (255 * self.std))
        scaled -= np.float32(self.mean / self.std)
        return torch.from_numpy(scaled).contiguous(memory_format=self.memory_format)


def build(
    params: ModelParams,
    factory: models.Factory | None,
    info: DataInfo,
    mean: float,
    std: float,
    seed: int,
) -> Network:
    """The built-in model or the factory's, with its initial weights drawn from the seed."""
    with seeded(seed):
        if factory is None:
            builtin_size(params, info)  # refuses a model that is too large, before it is built
            module, random, memory_format = models.builtin(params, info), False, torch.channels_last
        else:
            module = _from_factory(factory, info)
            random, memory_format = _probe(module, info)
    module = module.to(memory_format=memory_format)  # pyright: ignore[reportCallIssue]
    layout = _layout(module)
    return Network(module, layout, info.classes, mean, std, factory is None, random, memory_format)


def _layout(module: nn.Module) -> Layout:
    state = module.state_dict(keep_vars=True)
    weights, buffers = [], []
    for name, tensor in state.items():
        if not isinstance(tensor, Tensor) or tensor.is_complex():
            raise InputError(f"model.factory's {name} is not a real tensor, so it cannot be merged")
        (weights if isinstance(tensor, nn.Parameter) else buffers).append((name, (*tensor.shape,)))
    if not any(weight.requires_grad for weight in module.parameters()):
        raise InputError("model.factory's module has no weights to train: give it some")
    return Layout(tuple(weights), tuple(buffers))


def _from_factory(factory: models.Factory, info: DataInfo) -> nn.Module:
    try:
        module = factory(info.shape, info.classes)
        if not isinstance(module, nn.Module):
            raise TypeError(f"it returned {type(module).__name__}")
        with torch.no_grad():  # lazy layers take their shapes here
            logits = module.cpu().float().eval()(torch.zeros(PROBE_IMAGES, *info.shape))
    except Exception as error:
        raise InputError(
            f"model.factory failed ({type(error).__name__}: {error}): called with {info.shape} "
            f"and {info.classes}, it must return a torch module for images of that shape"
        ) from error
    found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
    if found != (PROBE_IMAGES, info.classes):
        raise InputError(
            f"model.factory's module gives {found} for {PROBE_IMAGES} images: it must give one "
            f"logit for each of the {info.classes} classes"
        )
    return module


def _probe(module: nn.Module, info: DataInfo) -> tuple[bool, torch.memory_format]:
    """Whether the module draws random numbers, and the fastest memory format that it can take."""
    failure = None
    for memory_format in (torch.channels_last, torch.contiguous_format):
        inputs = torch.zeros(PROBE_IMAGES, *info.shape).contiguous(memory_format=memory_format)
        state = torch.get_rng_state()
        try:
            trial = copy.deepcopy(module).to(memory_format=memory_format)  # pyright: ignore[reportCallIssue]
            for training in (True, False):
                trial.train(training)(inputs)
        except Exception as error:  # `view` on a convolution's output needs the usual format
            failure = error
            continue
        return not torch.equal(state, torch.get_rng_state()), memory_format
    raise InputError(f"model.factory's module cannot be copied and trained ({failure}): fix it")
