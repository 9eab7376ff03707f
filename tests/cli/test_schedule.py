import subprocess
import sys

import pytest
from support.tasks import SMALL, cli, sets
from uavchain.fl.simulation import simulate
from uavchain.fl.task.schedule import schedule


def test_the_papers_swarm_as_json():
    result = cli("schedule", "swarm-paper", "--set", "swarm.solver=exact", "--json").json
    assert result["round_s"] == pytest.approx(2.5041836)
    assert sorted(result["decoding_order"]) == list(range(9))
    assert result["followers"][result["decoding_order"][0]]["power_w"] == pytest.approx(
        0.2199, 1e-3
    )
    assert result["leader"]["cpu_hz"] == pytest.approx(4e8)
    assert result["leader"]["energy_j"] == pytest.approx(0.0371372, 1e-5)


def test_the_table_fits_and_shows_broken_limits():
    lines = cli("schedule", "swarm-paper", "--set", "swarm.solver=fixed").out.splitlines()
    assert max(map(len, lines)) <= 80
    assert sum(line.rstrip().endswith("over") for line in lines) == 2
    assert "not feasible" in lines[-1]


def test_an_infeasible_schedule_is_bad_input_with_a_remedy_that_works():
    tight = ("schedule", "swarm-paper", "--set", "swarm.follower_energy_j=0.001")
    least = cli(*tight, expect=2).error.removesuffix(".").rpartition("at least ")[2]
    assert cli(*tight, "--set", f"swarm.follower_energy_j={least}", "--json").json["within_limits"]


def test_it_never_imports_torch():
    script = (
        "import sys; from uavchain.cli.app import app\n"
        "app(['schedule'], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize(
    "swarm",
    [{}, {"swarm.solver": "aco", "swarm.search_steps": 20}, {"swarm.compression": "topk"}],
    ids=str,
)
def test_it_is_the_schedule_of_a_tasks_first_round(swarm):
    overrides = SMALL | swarm | {"task.rounds": 1}
    [first] = simulate("default", overrides).rounds
    assert schedule("default", overrides).round_s == first.round_s


def test_a_users_own_model_is_sized_by_building_it(tmp_path):
    (tmp_path / "net.py").write_text(
        "from torch import nn\n"
        "def make(shape, classes):\n"
        "    return nn.Sequential(nn.Flatten(), nn.Linear(784, 16), nn.Linear(16, classes))\n"
    )
    own = {"model.name": None, "model.hidden": None, "model.factory": f"{tmp_path}/net.py:make"}
    assert cli("schedule", *sets(own), "--json").json == cli("schedule", *sets(), "--json").json
