"""One run of a workload on Flower's simulation, with one Ray actor for each core."""

import os

import plain
import torch
import workloads
from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg
from flwr.simulation import run_simulation

workload, client_app, server_app = workloads.current(), ClientApp(), ServerApp()


@client_app.train()
def train(message: Message, context: Context) -> Message:
    network = plain.model()
    network.load_state_dict(message.content["arrays"].to_torch_state_dict())
    optimizer = plain.optimizer(network.parameters(), workload.learning_rate)
    inputs, labels = plain.shuffled(int(context.node_config["partition-id"]))
    for batch, truth in zip(
        inputs.split(workload.batch), labels.split(workload.batch), strict=True
    ):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(batch), truth).backward()
        optimizer.step()
    merit = MetricRecord({"accuracy": plain.accuracy(network, "validation")})
    reply = RecordDict({"arrays": ArrayRecord(network.state_dict()), "metrics": merit})
    return Message(reply, reply_to=message)


@server_app.main()
def serve(grid: Grid, _: Context) -> None:
    torch.manual_seed(0)
    network, clock = plain.model(), workloads.Clock()
    strategy = FedAvg(
        fraction_evaluate=0.0,
        min_train_nodes=workload.clients,
        min_available_nodes=workload.clients,
        weighted_by_key="accuracy",
    )
    start = ArrayRecord(network.state_dict())
    result = strategy.start(grid, start, workloads.ROUNDS, evaluate_fn=lambda *_: clock.tick())
    network.load_state_dict(result.arrays.to_torch_state_dict())
    clock.report(plain.accuracy(network, "test"))


if __name__ == "__main__":
    ray_settings = {
        "num_cpus": len(os.sched_getaffinity(0)),
        "include_dashboard": False,
        "_node_ip_address": "127.0.0.1",
    }
    backend = {"client_resources": {"num_cpus": 1, "num_gpus": 0}, "init_args": ray_settings}
    run_simulation(server_app, client_app, workload.clients, backend_config=backend)
