"""A task from deploy to audit, through the commands."""

import csv
import hashlib
import json
import re
import stat

import pytest
import uavchain
from support.tasks import SMALL, cli, copy_of, outcome, sets


def test_deploy_enrols_what_the_market_sold(tmp_path):
    market = cli("market", *sets(), "--json").json
    deployed = cli("deploy", "--dir", tmp_path, *sets(), "--json").json
    sold = {user["id"]: user["samples_sold"] for user in market["users"] if user["samples_sold"]}
    assert {u["id"]: u["samples"] for uav in deployed["uavs"] for u in uav["users"]} == sold
    shares = [round(uav["user_share"] * 1e6) for uav in market["uavs"]]
    assert [uav["user_share_ppm"] for uav in deployed["uavs"]] == shares
    assert deployed["budget_wei"] == str(3 * 16 * 10**18)
    assert stat.S_IMODE((tmp_path / "private/keys.json").stat().st_mode) == 0o600


def test_a_uav_trains_on_exactly_the_samples_that_it_bought(deployed, tmp_path, monkeypatch):
    from uavchain.fl.learn.learner import Learner

    trained, train = [], Learner.train

    def watched(self, model, jobs, progress=None):
        trained.extend(job.indices.tolist() for job in jobs)
        return train(self, model, jobs, progress)

    monkeypatch.setattr(Learner, "train", watched)
    task = copy_of(deployed, tmp_path)
    settled = uavchain.run_round(task)
    plan = uavchain.history(task).plan
    assert trained == [[i for sale in uav.sales for i in sale.indices] for uav in plan.uavs]
    assert list(map(len, trained)) == [uav.samples for uav in settled.uavs]
    assert len({index for indices in trained for index in indices}) == sum(plan.samples)


def test_one_seed_gives_the_same_models_and_payouts_but_new_keys(finished, tmp_path):
    cli("deploy", "--dir", tmp_path, *sets())
    lines = [cli("run-round", "--dir", tmp_path, "--json", "--workers", 1).json for _ in range(3)]
    cli("claim", "--all", "--dir", tmp_path)
    assert outcome(tmp_path) == outcome(finished)
    ours, theirs = (json.loads((task / "task.json").read_text()) for task in (tmp_path, finished))
    assert not set(ours["addresses"].values()) & set(theirs["addresses"].values())
    assert ours["task_id"] != theirs["task_id"]

    simulated = uavchain.simulate("default", SMALL).rounds
    assert [each.model_hash for each in simulated] == [line["model_hash"] for line in lines]
    digest = hashlib.sha256((tmp_path / "model.safetensors").read_bytes()).hexdigest()
    assert lines[-1]["model_hash"] == f"0x{digest}"
    assert (
        uavchain.simulate("default", SMALL | {"seed": 1}).rounds[0].model_hash
        != (lines[0]["model_hash"])
    )


@pytest.mark.parametrize(
    "overrides",
    [
        {"swarm.solver": "aco"},
        {"market.solver": "paper", "users.count": 24, "users.field_m": 300},
        {"swarm.skip_rule": "lag", "swarm.upload_threshold": 0.1},
        {"swarm.compression": "topk", "swarm.error_feedback": True, "swarm.upload_threshold": 0.1},
        {"market.max_uavs": 2},
    ],
    ids=str,
)
def test_other_methods_settle_and_pass_a_deep_audit(overrides, tmp_path):
    cli("deploy", "--dir", tmp_path, *sets(overrides))
    lines = cli("run-round", "--all", "--dir", tmp_path, "--json").lines
    assert [line["round"] for line in lines] == [1, 2, 3]
    if "swarm.upload_threshold" in overrides:
        assert not all(uav["uploaded"] for line in lines for uav in line["uavs"])
    audit = cli("audit", "--deep", "--dir", tmp_path, "--json").json
    assert "the checkpoints, notices and merges of 3 rounds" in audit["checked"]


def test_compression_shrinks_the_bytes_that_drive_the_schedule():
    dense, sparse = (
        uavchain.simulate("default", SMALL | {"task.rounds": 1, "swarm.compression": how}).rounds[0]
        for how in ("none", "topk")
    )
    assert dense.uplink_bytes == 3 * 4 * (784 * 16 + 16 + 16 * 10 + 10)
    assert sparse.uplink_bytes < 0.0375 * dense.uplink_bytes
    assert sparse.schedule.latency.followers_s < dense.schedule.latency.followers_s


