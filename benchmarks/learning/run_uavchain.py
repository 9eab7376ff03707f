"""One run of a workload on uavchain's learner: train, score every model, merge."""

import numpy as np
import workloads
from uavchain.fl.learn.images import Dataset, Images
from uavchain.fl.learn.job import Job
from uavchain.fl.learn.learner import Learner
from uavchain.fl.learn.merge import merge
from uavchain.fl.learn.params import ModelParams, TrainingParams
from uavchain.fl.learn.seeds import derive

workload, clock = workloads.current(), workloads.Clock()
train, validation, test = (Images(*workloads.images(p)) for p in ("train", "validation", "test"))
learner = Learner(
    Dataset(train, validation, test, tuple("0123456789"), workloads.MEAN, workloads.STD),
    ModelParams(name=workload.model, hidden=workload.hidden),
    TrainingParams(
        epochs=1,
        batch=workload.batch,
        optimizer=workload.optimizer,
        learning_rate=workload.learning_rate,
        precision=workloads.variant(),
    ),
    seed=0,
)
hands = np.arange(workload.clients * workload.samples).reshape(workload.clients, -1)
model = learner.initial()
clock.tick()
for number in range(workloads.ROUNDS):
    jobs = [Job(hand, derive(0, "train", number, uav)) for uav, hand in enumerate(hands)]
    updates = learner.train(model, jobs)
    merits = [score.accuracy_bp for score in learner.score_updates(model, updates, validation)]
    model = merge(model, updates, [merit / sum(merits) for merit in merits])
    clock.tick()
clock.report(learner.score(model, test).accuracy_bp / 10_000)
