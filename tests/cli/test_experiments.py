"""`compare` and `reproduce`, from the command line to their files."""

import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from PIL import Image
from support.tasks import cli, sets
from uavchain.fl.experiments import market_paper

MAGIC = {".png": b"\x89PNG", ".pdf": b"%PDF", ".svg": b"<?xml"}


def assert_drawn(stem):
    for suffix, magic in MAGIC.items():
        assert stem.with_suffix(suffix).read_bytes().startswith(magic)
    with Image.open(stem.with_suffix(".png")) as image:
        assert len(image.convert("RGB").getcolors(10**6)) > 100


def test_a_sweep_prints_its_tables_and_draws_its_figure(tmp_path):
    ran = cli(
        *("compare", "-m", "exact,uniform", "--vary", "users.count=8,20", "--seeds", 4),
        *("--out", tmp_path, "--workers", 1),
    )
    assert max(len(line) for line in ran.out.splitlines() if str(tmp_path) not in line) <= 80
    assert "Differences from exact" in ran.out
    assert "exact, users.count=8: no game on" in ran.out
    assert_drawn(tmp_path / "results")


def test_json_records_seeds_versions_and_list_values(tmp_path):
    result = cli(
        *("compare", "swarm-paper", "-m", "exact,tdma", "--set", "swarm.followers=2"),
        *("--vary", "swarm.uplink_gain=[1e-7,2e-7],3e-7", "--seeds", 1),
        *("--out", tmp_path, "--workers", 1, "--json"),
    ).json
    points = [row["point"]["swarm.uplink_gain"] for row in result["rows"]]
    assert points == [[1e-7, 2e-7], [1e-7, 2e-7], 3e-7, 3e-7]
    assert result["seeds"] == [0]
    assert {"uavchain", "numpy", "source_sha256"} <= result["versions"].keys()
    assert result["rows"][1]["differences"]["round_s"]["low"] is None


def test_training_runs_get_learning_curves(tmp_path):
    options = ("--seeds", 1, "--out", tmp_path, "--workers", 1, "--json")
    plain, small = cli("compare", "-m", "no-skip,topk", *sets(), *options).json["rows"]
    assert small["means"]["uplink_mb"]["mean"] < 0.0375 * plain["means"]["uplink_mb"]["mean"]
    assert len((tmp_path / "results-rounds.csv").read_text().splitlines()) == 1 + 2 * 3
    assert_drawn(tmp_path / "results-rounds")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "--vary", "users.count"), "is not KEY=A,B"),
        (("compare", "--vary", "users.count=9", "--vary", "users.count=8"), "varied twice"),
        (("reproduce", "ants"), "Use market or swarm"),
        (("reproduce", "market", "--seeds", 1), "at least 2 seeds"),
        (("reproduce", "market", "--set", "training.batch=3"), "would be ignored"),
        (("reproduce", "swarm", "--set", "swarm.upload_threshold=1"), "would be ignored"),
    ],
)
def test_bad_input_leaves_nothing_behind(tmp_path, arguments, message):
    assert message in cli(*arguments, "--out", tmp_path / "out", expect=2).error
    assert not (tmp_path / "out").exists()


def test_reproduce_market(tmp_path, monkeypatch):
    for name, study in market_paper.STUDIES.items():  # the paper's own solver is too slow here
        methods = {method: own for method, own in study.methods.items() if method != "paper"}
        monkeypatch.setitem(market_paper.STUDIES, name, replace(study, methods=methods))
    ran = cli("reproduce", "market", "--seeds", 3, "--out", tmp_path, "--workers", 1)
    assert "With more bandwidth, users lose (Fig. 5): holds" in ran.out
    assert "over uniform at 40 users: does not hold" in ran.out
    for number in range(4, 9):
        assert_drawn(tmp_path / f"figure-{number}")


def test_reproduce_swarm(tmp_path):
    small = ("data.name=mnist-subset", "users.samples=20", "task.rounds=2", "swarm.search_steps=5")
    options = [part for setting in (*small, "model.hidden=[8]") for part in ("--set", setting)]
    ran = cli("reproduce", "swarm", *options, "--seeds", 2, "--out", tmp_path, "--workers", 1)
    assert "ACO's round takes 0.27693 s (Table 2): does not hold" in ran.out
    assert "cannot be reached from its own parameters" in " ".join(ran.out.split())
    assert "4.86619" in ran.out
    for number in range(3, 8):
        assert_drawn(tmp_path / f"figure-{number}")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_comparison_keeps_its_trials_and_leaves_no_worker(tmp_path, stop):
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from uavchain.cli.app import main; main()"
    )
    arguments = ["compare", "-m", "exact", "--out", str(tmp_path), "--workers", "2"]
    process = subprocess.Popen(
        [sys.executable, "-c", script, *arguments, "--seeds", "2000"], stderr=subprocess.PIPE
    )
    while len(list(tmp_path.glob("trials/*.json"))) < 5 and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(stop)
    errors = process.communicate(timeout=60)[1]  # a worker left alive would hold the pipe open
    assert b"Traceback" not in errors
    assert "already finished" in cli(*arguments[:-1], 1, "--seeds", 10).out
