"""Coherence: whether a change to the weights lines up with the data, as a gradient does.

A neuron's gradient is a sum of its inputs, so its weights move together where its inputs do. With
R the cosines between a layer's inputs over some images, and v_n the change to neuron n,

    coherence = sum over n of v_n' R v_n / sum over n of v_n' diag(R) v_n

over all dense and convolutional layers. Random signs give 1; training gives 10 to 100.
"""

from dataclasses import dataclass
from functools import partial
from typing import TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from .history import Rows, trace_spans, unit
from .images import Images
from .layout import Vector
from .network import Network

PROBE_IMAGES = 256
PROBE_VALUES = 400_000  # input values in all: large images give many patches each
PATCHES = 256
SIGN_DRAWS = 32


@dataclass(frozen=True, eq=False)
class Layer:
    """Where a layer's weights lie in a trace, and each of its inputs over the probe's patches."""

    span: slice
    inputs: Tensor  # inputs x patches; each row has length 1, or 0 if that input is never active


def layer_inputs(network: Network, model: Vector, images: Images, seed: int) -> list[Layer]:
    """Run the model on a few images, and record what its traced layers are fed."""
    spans = trace_spans(network.layout)
    rng = np.random.default_rng(seed)
    layers: dict[str, Layer] = {}

    def record(name: str, module: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        if arguments:
            span = spans[name]
            patches = _patches(module, arguments[0], rng)[:, : span.stop - span.start]
            layers[name] = Layer(span, torch.from_numpy(unit(patches.numpy().T)))

    count = min(PROBE_IMAGES, max(16, PROBE_VALUES // images.pixels[0].size))
    with network.replica(model) as replica, torch.no_grad():
        hooks = [
            module.register_forward_pre_hook(partial(record, f"{name}.weight"))
            for name, module in replica.module.eval().named_modules()
            if f"{name}.weight" in spans and _is_plain(module) and module.weight.requires_grad
        ]
        replica.forward(network.inputs(images.pixels[:count]), seed)
        for hook in hooks:
            hook.remove()
    return list(layers.values())


def coherence(trace: Rows, layers: list[Layer]) -> float:
    """The coherence of a change, given as its traced weights; 0 if it reaches no active input."""
    together = apart = 0.0
    for layer in layers:
        change, width = torch.from_numpy(trace[layer.span]), len(layer.inputs)
        neurons = nn.functional.pad(change, (0, -len(change) % width)).view(-1, width)
        together += float((neurons @ layer.inputs).square().sum())
        apart += float(neurons.square().sum(dim=0) @ layer.inputs.any(dim=1).float())
    return together / apart if apart else 0.0


def is_coherent(trace: Rows, layers: list[Layer], floor: float, sigmas: float) -> bool:
    """Whether the coherence reaches `floor`, and is `sigmas` above what random signs would give.

    Their standard deviation is small unless a few neurons see inputs that all move together, as
    the pixels of photographs do. It is never above the square root of 2.
    """
    found = coherence(trace, layers)
    if not floor <= found < 1 + sigmas * np.sqrt(2):
        return found >= floor
    draws = np.random.default_rng(0).integers(2, size=(SIGN_DRAWS, len(trace)), dtype=bool)
    by_chance = [coherence(np.where(flips, -trace, trace), layers) for flips in draws]
    return bool(found >= 1 + sigmas * np.std(by_chance))


def _is_plain(module: nn.Module) -> TypeGuard[nn.Linear | nn.Conv2d]:
    return isinstance(module, nn.Linear) or (isinstance(module, nn.Conv2d) and module.groups == 1)


def _patches(module: nn.Module, inputs: Tensor, rng: np.random.Generator) -> Tensor:
    """A sample of what one neuron sees, one row a patch."""
    if not isinstance(module, nn.Conv2d):
        rows = inputs.reshape(-1, inputs.shape[-1])
        return rows[rng.permutation(len(rows))[:PATCHES]]
    reaches = [g * (k - 1) + 1 for k, g in zip(module.kernel_size, module.dilation, strict=True)]
    margins = [0 if module.padding in ("valid", (0, 0)) else reach // 2 for reach in reaches]
    windows = nn.functional.pad(inputs, (margins[1], margins[1], margins[0], margins[0]))
    for axis, (reach, gap) in enumerate(zip(reaches, module.dilation, strict=True)):
        windows = windows.unfold(2 + axis, reach, 1)[..., ::gap]
    image, row, column = (rng.integers(windows.shape[axis], size=PATCHES) for axis in (0, 2, 3))
    return windows[image, :, row, column].flatten(1)
