import csv
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from support.tasks import SMALL
from uavchain import InputError, WorkError
from uavchain.fl.experiments import store
from uavchain.fl.experiments.compare import compare
from uavchain.fl.experiments.grid import plan_grid
from uavchain.fl.learn.workers import Compute
from uavchain.fl.simulation import simulate
from uavchain.fl.task.market import solve_market

ONE = Compute(workers=1)
MECHANISM = """
from uavchain.game.market.mechanism import Offer

def flat(market):
    return [Offer(users=c.users, position_m=c.centre_m, user_share={}) for c in market.clusters]
"""


def run(overrides=None, **options):
    options = {"methods": ["exact", "uniform"], "seeds": 3, "compute": ONE} | options
    return compare("default", overrides, **options)


def read(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def test_means_and_paired_differences_match_scipy():
    row = run({"seed": 5}, vary={"users.count": np.array([20, 24])}, seeds=4).row("uniform", 24)

    def utilities(baseline):
        keys = {"users.count": 24, "market.baseline": baseline}
        markets = (solve_market("default", keys | {"seed": seed}) for seed in range(5, 9))
        return [np.mean([uav.utility for uav in market.uavs]) for market in markets]

    ours, theirs = utilities("uniform"), utilities("none")
    mean, difference = row.mean("uav_utility"), row.difference("uav_utility")
    assert (mean.low, mean.high) == pytest.approx(stats.ttest_1samp(ours, 0).confidence_interval())
    paired = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx(paired)


def test_a_layout_with_no_game_is_counted_and_explained(tmp_path):
    row = run({"users.count": 8}, seeds=8, out=tmp_path).row("exact")
    failed = [line for line in read(tmp_path / "results.csv") if line["status"] == "no game"]
    assert 0 < row.failures["no game"] == len(failed) / 2 == 8 - row.mean("uavs").n
    assert all("game needs two" in line["reason"] for line in failed)
    with pytest.raises(InputError, match="All 6 trials failed"):
        run({"users.count": 2})


def test_an_interrupted_comparison_resumes_to_the_same_files(tmp_path):
    def interrupt(label, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(out=tmp_path / "broken", progress=interrupt)
    next((tmp_path / "broken/trials").iterdir()).write_text('{"metrics": {"ua')
    assert run(out=tmp_path / "broken").resumed == 3
    assert run(out=tmp_path / "whole").resumed == 0
    for name in ("results.csv", "results-summary.csv", "results.json"):
        assert (tmp_path / "broken" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_resuming_never_mixes_scenarios_or_versions(tmp_path, monkeypatch):
    run(out=tmp_path)
    assert run(out=tmp_path, seeds=4).resumed == 6
    assert run({"users.field_m": 251}, out=tmp_path).resumed == 0
    monkeypatch.setattr(store, "code_digest", lambda: "another release")
    assert run(out=tmp_path).resumed == 0


def test_resuming_notices_an_edited_mechanism_its_helper_or_users_file(tmp_path):
    mine, helper, users = (tmp_path / name for name in ("mine.py", "helper.py", "users.csv"))
    points = np.random.default_rng(0).uniform(0, 250, (30, 2))
    np.savetxt(users, points, delimiter=",", header="x,y", comments="")

    def again():
        methods = ["exact", f"{mine}:flat"]
        return run({"users.file": users}, methods=methods, seeds=1, out=tmp_path / "out")

    helper.write_text("")
    for share, resumed in ((0.2, 0), (0.3, 1), (0.3, 2)):
        mine.write_text(MECHANISM.format(share) + "# import helper")
        result = again()
        assert result.resumed == resumed
        assert result.rows[1].mean("user_share").mean == pytest.approx(share)
    (tmp_path / "unrelated.py").write_text("")
    assert again().resumed == 2
    helper.write_text("RATE = 2")
    assert again().resumed == 1
    users.write_text(users.read_text() + "1,1\n")
    assert again().resumed == 0


def test_a_file_edited_midway_stops_the_comparison(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text(MECHANISM.format(0.2))
    with pytest.raises(WorkError, match="changed during the comparison"):
        run(methods=f"{mine}:flat", progress=lambda *_: mine.write_text(MECHANISM.format(0.3)))


def test_workers_give_the_same_results_from_a_script_with_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from uavchain.fl.experiments.compare import Compute, compare\n"
        "print('started')\n"
        "compare(methods=['exact', 'uniform'], seeds=3, out='two', compute=Compute(workers=2))\n"
    )
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"started\n", b"")
    run(out=tmp_path / "one")
    assert read(tmp_path / "two/results.csv") == read(tmp_path / "one/results.csv")


def test_a_methods_name_stays_text_in_a_spreadsheet(tmp_path):
    run(methods={"=1+1": {}, "b": {"market.baseline": "uniform"}}, out=tmp_path)
    assert read(tmp_path / "results.csv")[0]["method"] == "'=1+1"
    assert read(tmp_path / "results-summary.csv")[-1]["reference"] == "'=1+1"


def test_a_folder_with_other_results_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="already holds"):
        run(out=tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_cheat_is_set_against_the_same_uav_when_honest():
    plain = SMALL | {"task.work_check": False}
    result = run(plain, methods=["flip-labels"], seeds=1)
    honest, cheating = (
        simulate("default", plain | {"uavs.0.behaviour": behaviour}).rounds
        for behaviour in ("honest", "flip-labels")
    )
    paid = [sum(record.uavs[0].reward_wei for record in each) for each in (cheating, honest)]
    harm = cheating[-1].test_accuracy - honest[-1].test_accuracy
    assert result.row("honest").mean("pay_vs_honest").mean == 1
    assert result.row("flip-labels").mean("pay_vs_honest").mean == paid[0] / paid[1] < 0.5
    assert result.row("flip-labels").mean("accuracy_change").mean == harm


def test_a_search_that_finds_nothing_is_not_credited_with_the_exact_schedule():
    overrides = {"swarm.followers": 50, "swarm.follower_energy_j": 0.0157, "swarm.search_steps": 2}
    result = run(overrides, methods=["exact", "pso", "noma"], seeds=2)
    assert [row.failures for row in result.rows] == [
        {},
        {"no schedule found": 2},
        {"no feasible schedule": 2},
    ]


@pytest.mark.parametrize(
    ("source", "methods", "vary", "measure", "first"),
    [
        ("default", None, {}, "market", "exact"),
        ("default", None, {"task.budget": [50, 90]}, "market", "exact"),
        ("default", None, {"market.solver": ["exact", "paper"]}, "market", "scenario"),
        ("default", ["exact", "aco"], {"users.count": [20, 30]}, "schedule", "exact"),
        ("default", None, {"swarm.followers": [3, 9]}, "schedule", "exact"),
        ("swarm-paper", None, {}, "schedule", "exact"),
        ("default", ["topk+lag", "no-skip"], {}, "training", "topk+lag"),
        ("default", None, {"swarm.upload_threshold": [0.1, 1]}, "training", "scenario"),
        ("default", ["some/mine.py:flat", "exact"], {}, "market", "flat"),
        ("default", ["a.py:flat", "b.py:flat"], {}, "market", None),
        ("default", "cheats", {}, "training", "honest"),
        ("default", ["market.bandwidth_hz=1e+6+uniform"], {}, "market", None),
    ],
)
def test_the_keys_imply_what_is_measured(source, methods, vary, measure, first):
    grid = plan_grid(source, {}, methods, vary, None)
    assert grid.measure == measure
    assert grid.cases[0].method == (first or methods[0])


@pytest.mark.parametrize(
    ("overrides", "options", "message"),
    [
        ({}, {"methods": ["exakt"]}, "not a method"),
        ({}, {"vary": {"users.cont": [1]}}, "Did you mean users.count"),
        ({}, {"vary": {"users.count": []}}, "no values"),
        ({}, {"vary": {"users.count": [20, 20.0]}}, "same value twice"),
        ({}, {"vary": {"users.count": [20, -1]}}, "users.count is -1"),
        ({}, {"vary": {"seed": [1, 2]}}, "--seeds"),
        ({}, {"vary": {"market.solver": ["paper"]}}, "both varied and set"),
        ({}, {"vary": {"swarm.topk_share": [0.1, 0.2]}}, "swarm.compression is none"),
        ({}, {"vary": {"users.count": range(3, 3000)}}, "over 2,000 cases"),
        ({}, {"methods": ["lag"], "measure": "market"}, "shows only in training"),
        ({}, {"measure": "speed"}, "Cannot measure"),
        ({}, {"seeds": 0}, "at least one seed"),
        ({}, {"seeds": 10**9}, "at most 100,000 trials"),
        ({"swarm.solver": "aco"}, {}, "shows only in schedule"),
        ({"market.baseline": "centroid"}, {}, "every case sets it"),
        ({"swarm.followers": 3}, {"methods": ["paper"]}, "method paper would be ignored"),
        ({"users.file": "nowhere.csv"}, {}, "nowhere.csv"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, overrides, options, message):
    with pytest.raises(InputError, match=message):
        run(overrides, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_an_override_may_wait_for_a_method_to_give_it_effect():
    grid = plan_grid("default", {"swarm.topk_share": 0.01}, ["no-skip", "topk"], {}, None)
    assert grid.cases[1].scenario.swarm.topk_share == 0.01
