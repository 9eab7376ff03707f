"""Bad input gets one clear error and status 2, and changes nothing."""

import shutil

import pytest
from support.tasks import cli, copy_of, outcome, sets


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("users.cuont=5", "Did you mean users.count?"),
        ("users.count=0", "users.count is 0, but it should be greater than or equal to 1"),
        ("task.rounds=10001", "less than or equal to 10000"),
        ("users.count=4", "two"),
        ("users.samples=301", "9,030 samples, but the data set has 9,000"),
        ("swarm.follower_energy_j=1e-6", "swarm.follower_energy_j"),
        ("swarm.followers=9", "no market"),
        ("swarm.topk_share=0.1", "would be ignored"),
        ("uavs.99.behaviour=absent", "names no UAV"),
        ("task.idle_s=1000", "Raise it to"),
        ("task.budget=1e12 task.unit_wei=1e24 task.rounds=0", "task.rounds is 0"),
        ("task.budget=90 task.unit_wei=1 task.rounds=91", "1 wei a round"),
        ("model.factory=nowhere.py:build", "There is no file"),
        ("data.validation_samples=2001", "validation pool"),
        ("rounds", "is not KEY=VALUE"),
    ],
)
def test_a_bad_scenario_leaves_nothing_behind(settings, message, tmp_path):
    options = [part for setting in settings.split() for part in ("--set", setting)]
    ran = cli("deploy", "--dir", tmp_path / "task", "--json", *options, expect=2)
    assert message in ran.error and ran.error.count("Error") == 1 and ran.out == ""
    assert not any(tmp_path.iterdir())


def test_a_task_that_would_outgrow_the_disk_is_refused(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    long = {"task.rounds": 5000, "market.training_deadline_s": 1000}
    assert "keep_rounds" in cli("deploy", "--dir", tmp_path, *sets(long), expect=2).error
    cli("deploy", "--dir", tmp_path, *sets(long | {"task.keep_rounds": 10}))


@pytest.mark.parametrize(
    "command", ["run-round", "status", "claim --all", "close", "audit", "statement x", "report"]
)
def test_there_is_no_task(command, tmp_path):
    assert "no task" in cli(*command.split(), "--dir", tmp_path / "none", expect=2).error
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("deploy", "already holds a task"),
        ("demo", "already holds a task"),
        ("run-round", "The task is over"),
        ("run-round --all --rounds 2", "not both"),
        ("run-round --rpc http://127.0.0.1:1", "has its own chain"),
        ("claim", "--all"),
        ("claim uav0", "Did you mean uav-0?"),
        (f"claim 0x{'12' * 20}", "has no account"),
        ("statement 0x1234", "not an address"),
        (f"audit --contract 0x{'12' * 20}", "needs --rpc"),
        ("audit --rpc localhost:8545", "malformed"),
        ("audit --data-dir .", "without --deep"),
        ("audit --csv {task}/private/keys.json", "the task's own files"),
        ("audit --csv {task}/no/such/folder.csv", "Cannot write"),
        ("report --out {task}/plan.json", "the task's own files"),
        ("export {task}", "not an empty folder"),
    ],
)
def test_a_wrong_request_changes_no_task(command, message, finished, tmp_path):
    task = copy_of(finished, tmp_path)
    before = snapshot(task)
    assert message in cli(*command.format(task=task).split(), "--dir", task, expect=2).error
    assert snapshot(task) == before


def test_keys_are_never_overwritten_even_without_their_manifest(deployed, tmp_path):
    task = copy_of(deployed, tmp_path)
    (task / "task.json").unlink()
    before = snapshot(task)
    assert "would overwrite" in cli("deploy", "--dir", task, *sets(), expect=2).error
    assert snapshot(task) == before


@pytest.mark.parametrize(
    "name",
    [
        "task.json",
        "plan.json",
        "chain.sqlite",
        "private/keys.json",
        "private/state-0.safetensors",
        "rounds/0/model.safetensors",
    ],
)
def test_a_damaged_file_is_named_and_its_restoration_is_enough(name, deployed, finished, tmp_path):
    task = copy_of(deployed, tmp_path)
    content = (task / name).read_bytes()
    (task / name).write_bytes(content[: len(content) // 2])
    error = cli("run-round", "--dir", task, expect=3).error
    assert name in error and "unexpectedly" not in error and content[20:60].hex() not in error
    (task / name).write_bytes(content)
    cli("run-round", "--all", "--dir", task)
    cli("claim", "--all", "--dir", task)
    assert outcome(task) == outcome(finished)


def test_a_model_file_edited_between_rounds_is_refused(tmp_path):
    source = (
        "from torch import nn\n"
        "def build(shape, classes):\n"
        "    return nn.Sequential(nn.Flatten(), nn.BatchNorm1d(784), nn.Linear(784, classes))\n"
    )
    (tmp_path / "mine.py").write_text(source)
    task, factory = tmp_path / "task", f"{tmp_path}/mine.py:build"
    own = {"model.name": None, "model.hidden": None, "model.factory": factory}
    cli("deploy", "--dir", task, *sets(own | {"swarm.compression": "topk"}))
    cli("run-round", "--dir", task)
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n{source}")
    assert "factory.py" in cli("run-round", "--dir", task, expect=2).error

    # An audit runs only code that the auditor names.
    assert "--factory" in cli("audit", "--deep", "--dir", task, "--json").json["not_checked"][0]
    assert not (tmp_path / "ran").exists()
    shutil.copy(task / "factory.py", tmp_path / "mine.py")
    cli("run-round", "--all", "--dir", task)
    named = cli("audit", "--deep", "--dir", task, "--factory", factory, "--json").json
    assert "scored again" in named["checked"][-1]
