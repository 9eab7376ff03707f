import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import loopback
from uavchain import InputError
from uavchain.fl.learn.workers import Compute, map_on_ray


def test_ray_gives_a_local_runs_bits_even_if_a_node_dies_mid_round(tmp_path):
    pytest.importorskip("ray")
    script = Path(loopback.__file__).with_name("ray_cluster.py")
    command = loopback.loopback_only([sys.executable, script, tmp_path], tmp_path)
    subprocess.run(**command, check=True, timeout=400)
    found = json.loads((tmp_path / "found.json").read_text())
    for local, on_ray in (found["cnn"], found["killed"], found["compare"]):
        assert local == on_ray
    assert found["was mid-job"]
    assert found["squares"] == [[0, 9], [1, 16], [2, 25]]
    assert found["refused"] == "InputError: bad job"
    assert found["crashed"].startswith("WorkError: a job failed on the Ray cluster")
    assert "division by zero" in found["crashed"]
    assert found["no cluster"].startswith("WorkError: cannot join a Ray cluster at 127.0.0.1:9")
    assert found["no gpu"].startswith("InputError")


def test_ray_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="`ray` extra"):
        list(map_on_ray(abs, [1], "auto"))


@pytest.mark.parametrize("address", ["local", "", "head:port"])
def test_an_address_with_no_port_is_refused_at_once(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        Compute(ray=address)


@pytest.mark.parametrize("workers", [0, -1, 10**6])
def test_a_senseless_worker_count_is_refused(workers):
    with pytest.raises(InputError, match="workers"):
        Compute(workers)
