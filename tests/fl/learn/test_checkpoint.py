import hashlib

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
import torchvision
from support.learning import digits, jobs, learner, noisy_model
from torch import nn
from uavchain import InputError
from uavchain.fl.learn import checkpoint
from uavchain.fl.learn.layout import Layout

LAYOUT = Layout((("z", (2, 3)), ("a", (1,))), (("count", ()),))
MODEL = np.arange(8, dtype=np.float32)


def test_a_checkpoint_gives_back_its_vector_and_layout():
    model, layout = checkpoint.from_bytes(checkpoint.to_bytes(MODEL, LAYOUT))
    assert (model.tolist(), layout) == (MODEL.tolist(), LAYOUT)


def test_the_hash_of_a_model_never_changes():
    assert hashlib.sha256(checkpoint.to_bytes(MODEL, LAYOUT)).hexdigest()[:16] == "61f1fc3ad9d8f619"


@pytest.mark.parametrize(
    "content",
    [b"", checkpoint.to_bytes(MODEL, LAYOUT)[:-1], safetensors.numpy.save({"a": MODEL})],
)
def test_other_bytes_are_refused(content):
    with pytest.raises(InputError, match="not a uavchain checkpoint"):
        checkpoint.from_bytes(content)


def plain_cnn():
    convolutions = [nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2)]
    convolutions += [nn.Conv2d(16, 32, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    return nn.Sequential(*convolutions, nn.Linear(800, 64), nn.ReLU(), nn.Linear(64, 10))


def plain_mlp():
    hidden = [nn.Linear(784, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()]
    return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(64, 10))


def plain_resnet():
    model = torchvision.models.resnet18(num_classes=10)
    model.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
    return model


@pytest.mark.parametrize(
    ("model", "plain"),
    [
        ("cnn", plain_cnn),
        ("mlp", plain_mlp),
        ("resnet18", plain_resnet),
        (noisy_model, lambda: noisy_model((1, 28, 28), 10)),
    ],
)
def test_plain_pytorch_loads_a_checkpoint_and_finds_the_same_score(model, plain):
    fleet, images = learner(model), digits().test[:200]
    trained = fleet.initial() + fleet.train(fleet.initial(), jobs(64))[0]
    module = plain().eval()
    module.load_state_dict(safetensors.torch.load(checkpoint.to_bytes(trained, fleet.layout)))
    with torch.no_grad():
        logits = module((torch.tensor(images.pixels) / 255 - 0.1307) / 0.3081)
    labels, score = torch.tensor(images.labels), fleet.score(trained, images)
    assert score.loss == pytest.approx(nn.functional.cross_entropy(logits, labels).item(), rel=1e-4)
    assert abs(score.accuracy_bp - 50 * (logits.argmax(1) == labels).sum()) <= score.slack_bp
