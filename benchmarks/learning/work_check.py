"""Honest UAVs and one forger of each kind in one swarm, over data sets, models and optimisers.

python benchmarks/learning/work_check.py --eurosat DIR [--mnist DIR] [--fashion DIR]

Pay is accuracy x volume and volumes are equal, so a forger's pay relative to honest work is its
mean accuracy over theirs. Each setting runs on even and skewed data, whole and compressed.
"""

import argparse
import itertools
from statistics import mean

import uavchain

FORGERS = ("echo", "noise", "scale", "last-step", "old-step", "replay", "mixture", "copy")

arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
arguments.add_argument("--mnist", help="MNIST's folder; unset, it is downloaded")
arguments.add_argument("--fashion", help="Fashion-MNIST's folder; unset, it is downloaded")
arguments.add_argument("--eurosat", required=True, help="EuroSAT's folder of RGB images")
arguments.add_argument("--seed", type=int, default=3)
arguments.add_argument("--only", default="", help="run the settings whose name has this text")
options = arguments.parse_args()

MNIST = {"data.name": "mnist", "data.dir": options.mnist}
FASHION = {"data.name": "fashion-mnist", "data.dir": options.fashion}
EUROSAT = {"data.name": "folder", "data.dir": options.eurosat}
MLP, RESNET = {"model.name": "mlp"}, {"model.name": "resnet18", "training.epochs": 1}
SGD = {"training.optimizer": "sgd", "training.learning_rate": 0.01, "training.epochs": 1}
MOMENTUM = SGD | {"training.momentum": 0.9, "training.weight_decay": 1e-4}
# Each setting's overrides, honest UAVs, samples for each UAV, and rounds.
SETTINGS = {
    "MNIST, CNN, Adam": (MNIST, 6, 400, 12),
    "MNIST, CNN, 12 samples a UAV": (MNIST, 6, 12, 20),
    "MNIST, MLP, SGD, 50 rounds": (MNIST | MLP | SGD | {"training.batch": 10}, 9, 600, 50),
    "MNIST, MLP, Adam, 100 UAVs": (MNIST | MLP, 100, 20, 8),
    "Fashion, CNN, momentum": (FASHION | MOMENTUM, 6, 500, 12),
    "Fashion, MLP, Adam": (FASHION | MLP, 12, 300, 20),
    "Fashion, MLP, one SGD step": (FASHION | MLP | SGD, 6, 30, 20),
    "Fashion, ResNet-18, momentum": (FASHION | RESNET | MOMENTUM, 3, 64, 4),
    "EuroSAT, CNN, Adam": (EUROSAT, 5, 150, 8),
    "EuroSAT, MLP, SGD": (EUROSAT | MLP | SGD, 5, 150, 10),
    "EuroSAT, ResNet-18, Adam": (EUROSAT | RESNET | {"data.image_px": 32}, 3, 64, 4),
}

print("| Setting | Updates | Honest ones zeroed | Forgers paid |\n|---|---|--:|---|")
for name, (setting, honest, samples, rounds) in SETTINGS.items():
    if options.only not in name:
        continue
    overrides = setting | {
        "seed": options.seed,
        "swarm.followers": honest + len(FORGERS),
        "users.samples": samples,
        "task.rounds": rounds,
        "swarm.follower_energy_j": 1e4,  # the paper's limits suit its small MLP alone
        "swarm.leader_energy_j": 1e4,
        **{f"uavs.{honest + n}.behaviour": forger for n, forger in enumerate(FORGERS)},
    }
    for compression in ("none", "topk"):
        zeroed, judged, pay = 0, 0, dict.fromkeys(FORGERS, 0.0)
        for split in ("even", "shards" if "Fashion" not in name else "dirichlet"):
            case = overrides | {"data.split": split, "swarm.compression": compression}
            records = uavchain.simulate("default", case).rounds
            by_uav = list(zip(*(record.uavs for record in records), strict=True))
            worked = list(itertools.chain(*by_uav[:honest]))
            judged += sum(entry.uploaded for entry in worked)
            zeroed += sum(entry.rejected is not None for entry in worked)
            for forger, entries in zip(FORGERS, by_uav[honest:], strict=True):
                earned = mean(entry.accuracy_bp for entry in entries)
                pay[forger] = max(pay[forger], earned / mean(e.accuracy_bp for e in worked))
        paid = ", ".join(f"{forger} {share:.0%}" for forger, share in pay.items() if share)
        print(f"| {name} | {compression} | {zeroed} of {judged} | {paid or 0} |", flush=True)
