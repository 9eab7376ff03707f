"""A task that an earlier release made opens whole, and runs to its end."""

import json
import tarfile
from pathlib import Path

import pytest
from support.tasks import cli
from uavchain.fl.task.directory import FORMAT


def unpacked(number, folder):
    with tarfile.open(Path(__file__).with_name(f"task-{number}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "task", json.loads((folder / "audit.json").read_text())


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_it_opens_and_finishes(number, tmp_path):
    task, then = unpacked(number, tmp_path)
    now = cli("audit", "--dir", task, "--json").json
    for key in ("block_hash", "rounds", "withdrawn_wei", "owed_wei", "unspent_wei"):
        assert now[key] == then[key]
    assert [(each["id"], each["earned_wei"]) for each in now["accounts"]] == [
        (each["id"], each["earned_wei"]) for each in then["accounts"]
    ]
    cli("report", "--dir", task, "--out", tmp_path / "report.html")

    lines = cli("run-round", "--all", "--dir", task, "--json").lines
    assert [line["round"] for line in lines] == [3, 4]
    cli("claim", "--all", "--dir", task)
    ended = cli("audit", "--deep", "--dir", task, "--json").json
    assert (ended["phase"], ended["owed_wei"]) == ("completed", "0")
    assert "the checkpoints, notices and merges of 4 rounds" in ended["checked"]
    assert any("scored again" in item for item in ended["checked"])


def test_a_later_format_is_refused(tmp_path):
    task, _ = unpacked(FORMAT, tmp_path)
    (task / "task.json").write_text(json.dumps({"format": FORMAT + 1}))
    assert "Upgrade uavchain" in cli("run-round", "--dir", task, expect=2).error