def test_closing_early_refunds_what_nobody_earned(deployed, tmp_path):
    task = copy_of(deployed, tmp_path)
    paid = sum(int(u["reward_wei"]) for u in cli("run-round", "--dir", task, "--json").json["uavs"])
    assert cli("claim", "sponsor", "--dir", task, "--json").json["paid_wei"] == "0"
    closed = cli("close", "--dir", task, "--json").json
    assert (closed["phase"], int(closed["refund_wei"])) == ("finished", 48 * 10**18 - paid)
    cli("claim", "SPONSOR", "--dir", task)
    assert cli("audit", "--dir", task, "--json").json["refunded_wei"] == closed["refund_wei"]
    assert "already over" in cli("close", "--dir", task, expect=2).error


def test_a_loss_target_ends_the_task_at_the_first_round_that_meets_it(finished, tmp_path):
    losses = [each.loss for each in uavchain.history(finished).rounds]
    target = {"task.target_loss": (losses[0] + losses[1]) / 2}
    cli("deploy", "--dir", tmp_path, *sets(target))
    assert len(cli("run-round", "--all", "--dir", tmp_path, "--json").lines) == 2
    status = uavchain.status(tmp_path)
    assert status.phase == "finished"
    assert status.accounts[0].claimable_wei == status.budget_wei - status.rewards_wei > 16 * 10**18
    assert len(uavchain.simulate("default", SMALL | target).rounds) == 2


def test_keep_rounds_bounds_the_checkpoints_and_the_audit_says_so(tmp_path):
    cli("deploy", "--dir", tmp_path, *sets({"task.rounds": 5, "task.keep_rounds": 2}))
    cli("run-round", "--all", "--dir", tmp_path)
    kept = sorted(str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*.safetensors"))
    assert [name.removesuffix(".safetensors") for name in kept] == [
        "model",
        "private/state-5",
        "rounds/3/model",
        "rounds/4/model",
        "rounds/4/uploads",
        "rounds/5/model",
        "rounds/5/uploads",
    ]
    audit = cli("audit", "--deep", "--dir", tmp_path, "--json").json
    assert any("merges of 3 rounds" in item for item in audit["not_checked"])


def test_a_statement_and_the_ledger_add_up_to_the_audit(finished, tmp_path):
    audit = cli("audit", "--dir", finished, "--json", "--csv", tmp_path / "ledger.csv").json
    with (tmp_path / "ledger.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    for account in audit["accounts"]:
        own = [row for row in rows if row["id"] == account["id"]]
        for column in ("earned_wei", "withdrawn_wei"):
            assert sum(int(row[column]) for row in own) == int(account[column])
    user = next(account for account in audit["accounts"] if account["role"] == "user")
    statement = cli("statement", user["address"].lower(), "--dir", finished, "--json").json
    lines = statement["sections"][0]["lines"]
    assert sum(int(line["amount_wei"]) for line in lines) == int(user["earned_wei"])
    text = cli("statement", user["id"], "--dir", finished).out
    assert all(f"{int(line['amount_wei']):,} wei\n  in {line['tx']}" in text for line in lines)


def test_accuracy_feedback_solves_again_with_what_training_measured(tmp_path):
    overrides = SMALL | {"market.accuracy_feedback": True}
    plain, fed = uavchain.market("default", SMALL), uavchain.market("default", overrides)
    assert fed.feedback_passes >= 2 and fed.feedback_change <= 0.005
    assert [user.uav for user in fed.users] == [user.uav for user in plain.users]
    assert uavchain.deploy("default", overrides, task=tmp_path).plan.market == fed
    rounds = uavchain.run_rounds(tmp_path)
    for place, uav in enumerate(fed.uavs):
        measured = sum(each.uavs[place].accuracy_bp for each in rounds) / len(rounds) / 10_000
        assert uav.accuracy == pytest.approx(measured, abs=0.01)


def test_demo_can_be_run_twice_and_its_output_fits_a_pipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = cli("demo", *sets({"uavs.1.behaviour": "absent"}))
    assert cli("demo", *sets(), "--json").json["report"] == ".uavchain-2/report.html"
    assert (tmp_path / ".uavchain/report.html").exists()
    others = ["status", "audit", "statement uav-0", "statement sponsor", "claim --all", "market"]
    for ran in (first, *(cli(*command.split()) for command in others)):
        assert max(map(len, ran.out.splitlines())) <= 80
        assert "\x1b" not in ran.out and ran.err == ""


def test_every_help_has_an_example():
    commands = re.findall(r"^  ([a-z-]+)  ", cli("--help").out.partition("Commands:")[2], re.M)
    assert len(commands) == 16
    for command in commands:
        text = cli(command, "--help").out
        assert re.search(rf"Examples?:\n\s+uavchain {command}\b", text), command
        assert max(map(len, text.splitlines())) <= 80
