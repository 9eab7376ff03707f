"""What the peers are given: the same layers in plain PyTorch, and the data as tensors in memory.

The `tuned` variant adds two things that neither peer's documentation mentions, channels-last
tensors and the fused optimisers.
"""

import itertools
from collections.abc import Iterable
from functools import cache

import torch
import workloads
from torch import Tensor, nn

SCORING_BATCH = {"cnn": 128, "mlp": 1000}


def _is_tuned() -> bool:
    return workloads.variant() == "tuned"


def model() -> nn.Sequential:
    workload, layers, inputs = workloads.current(), [], 784
    if workload.model == "cnn":
        for channels in ((1, 16), (16, 32)):
            layers += [nn.Conv2d(*channels, 3), nn.MaxPool2d(2), nn.ReLU()]
        inputs = 800
    layers.append(nn.Flatten())
    for widths in itertools.pairwise((inputs, *workload.hidden, 10)):
        layers += [dense := nn.Linear(*widths), nn.ReLU()]
        nn.init.xavier_uniform_(dense.weight)
        nn.init.zeros_(dense.bias)
    network = nn.Sequential(*layers[:-1])
    return network.to(memory_format=torch.channels_last) if _is_tuned() else network


def optimizer(parameters: Iterable[Tensor], lr: float) -> torch.optim.Optimizer:
    kind = torch.optim.Adam if workloads.current().optimizer == "adam" else torch.optim.SGD
    return kind(parameters, lr=lr, fused=_is_tuned() or None)


@cache
def tensors(part: str) -> tuple[Tensor, Tensor]:
    pixels, labels = map(torch.from_numpy, workloads.images(part))
    return (pixels / 255).sub_(workloads.MEAN).div_(workloads.STD), labels


def shuffled(client: int) -> tuple[Tensor, Tensor]:
    samples = workloads.current().samples
    order = client * samples + torch.randperm(samples)
    inputs, labels = tensors("train")
    return inputs[order], labels[order]


def accuracy(network: nn.Module, part: str) -> float:
    inputs, labels = tensors(part)
    with torch.inference_mode():
        batches = inputs.split(SCORING_BATCH[workloads.current().model])
        logits = torch.cat([network(batch) for batch in batches])
    return (logits.argmax(dim=1) == labels).float().mean().item()
