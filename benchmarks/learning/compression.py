"""Top-k against whole updates in the swarm paper's setting: full MNIST, 9 followers, 50 rounds.

python benchmarks/learning/compression.py --memo FILE [--mnist DIR]
"""

from statistics import mean

import memo

SEEDS = (0, 1, 2)

options = memo.parser(__doc__).parse_args()
run = memo.runner(options)
print("| Split | Uplink bytes | Whole, by seed | Top-k, by seed | Mean change, points |")
print("|---|--:|--:|--:|--:|")
for split in ("shards", "even"):
    setting = {
        "data.dir": options.mnist,
        "data.split": split,
        "swarm.skip_rule": "none",
        "swarm.solver": "exact",
    }
    sent, accuracies = {}, {}
    for compression in ("none", "topk"):
        tasks = [
            run("swarm-paper", setting | {"swarm.compression": compression, "seed": seed})
            for seed in SEEDS
        ]
        sent[compression] = sum(record["uplink_bytes"] for task in tasks for record in task)
        accuracies[compression] = [100 * task[-1]["test_accuracy"] for task in tasks]
    by_seed = " | ".join(", ".join(f"{a:.2f}" for a in found) for found in accuracies.values())
    change = mean(accuracies["topk"]) - mean(accuracies["none"])
    print(
        f"| {split} | {sent['topk'] / sent['none']:.2%} | {by_seed} | {change:+.2f} |", flush=True
    )
