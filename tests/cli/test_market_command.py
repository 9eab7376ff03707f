"""`uavchain market`."""

from pathlib import Path

import pytest
from support.tasks import cli

EXAMPLE_USERS = f"users.file={Path(__file__).parents[2] / 'examples/users.csv'}"


def test_json_has_the_documented_fields():
    market = cli("market", "--json").json
    assert market["largest_deviation_gain"] <= 1e-3 * market["budget"]
    assert market["served_share"] == sum(u["uav"] is not None for u in market["users"]) / 30
    user_fields = {"id", "x_m", "y_m", "samples", "uav", "upload_ratio", "power_w", "utility"}
    assert user_fields <= market["users"][0].keys()
    assert {"x_m", "y_m", "user_share", "cpu_hz", "reward", "utility"} <= market["uavs"][0].keys()


def test_the_tables_fit_a_terminal_and_say_who_is_left_out():
    out = cli("market", "--set", EXAMPLE_USERS).out
    assert max(map(len, out.splitlines())) <= 80
    assert "3 UAVs serve 11 of 12 users" in out
    assert "hill-farm: too few users near it" in out
    assert "This is an equilibrium" in out


def test_terms_that_are_no_equilibrium_are_called_so():
    assert "not a pure equilibrium" in cli("market", "--set", "market.baseline=uniform").out


def test_ids_stay_text(tmp_path):
    rows = [f"[red]\x1b[2J{n},{x},0" for n, x in enumerate([0, 5, 9, 300, 305, 309, 900])]
    (tmp_path / "users.csv").write_text("\n".join(["id,x,y", *rows]))
    out = cli("market", "--set", f"users.file={tmp_path / 'users.csv'}").out
    assert "\x1b" not in out
    assert r"[red]\x1b[2J6: too few" in out


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_the_plot_takes_its_format_from_its_name(tmp_path, name, start):
    assert cli("market", "--plot", tmp_path / name, "--json").json["users"]
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_plot_shows_users_uavs_and_the_unserved(tmp_path):
    cli("market", "--set", EXAMPLE_USERS, "--plot", tmp_path / "map.svg")
    drawing = (tmp_path / "map.svg").read_text()
    for text in ("3 UAVs serve 91.7% of 12 users", "unserved user", "EllipseCollection"):
        assert text in drawing


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "map.txt"], ".png, .svg, .pdf"),
        (["--plot", "no/such/folder/map.png"], "Cannot write"),
        (["--set", "users.count=4"], "a game needs two"),
        (["--set", "market.min_power_w=1"], "must not exceed max_power_w"),
        (["--set", "market.golden_width=0.1"], "would be ignored"),
        (["swarm-paper"], "no market"),
    ],
)
def test_bad_input_gets_one_error(arguments, message):
    ran = cli("market", *arguments, expect=2)
    assert message in ran.error
    assert not ran.out
