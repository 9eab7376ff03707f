"""What an auditor gets, and the tampering that a deep audit must catch."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import uavchain
from safetensors.numpy import load_file, save_file
from support.tasks import cli, sets


@pytest.fixture
def exported(finished, tmp_path):
    cli("export", tmp_path / "copy", "--dir", finished)
    return tmp_path / "copy"


def faults(task):
    found = cli("audit", "--deep", "--dir", task, "--json", expect=1).json
    assert not found["ok"]
    return {(finding["check"], finding["round"]) for finding in found["findings"]}


def edit_json(file, change):
    value = json.loads(file.read_text())
    change(value)
    file.write_text(json.dumps(value))


def test_an_export_holds_no_key_and_is_only_read(finished, exported, tmp_path):
    keys = json.loads((finished / "private/keys.json").read_text())["keys"].values()
    moved = shutil.move(exported, tmp_path / "else where")
    before = {file: file.read_bytes() for file in moved.rglob("*") if file.is_file()}
    content = b"".join(before.values())
    assert not any(key.encode() in content or bytes.fromhex(key) in content for key in keys)

    for command in ("audit --deep", "status", "statement uav-0", f"report --out {tmp_path}/r.html"):
        cli(*command.split(), "--dir", moved)
    assert "exported copy" in cli("claim", "--all", "--dir", moved, expect=2).error
    assert {file: file.read_bytes() for file in moved.rglob("*") if file.is_file()} == before


def test_a_swapped_checkpoint(exported):
    shutil.copy(exported / "rounds/1/model.safetensors", exported / "rounds/2/model.safetensors")
    cli("audit", "--dir", exported)
    assert faults(exported) == {("checkpoint", 2), ("checkpoint", 3)}


def test_a_swapped_final_model(exported):
    shutil.copy(exported / "rounds/2/model.safetensors", exported / "model.safetensors")
    assert faults(exported) == {("checkpoint", None)}


def test_swapped_uploads(exported):
    file = exported / "rounds/1/uploads.safetensors"
    uploads = load_file(file)
    save_file(uploads | {"0": uploads["1"], "1": uploads["0"]}, file)
    assert faults(exported) == {("checkpoint", 1)}


def test_a_deleted_round(exported):
    (exported / "rounds/3/uploads.safetensors").unlink()
    assert faults(exported) == {("checkpoint", 3)}


def test_an_edited_plan(exported):
    edit_json(exported / "plan.json", lambda plan: plan["scenario"]["task"].update(keep_rounds=1))
    assert faults(exported) == {("plan", None)}


def test_ids_given_to_other_accounts(exported):
    def swap(manifest):
        names = manifest["addresses"]
        names["uav-0"], names["uav-1"] = names["uav-1"], names["uav-0"]

    edit_json(exported / "task.json", swap)
    assert faults(exported) == {("plan", None)}


def test_an_edited_record(exported):
    edit_json(exported / "rounds/2/record.json", lambda r: r["uavs"][0].update(accuracy_bp=9999))
    assert faults(exported) == {("record", 2)}


def test_a_record_that_flatters_the_model(exported):
    edit_json(exported / "rounds/3/record.json", lambda record: record.update(test_accuracy=0.99))
    assert faults(exported) == {("record", 3)}


def test_a_forged_notice(exported):
    def forge(notices):
        first, second, *_ = notices["in_order_of_arrival"]
        first["signature"] = second["signature"]

    edit_json(exported / "rounds/1/notices.json", forge)
    assert faults(exported) == {("notice", 1)}


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM logs WHERE block = 4",
        "UPDATE evm SET value = x'00' WHERE key = (SELECT min(key) FROM evm)",
        "DELETE FROM evm",
    ],
)
def test_an_edited_database(edit, exported):
    with closing(sqlite3.connect(exported / "chain.sqlite")) as database, database:
        assert database.execute(edit).rowcount
    assert ("chain-file", None) in faults(exported)


def test_a_committee_that_signs_another_merge(tmp_path, monkeypatch):
    from uavchain.fl.round import committee

    cli("deploy", "--dir", tmp_path, *sets())
    cli("run-round", "--dir", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(committee, "merged", lambda model, updates, _: model + updates[1])
        cli("run-round", "--dir", tmp_path)
    assert faults(tmp_path) == {("merge", 2)}


def test_the_node_command_serves_an_auditor_who_has_only_its_url(finished):
    command = [sys.executable, "-c", "from uavchain.cli.app import main; main()"]
    command += ["node", "--port", "0", "--json", "--dir", finished]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            served = json.loads(process.stdout.readline())
            remote = ["--rpc", served["url"], "--contract", served["contract"], "--json"]
            audit = cli("audit", *remote).json
            user = audit["accounts"][2]
            statement = cli("statement", user["address"], *remote).json
            assert "directory" in cli("audit", "--deep", *remote, expect=2).error
        finally:
            process.kill()
    assert audit["block_hash"] == uavchain.audit(finished).block_hash
    assert statement["earned_wei"] == user["earned_wei"] != "0"
