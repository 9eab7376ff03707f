"""The Python API is quiet, leaves its caller's state alone, and loads only what it needs."""

import ast
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import uavchain
from support.tasks import SMALL


def test_what_a_type_checker_sees_is_what_loads():
    tree = ast.parse(Path(uavchain.__file__).read_text())
    typed = {
        node.names[0].name: f"uavchain.{node.module}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.level
    }
    assert typed == {name: getattr(uavchain, name).__module__ for name in uavchain._MODULES}


def test_a_whole_task_prints_nothing_and_disturbs_nothing(tmp_path, capfd):
    def settings():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            torch.get_default_dtype(),
            torch.is_grad_enabled(),
            np.geterr(),
        )

    before = settings()
    overrides = SMALL | {"swarm.solver": "aco", "seed": np.int64(1)}
    uavchain.market("default", overrides)
    uavchain.schedule("default", overrides)
    uavchain.deploy("default", overrides, task=tmp_path / "task")
    assert len(uavchain.run_rounds(tmp_path / "task", np.int64(2))) == 2
    uavchain.close(tmp_path / "task")
    uavchain.claim(tmp_path / "task")
    copy = uavchain.export(tmp_path / "task", folder=tmp_path / "copy")
    assert uavchain.audit(copy, deep=True).ok
    assert uavchain.report(copy, out=tmp_path / "r.html").audit.owed_wei == 0
    assert settings() == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("commands", "unwanted"),
    [
        (["--help", "deploy --help"], ["numpy", "web3"]),
        (
            ["market", "schedule", "schedule swarm-paper"],
            ["torch", "web3", "sklearn", "matplotlib"],
        ),
        (["status --dir {}", "audit --dir {}", "statement uav-0 --dir {}"], ["torch", "scipy"]),
    ],
)
def test_quick_commands_stay_clear_of_slow_imports(commands, unwanted, finished):
    script = f"""
import sys
from uavchain.cli.app import app, exit_status
for command in {commands}:
    assert exit_status(lambda: app([part.format(sys.argv[1]) for part in command.split()])) == 0
sys.exit(", ".join(name for name in {unwanted} if name in sys.modules) or None)
"""
    ran = subprocess.run([sys.executable, "-c", script, finished], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
