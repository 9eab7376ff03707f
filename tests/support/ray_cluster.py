"""Train on a head and a worker node, lose the worker mid-round, and print what came back as JSON.

Run it only through `loopback_only`.
"""

import hashlib
import json
import os
import runpy
import sys
import time
from pathlib import Path

import numpy as np
import ray
from ray.cluster_utils import Cluster
from uavchain import Compute, InputError, WorkError, compare
from uavchain.fl.learn.workers import map_on_ray

folder = Path(sys.argv[1])
# Loaded as a user's file is, so the nodes cannot import it.
helpers = runpy.run_path(str(Path(__file__).with_name("learning.py")))
learner, jobs = helpers["learner"], helpers["jobs"](200, 150, 100, 90, 80, 70)


def stalling_model(shape, classes):
    """On the worker node, and while the `stall` file exists, training never ends."""

    def stall(*_):
        if os.environ.get("NODE") == "worker" and (folder / "stall").exists():
            (folder / "stalled").touch()
            time.sleep(600)

    model = helpers["noisy_model"](shape, classes)
    model.register_forward_pre_hook(stall)
    return model


def digest(model, address=None, progress=None):
    fleet = learner(model, ray=address)
    return hashlib.sha256(np.array(fleet.train(fleet.initial(), jobs, progress))).hexdigest()


def kill_worker(_, done, __):
    if done == 1:
        deadline = time.monotonic() + 120
        while not (folder / "stalled").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        cluster.remove_node(worker, allow_graceful=False)


def failure(function, address, **options):
    try:
        list(map_on_ray(function, [0], address, **options))
    except (InputError, WorkError) as error:
        return f"{type(error).__name__}: {error}"


def refuse(_):
    raise InputError("bad job")


found = {"no cluster": failure(abs, "127.0.0.1:9")}
node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
quick_to_notice = {"health_check_period_ms": 300, "health_check_initial_delay_ms": 0}
cluster = Cluster()
try:
    cluster.add_node(**node, include_dashboard=False, _system_config=quick_to_notice)
    os.environ["NODE"] = "worker"
    worker = cluster.add_node(**node)
    del os.environ["NODE"]
    found["cnn"] = [digest("cnn"), digest("cnn", cluster.address)]
    found["squares"] = sorted(map_on_ray(lambda n: n * n, [3, 4, 5], cluster.address))
    found["compare"] = [
        compare(methods=["exact", "uniform"], seeds=2, compute=compute).to_json()
        for compute in (Compute(1), Compute(ray=cluster.address))
    ]
    found["refused"] = failure(refuse, cluster.address)
    found["crashed"] = failure(lambda n: 1 / n, cluster.address)
    found["no gpu"] = failure(abs, cluster.address, gpus=1)
    (folder / "stall").touch()
    found["killed"] = [digest(stalling_model), digest(stalling_model, cluster.address, kill_worker)]
    found["was mid-job"] = (folder / "stalled").exists()
finally:
    ray.shutdown()
    cluster.shutdown()
(folder / "found.json").write_text(json.dumps(found))
