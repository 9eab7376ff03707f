"""Small learners over the bundled digits."""

from functools import cache

import numpy as np
from torch import nn
from uavchain.fl.learn import data
from uavchain.fl.learn.job import Job
from uavchain.fl.learn.learner import Learner
from uavchain.fl.learn.params import DataParams, ModelParams, TrainingParams
from uavchain.fl.learn.workers import Compute


@cache
def digits():
    return data.load(DataParams())


def learner(model="cnn", *, seed=0, workers=2, ray=None, **training):
    """`model` is a built-in model's name, or a factory."""
    params, factory = (ModelParams(), model) if callable(model) else (ModelParams(name=model), None)
    training = TrainingParams(**{"epochs": 1} | training)
    return Learner(digits(), params, training, seed, factory, Compute(workers, ray=ray))


def jobs(*counts, seed=0):
    hands = np.split(np.arange(sum(counts)), np.cumsum(counts))[:-1]
    return [Job(hand, 1000 * seed + uav) for uav, hand in enumerate(hands)]


def noisy_model(shape, classes):
    """Has random layers and buffers."""
    return nn.Sequential(
        nn.Conv2d(shape[0], 4, 5, stride=2),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.LazyLinear(classes),
    )
