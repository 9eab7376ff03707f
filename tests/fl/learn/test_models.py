import pytest
import torch
from torch import nn
from uavchain.fl.learn import models
from uavchain.fl.learn.images import DataInfo
from uavchain.fl.learn.params import ModelParams


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("side", range(22, 31))
def test_the_cnn_gives_the_outputs_and_gradients_of_plain_layers(depth, side):
    torch.manual_seed(side)
    shape = (2, side, side + 3)
    ours = models.builtin(ModelParams(channels=(3,) * depth), DataInfo(shape, 4, 0)).double()
    images = torch.randn(5, *shape, dtype=torch.double)

    def plain(values):
        for layer in ours:
            if isinstance(layer, nn.Conv2d):
                values = nn.functional.conv2d(values, layer.weight, layer.bias)
                values = nn.functional.max_pool2d(values.relu(), 2)
            elif not isinstance(layer, models.Pool):
                values = layer(values)
        return values

    found, expected = (
        (outputs, *torch.autograd.grad(outputs.square().sum(), [*ours.parameters()]))
        for outputs in (ours(images), plain(images))
    )
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(ours.eval()(images), expected[0])
