"""Local training: the one function that threads and Ray workers both run."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

# The functional optimisers: the classes import the compiler, which takes a second.
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from ... import InputError
from .images import Images
from .layout import Vector
from .network import Network
from .params import TrainingParams
from .workers import is_abandoned

Step = Callable[[Sequence[Tensor]], None]

PREPARED_VALUES = 100_000  # small batches are turned into tensors several at a time


def local_update(
    network: Network,
    params: TrainingParams,
    device_name: str,
    model: Vector,
    samples: Images,
    seed: int,
) -> Vector:
    """Train from `model` on the samples, and return the trained vector less `model`."""
    device = usable_device(device_name, params)
    rng = np.random.default_rng(seed)
    with network.replica(model, device) as replica:
        weights = [w for w in replica.module.train().parameters() if w.requires_grad]
        step = _optimizer(weights, params)
        for inputs, labels in _batches(network, samples, params, device, rng):
            if is_abandoned():
                break
            seed += 1
            if params.precision == "bf16":
                with torch.autocast(device.type, torch.bfloat16):
                    logits = replica.forward(inputs, seed).float()
            else:
                logits = replica.forward(inputs, seed)
            loss = cross_entropy(logits, labels)
            gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
            with torch.no_grad():
                step([_like(w, g) for w, g in zip(weights, gradients, strict=True)])
        trained = replica.read()
    with np.errstate(all="ignore"):  # training may diverge; such an update scores zero
        return np.subtract(trained, model, out=trained)


def usable_device(name: str, params: TrainingParams) -> torch.device:
    """The device, if this machine has it and it can do the precision asked for."""
    kind, _, index = name.partition(":")
    if name == "cpu":
        device, has_bf16 = torch.device(name), params.precision == "bf16" and _cpu_has_bf16()
    elif kind != "cuda" or not (index or "0").isdecimal():
        raise InputError(f"--device {name} is unknown: use cpu, cuda or cuda:N")
    elif int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"--device {name}: torch finds no such GPU here; use --device cpu")
    else:
        device, has_bf16 = torch.device(kind, int(index or 0)), torch.cuda.is_bf16_supported()
    if params.precision == "bf16" and not has_bf16:
        raise InputError(
            f"torch finds no bf16 arithmetic on this {kind}, and emulating it is far slower: "
            "set training.precision to fp32"
        )
    return device


def _cpu_has_bf16() -> bool:
    capabilities = getattr(torch.cpu, "get_capabilities", dict)()  # torch 2.9 cannot tell
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _batches(
    network: Network,
    samples: Images,
    params: TrainingParams,
    device: torch.device,
    rng: np.random.Generator,
) -> Iterator[tuple[Tensor, Tensor]]:
    """Shuffled batches that cover every sample once an epoch.

    BatchNorm cannot train on one sample, so a last one joins the batch before it, and a model
    with buffers sees a batch of one twice over.
    """
    count = len(samples)
    for _ in range(params.epochs if count else 0):
        cuts = range(params.batch, count - (params.batch > 1), params.batch)
        batches = np.split(rng.permutation(count), cuts)
        if network.layout.buffers:
            batches = [batch.repeat(2) if len(batch) == 1 else batch for batch in batches]
        together = max(1, PREPARED_VALUES // (params.batch * samples.pixels[0].size))
        for start in range(0, len(batches), together):
            group = batches[start : start + together]
            chosen, sizes = samples[np.concatenate(group)], [len(batch) for batch in group]
            inputs = network.inputs(chosen.pixels).to(device).split(sizes)
            labels = torch.from_numpy(chosen.labels).to(device).split(sizes)
            yield from zip(inputs, labels, strict=True)


def _like(weight: Tensor, gradient: Tensor) -> Tensor:
    """The fused optimisers walk memory in order, so a gradient needs its weight's strides."""
    if gradient.layout == torch.strided and gradient.stride() == weight.stride():
        return gradient
    return torch.empty_like(weight).copy_(gradient.to_dense())


def _optimizer(weights: list, params: TrainingParams) -> Step:
    shared = {
        "lr": params.learning_rate,
        "weight_decay": params.weight_decay,
        "maximize": False,
        "fused": True,
    }
    if params.optimizer == "sgd":
        velocities: list[Tensor | None] = [None] * len(weights)
        options = {"momentum": params.momentum, "dampening": 0.0, "nesterov": False} | shared
        return lambda gradients: sgd(weights, list(gradients), velocities, **options)
    means, squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
    counts = [torch.zeros((), dtype=torch.float32, device=w.device) for w in weights]
    options = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False} | shared
    return lambda gradients: adam(weights, list(gradients), means, squares, [], counts, **options)
