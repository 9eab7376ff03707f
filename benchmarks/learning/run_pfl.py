"""One run of a workload on pfl; start it with torchrun, one rank for each core."""

import os
from typing import Any

import plain
import torch
import workloads
from pfl.aggregate.simulate import SimulatedBackend
from pfl.algorithm import FederatedAveraging, NNAlgorithmParams
from pfl.callback.base import TrainingProcessCallback
from pfl.data import FederatedDataset
from pfl.data.dataset import Dataset
from pfl.data.sampling import get_user_sampler
from pfl.hyperparam import NNTrainHyperParams
from pfl.metrics import Metrics
from pfl.model.pytorch import PyTorchModel

workload, clock = workloads.current(), workloads.Clock()


class ScoredAveraging(FederatedAveraging):
    """Weighs each update by its model's accuracy, and spares pfl its own evaluations."""

    def train_one_user(self, state: Any, model: Any, dataset: Any, context: Any) -> Any:
        update, metrics = super().train_one_user(state, model, dataset, context)
        update.reweight(plain.accuracy(model.pytorch_model, "validation"))
        return update, metrics


class Ticking(TrainingProcessCallback):
    def after_central_iteration(self, *_: Any, **__: Any) -> tuple[bool, Metrics]:
        clock.tick()
        return False, Metrics()


torch.manual_seed(0)
network = plain.model()
network.loss = lambda inputs, labels: torch.nn.functional.cross_entropy(network(inputs), labels)
network.metrics = lambda *_: {}
clients = FederatedDataset(
    lambda client: Dataset(plain.shuffled(client)),
    get_user_sampler("minimize_reuse", list(range(workload.clients))),
)
model = PyTorchModel(network, plain.optimizer, torch.optim.SGD(network.parameters(), lr=1.0))
model.evaluate = lambda *_: Metrics()
clock.tick()
ScoredAveraging().run(
    NNAlgorithmParams(
        central_num_iterations=workloads.ROUNDS,
        evaluation_frequency=workloads.ROUNDS,
        train_cohort_size=workload.clients,
        val_cohort_size=0,
    ),
    SimulatedBackend(training_data=clients, val_data=None),
    model,
    NNTrainHyperParams(
        local_num_epochs=1,
        local_learning_rate=workload.learning_rate,
        local_batch_size=workload.batch,
    ),
    callbacks=[Ticking()],
    send_metrics_to_platform=False,
)
if os.environ["RANK"] == "0":
    clock.report(plain.accuracy(network, "test"))
torch.distributed.barrier()
os._exit(0)  # gloo's threads can abort the interpreter as it shuts down
