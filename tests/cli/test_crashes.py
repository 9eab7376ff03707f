"""However a command is stopped, the next ones end with an unbroken run's models and payouts.

UAVCHAIN_EXHAUSTIVE=1 tries every step on anvil too, and 200 random moments.
"""

import json
import os
import random
import shutil
import signal
import time
from itertools import count

import pytest
from support import killing
from support.anvil import anvil
from support.tasks import cli, copy_of, outcome, sets
from uavchain.fl.task.directory import TaskDirectory

EXHAUSTIVE = bool(os.environ.get("UAVCHAIN_EXHAUSTIVE"))
# Residuals, a passed turn and an early finish: all the state that a crash could lose.
SCENARIO = sets(
    {
        "swarm.compression": "topk",
        "uavs.1.behaviour": "dead-aggregator",
        "task.rounds": 4,
        "task.target_loss": 1.5,
        "training.learning_rate": 0.005,
    }
)
COMMANDS = ("deploy", "run-round", "claim")


def arguments(command, task, rpc=None):
    extra = [*SCENARIO, *(["--rpc", rpc] if rpc else [])] if command == "deploy" else ["--all"]
    return [command, *extra, "--dir", task]


def carry_on(task, stopped, rpc=None):
    """Repeat the stopped command, which may have finished, then run those after it."""
    ran = cli(*arguments(stopped, task, rpc), expect=None)
    assert ran.status == 0 or any(end in ran.error for end in ("holds a task", "is over")), ran
    for command in COMMANDS[COMMANDS.index(stopped) + 1 :]:
        cli(*arguments(command, task))
    assert cli("audit", "--dir", task, "--json").json["owed_wei"] == "0"
    return outcome(task)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The task as each command finds it, how long each takes, and the outcome."""
    folder, seconds = tmp_path_factory.mktemp("unbroken"), {}
    task = folder / "task"
    task.mkdir()
    killing.run(["--help"])
    for command in COMMANDS:
        shutil.copytree(task, folder / command)
        start = time.monotonic()
        assert killing.run(arguments(command, task)) == 0
        seconds[command] = time.monotonic() - start
    expected = outcome(task)
    assert expected[0] == "finished"
    assert json.loads((task / "rounds/2/record.json").read_text())["passed_turns"]
    return folder, seconds, expected


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_every_step(command, unbroken, tmp_path):
    starts, _, expected = unbroken
    for step in count():
        task = copy_of(starts / command, tmp_path / str(step))
        if (code := killing.run(arguments(command, task), step=step)) == 0:
            break
        assert code == -signal.SIGKILL
        assert carry_on(task, command) == expected, step
    assert step >= 3


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_on_a_real_node_funds_one_contract(command, unbroken, tmp_path, monkeypatch):
    with anvil() as node:
        for step in count(0, 1) if EXHAUSTIVE else count(2, 9):
            task = tmp_path / str(step)
            for earlier in COMMANDS[: COMMANDS.index(command)]:
                cli(*arguments(earlier, task, node.url))
            if killing.run(arguments(command, task, node.url), step=step) == 0:
                break
            assert carry_on(task, command, node.url) == unbroken[2], step
            # All but gas and what was earned is back with the sponsor, who began with 1,000 spare.
            sponsor = TaskDirectory(task).manifest().addresses["sponsor"]
            assert int(node.request("eth_getBalance", sponsor, "latest"), 16) > 999 * 10**18
        assert step >= 3


@pytest.mark.parametrize("seed", range(200 if EXHAUSTIVE else 3))
def test_a_kill_at_a_random_moment(seed, unbroken, tmp_path):
    starts, seconds, expected = unbroken
    command = COMMANDS[seed % 3]
    for halving in count():  # a command that outran its kill is given less time
        task = copy_of(starts / command, tmp_path / str(halving))
        after_s = random.Random(seed).random() * seconds[command] / 2**halving
        if killing.run(arguments(command, task), after_s=after_s) == -signal.SIGKILL:
            break
    assert carry_on(task, command) == expected


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c(command, unbroken, tmp_path):
    task = copy_of(unbroken[0] / command, tmp_path)
    assert killing.run(arguments(command, task), step=1, how=signal.SIGINT) == 130
    assert carry_on(task, command) == unbroken[2]


@pytest.mark.parametrize(
    ("command", "file_limit"),
    [
        ("deploy", 100),
        ("deploy", 20_000),
        ("deploy", 70_000),
        ("run-round", 20_000),
        ("claim", 100),
    ],
)
def test_a_full_disk(command, file_limit, unbroken, tmp_path):
    task = copy_of(unbroken[0] / command, tmp_path)
    assert killing.run(arguments(command, task), file_limit=file_limit) == 3
    assert carry_on(task, command) == unbroken[2]


def test_an_interrupted_deployment_is_finished_by_run_round_or_cancelled_by_close(
    unbroken, tmp_path
):
    for step in count(8):
        task = tmp_path / str(step)
        killing.run(arguments("deploy", task), step=step)
        if cli("audit", "--dir", task, expect=None).status == 0:  # the contract is funded
            break
    assert cli("status", "--dir", task, "--json").json["phase"] == "deploying"
    assert "another scenario" in cli("deploy", "--dir", task, *sets(), expect=2).error

    cancelled = copy_of(task, tmp_path)
    closed = cli("close", "--dir", cancelled, "--json").json
    assert (closed["phase"], closed["refund_wei"]) == ("cancelled", str(48 * 10**18))
    assert cli("claim", "sponsor", "--dir", cancelled, "--json").json["paid_wei"] == str(
        48 * 10**18
    )
    assert carry_on(task, "run-round") == unbroken[2]


def test_a_second_writer_is_turned_away_but_readers_are_not(deployed, tmp_path, monkeypatch):
    monkeypatch.setattr("uavchain.fl.task.directory.LOCK_WAIT_S", 0)
    task = copy_of(deployed, tmp_path)
    with TaskDirectory(task).locked():
        for command in (["run-round"], ["claim", "--all"], ["close"]):
            assert "Another uavchain command" in cli(*command, "--dir", task, expect=3).error
        cli("status", "--dir", task)
        cli("audit", "--dir", task)
    assert cli("run-round", "--dir", task, "--json").json["round"] == 1
