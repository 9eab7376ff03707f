"""A scenario's market, in its users' own terms."""

import json
from pathlib import Path

import numpy as np
import pymap3d.vincenty
import pytest
from pydantic import TypeAdapter
from uavchain import InputError
from uavchain.fl.task.market import solve_market
from uavchain.fl.task.market_result import MarketResult
from uavchain.game.market.model import NoGame

EXAMPLES = Path(__file__).parents[3] / "examples"
TRIANGLES = "x,y\n0,0\n20,0\n0,20\n500,0\n520,0\n500,20\n"


def solve_file(tmp_path, text, **overrides):
    file = tmp_path / "users.csv"
    file.write_text(text)
    keys = {key.replace("__", "."): value for key, value in overrides.items()}
    return solve_market("default", {"users.file": file} | keys)


def test_the_default_market_is_a_repeatable_equilibrium_that_adds_up():
    market = solve_market()
    assert market == solve_market() != solve_market("default", {"seed": 1})
    assert market.equilibrium
    assert market.samples_source == "default"
    assert sum(uav.reward for uav in market.uavs) == pytest.approx(90)
    for index, uav in enumerate(market.uavs):
        users = [user for user in market.users if user.uav == index]
        assert uav.user_count == len(users)
        assert uav.samples == sum(user.samples_sold for user in users)
    for user in market.users:
        assert user.samples_sold == int(user.upload_ratio * user.samples + 1e-6)
        assert (user.reason is None) == (user.samples_sold > 0)


def test_a_result_survives_json():
    market = solve_market("market-paper")
    assert TypeAdapter(MarketResult).validate_json(json.dumps(market.to_json())) == market


def test_her_ids_positions_samples_and_addresses_are_kept():
    market = solve_market("default", {"users.file": EXAMPLES / "users.csv"})
    mill = market.users[4]
    assert (mill.id, mill.x_m, mill.y_m, mill.samples) == ("mill", 205, 30.5, 300)
    assert mill.payout_address == "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
    assert (market.samples_source, market.budget) == ("file", 36)


def test_melbourne_is_served_within_range_on_the_ground(public_data):
    market = solve_market(
        "default", {"users.file": public_data / "positions/melbourne-cbd-users.csv"}
    )
    assert len(market.users) == 816
    assert (market.users[0].latitude, market.users[0].longitude) == (
        -37.814619463998895,
        144.9744434939978,
    )
    assert market.served_share > 0.99
    assert market.equilibrium
    assert_true_on_the_ground(market, every=20)


def test_users_on_two_continents_are_served_where_they_stand(tmp_path):
    steps = [(0, 0), (0.0003, 0), (0, 0.0005), (0.0002, 0.0004)]
    rows = [f"{lat + a},{lon + b}" for lat, lon in [(-37.8, 145), (60, 25)] for a, b in steps]
    market = solve_file(tmp_path, "\n".join(["lat,lon", *rows]))
    assert market.served_share == 1
    assert_true_on_the_ground(market)


def assert_true_on_the_ground(market, every=1):
    for user in market.users[::every]:
        uav = market.uavs[user.uav]
        true_m = pymap3d.vincenty.vdist(user.latitude, user.longitude, uav.latitude, uav.longitude)
        assert np.hypot(user.x_m - uav.x_m, user.y_m - uav.y_m) == pytest.approx(
            true_m[0], abs=0.05
        )


def test_each_unserved_user_is_told_why(tmp_path):
    extra = "x,y,samples" + TRIANGLES[3:] + "900,900\n5,5,0\n"
    reasons = [user.reason for user in solve_file(tmp_path, extra, users__samples=50).users]
    assert reasons[:6] == [None] * 6
    assert "too few users near it" in reasons[6]
    assert "no samples" in reasons[7]

    capped = solve_file(tmp_path, TRIANGLES + "0,900\n5,900\n9,900\n", market__max_uavs=2)
    assert ["max_uavs" in user.reason for user in capped.users if user.uav is None] == [True] * 3
    full = solve_file(tmp_path, TRIANGLES + "1,1\n", market__max_cluster_users=3)
    assert ["is full" in user.reason for user in full.users if user.uav is None] == [True]
    paper = solve_market("market-paper", {"market.clustering": "dbscan"})
    assert any("DBSCAN" in (user.reason or "") for user in paper.users)


@pytest.mark.parametrize(
    ("key", "tight", "loose"),
    [
        ("training_deadline_s", 0.02, 0.04),
        ("upload_deadline_s", 0.005, 0.01),
        ("training_energy_price", 1e6, 1e5),
        ("user_energy_price", 1e5, 1e4),
    ],
)
def test_the_limit_that_is_named_is_the_one_to_lift(tmp_path, key, tight, loose):
    cheap = {"market__user_energy_price": 1, "market__training_energy_price": 1}
    held, freed = (
        solve_file(tmp_path, TRIANGLES, **cheap | {f"market__{key}": value})
        for value in (tight, loose)
    )
    assert [uav.limit for uav in held.uavs] == [f"market.{key}"] * 2
    assert f"market.{key}" in held.limit_notes()[0]
    assert freed.uavs[0].samples > 1.5 * held.uavs[0].samples
    assert solve_file(tmp_path, TRIANGLES, **cheap).limit_notes() == []


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"users.count": 2}, "no UAV"),
        ({"users.count": 5, "users.field_m": 10}, "only one UAV"),
        ({"users.field_m": 1e5}, "coverage_radius_m"),
        ({"task.budget": "0.0001"}, "none buys a whole sample"),
    ],
)
def test_fewer_than_two_uavs_is_no_game(overrides, message):
    with pytest.raises(NoGame, match=message):
        solve_market("default", overrides)


def test_accuracies_are_fed_back_over_kept_clusters():
    first = solve_market()
    accuracies = np.linspace(0.8, 1, len(first.uavs))
    second = solve_market(accuracies=accuracies, keep=first)
    assert [user.uav for user in second.users] == [user.uav for user in first.users]
    assert [uav.accuracy for uav in second.uavs] == accuracies.tolist()
    assert second.uavs[0].reward < first.uavs[0].reward
    for wrong in ([0.9], 100 * accuracies, np.nan * accuracies):
        with pytest.raises(InputError, match="one accuracy from 0 to 1"):
            solve_market(accuracies=wrong, keep=first)
    for other in ({"seed": 5}, {"users.count": 31}):
        with pytest.raises(InputError, match="kept clusters"):
            solve_market("default", other, keep=first)


def test_an_image_folder_is_shared_evenly_and_priced_by_its_size(public_data):
    market = solve_market("default", {"data.name": "folder", "data.dir": public_data / "eurosat"})
    assert market.bits_per_sample == 3 * 64 * 64
    assert {user.samples for user in market.users} == {2100 // 30}


def test_the_example_mechanism_is_short_and_leaves_every_user_a_profit():
    file = EXAMPLES / "cost_plus.py"
    assert len(file.read_text().splitlines()) < 40
    market = solve_market("default", {"market.mechanism": f"{file}:cost_plus"})
    assert all(user.utility > 0 for user in market.users if user.uav is not None)
    assert market.selling_share == market.served_share
    assert not market.equilibrium
