"""Dead and lying UAVs: the turn passes, the task finishes, and the output says what happened."""

import pytest
import uavchain
from support.tasks import SMALL, cli, sets


def run(task, overrides):
    cli("deploy", "--dir", task, *sets(overrides))
    said = " ".join(cli("run-round", "--all", "--dir", task).out.split())
    return said, uavchain.history(task)


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [
        ("absent", "proposed nothing"),
        ("dead-aggregator", "proposed nothing"),
        ("inflate", "inflated its own accuracy"),
        ("drop-rival", "left out a rival's upload"),
    ],
)
def test_a_bad_aggregator_loses_its_turn(behaviour, reason, tmp_path):
    said, past = run(tmp_path, {"uavs.1.behaviour": behaviour, "uavs.1.rounds": [2]})
    assert f"uav-1's turn was passed: the aggregator {reason}" in said
    assert [each.turn for each in past.audit.settlements] == [0, 1, 0]
    assert (past.audit.settlements[1].rewards_wei[1] == 0) == (behaviour == "absent")
    assert past.rounds[2].uavs[1].reward_wei > 0
    assert uavchain.audit(tmp_path, deep=True).ok


def test_a_uav_back_from_an_absence_uploads_before_it_earns(tmp_path):
    lazy = {"swarm.upload_threshold": 0.001, "task.work_check": False}
    said, past = run(tmp_path, lazy | {"uavs.3.behaviour": "absent", "uavs.3.rounds": [2]})
    assert "Absent, and not paid: uav-3." in said
    assert [each.uavs[3].status for each in past.rounds] == ["uploaded", "absent", "uploaded"]
    assert past.rounds[1].forced and past.rounds[1].schedule.latency.wait_s > 0


@pytest.mark.parametrize(("lie", "check"), [("inflate", "accuracy"), ("drop-rival", "notice")])
def test_a_colluding_committee_settles_but_a_deep_audit_shows_it(lie, check, tmp_path):
    accomplices = {f"uavs.{number}.behaviour": "collude" for number in (1, 2)}
    said, past = run(tmp_path, {"uavs.0.behaviour": lie} | accomplices)
    assert "Most of the committee colluded" in said and past.audit.ok

    findings = cli("audit", "--deep", "--dir", tmp_path, "--json", expect=1).json["findings"]
    assert check in {finding["check"] for finding in findings}
    (wrong,) = (finding for finding in findings if finding["check"] == "accuracy")
    settled = past.audit.settlements[0]
    place = [uav.address for uav in past.audit.uavs].index(wrong["account"])
    honest_wei = uavchain.simulate("default", SMALL).rounds[0].uavs[place].reward_wei
    assert (wrong["round"], wrong["tx"]) == (1, settled.tx)
    assert int(wrong["difference_wei"]) == settled.rewards_wei[place] - honest_wei != 0


def test_a_fleet_with_no_majority_alive_stalls_and_the_sponsor_gets_the_rest(tmp_path):
    dead = {
        f"uavs.{n}.{k}": v for n in (0, 1) for k, v in (("behaviour", "absent"), ("rounds", [2]))
    }
    cli("deploy", "--dir", tmp_path, *sets(dead))
    assert "Round 2 cannot settle" in cli("run-round", "--all", "--dir", tmp_path, expect=3).error
    assert cli("close", "--dir", tmp_path, "--json").json["phase"] == "abandoned"
    cli("claim", "--all", "--dir", tmp_path)
    audit = uavchain.audit(tmp_path, deep=True)
    assert audit.ok and audit.refunded_wei >= 32 * 10**18 and audit.owed_wei == 0


def test_a_nan_update_scores_zero_and_never_reaches_the_model(tmp_path):
    said, past = run(tmp_path, {"uavs.2.behaviour": "nan"})
    assert "uav-2's update scored zero" in said
    assert [each.rewards_wei[2] for each in past.audit.settlements] == [0, 0, 0]
    assert past.rounds[-1].test_accuracy > 0.5 and uavchain.audit(tmp_path, deep=True).ok


def test_calling_in_catches_a_skipper_that_did_not_train_and_spares_those_that_did(tmp_path):
    strict = {"task.work_check": True, "task.call_in_share": 1, "swarm.upload_threshold": 0.001}
    said, past = run(tmp_path, strict | {"uavs.3.behaviour": "idle-skip"})
    assert "uav-3's skipped update was called in and scored zero" in said
    second = past.rounds[1].uavs
    assert sum(uav.called_in for uav in second) == 3
    assert [bool(uav.reward_wei) for uav in second] == [True, True, True, False]
    assert uavchain.audit(tmp_path, deep=True).ok


def test_a_turn_that_a_stranger_passed_is_played_again(tmp_path, monkeypatch):
    from uavchain.fl import runner
    from uavchain.fl.task.settlement import _reach_turn

    def overtaken(writer, record, progress):
        _reach_turn(writer, record.turn + 1, None)
        return settle(writer, record, progress)

    settle = runner.settle
    cli("deploy", "--dir", tmp_path, *sets())
    with monkeypatch.context() as patch:
        patch.setattr(runner, "settle", overtaken)
        assert "WrongTurn" in cli("run-round", "--dir", tmp_path, expect=3).error
    assert "its deadline ran out" in cli("run-round", "--dir", tmp_path).out
    assert uavchain.audit(tmp_path, deep=True).ok
