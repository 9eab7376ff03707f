from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
import uavchain
from hypothesis import given
from hypothesis import strategies as st
from uavchain import InputError, load_scenario
from uavchain.fl.task.loading import KEYS
from uavchain.fl.task.presets import PRESETS
from uavchain.fl.task.settings import parse_assignments

CLEAN = 'seed = 3\n[users]\nfile = "in/users.csv"\n[task]\nbudget = 0.1\n'


def with_set(*assignments, source="default"):
    return load_scenario(source, parse_assignments(assignments))


@pytest.mark.parametrize("preset", PRESETS)
def test_init_writes_its_preset_and_every_key(preset, tmp_path):
    file = uavchain.init(tmp_path / "s.toml", preset)
    assert load_scenario(file) == load_scenario(preset)
    assert all(f"{key.rpartition('.')[2]} =" in file.read_text() for key in KEYS)
    with pytest.raises(InputError, match="exists"):
        uavchain.init(file)


def test_a_value_that_init_spelled_out_does_not_stand_in_the_way(tmp_path):
    file = uavchain.init(tmp_path / "s.toml")
    assert with_set("users.file=u.csv", source=file).users.file == Path.cwd() / "u.csv"
    file.write_text(file.read_text().replace("count = 30", "count = 31"))
    with pytest.raises(InputError, match=r"users\.count would be ignored"):
        with_set("users.file=u.csv", source=file)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("[users]\nfile", "\n\n[Users]  # mine\n\tFILE").encode(),
        b'seed = 3\nusers.file = "in/users.csv"\ntask = { budget = 1e-1 }',
    ],
)
def test_a_file_as_editors_save_it_with_paths_relative_to_it(content, tmp_path):
    (tmp_path / "s.toml").write_bytes(content)
    scenario = load_scenario(tmp_path / "s.toml")
    assert (scenario.seed, scenario.users.file) == (3, tmp_path / "in/users.csv")
    assert scenario.budget_wei(30) == 10**17


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (CLEAN.replace("0.1", "0,1").encode(), "line 5"),
        (CLEAN.replace("in/", "C:\\Users\\").encode(), "forward slashes"),
        (CLEAN.replace('"', "\u201c").encode(), "straight quotes"),
        (CLEAN.replace("[task]", "[tsak]").encode(), "Did you mean task.budget"),
        (b"seed = 1\nSEED = 2", "set twice"),
        (b'preset = "papers"', "market-paper"),
        (b"#" * 1_000_001, "1,000,000 characters"),
        (b"\r\n", "is empty"),
    ],
    ids=range(9),
)
def test_a_bad_file_names_its_fault(content, message, tmp_path):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_scenario(tmp_path / "s.toml")


def test_set_reads_numbers_lists_text_and_unsets():
    scenario = with_set(
        "swarm.uplink_gain=1e-7,2e-7",
        " Swarm.Solver = pso ",
        "swarm.followers=2",
        "data.dir=2024",
        "task.rounds=",
        source="swarm-paper",
    )
    assert (scenario.swarm.uplink_gain, scenario.swarm.solver) == ((1e-7, 2e-7), "pso")
    assert (scenario.data.dir, scenario.task.rounds) == (Path.cwd() / "2024", 8)


def test_numpy_numbers_and_paths_are_accepted(tmp_path):
    overrides = {"seed": np.int64(4), "task.budget": np.float64(0.1), "users.file": tmp_path}
    scenario = load_scenario("default", overrides | {"swarm": {"uplink_gain": np.full(2, 1e-7)}})
    assert (scenario.seed, scenario.budget_wei(1), scenario.users.file) == (4, 10**17, tmp_path)
    assert load_scenario(scenario) == scenario


@given(st.integers(1, 10**30))
def test_no_float_touches_the_budget(wei):
    text = f"{wei // 10**18}.{wei % 10**18:018d}"
    scenario = with_set(f"task.budget={text}")
    assert scenario.budget_wei(30) == wei and scenario.task.budget == Decimal(text)


ODD_VALUES = ["nan", "inf", "-1", "true", "[]", "[[1]]", "{a=1}", "1e999999", "2027-01-02", "~x/y"]


@given(st.sampled_from(KEYS), st.sampled_from(ODD_VALUES) | st.text(max_size=6))
def test_any_value_is_taken_or_refused_in_words(key, value):
    try:
        scenario = with_set(f"{key.replace('.N.', '.0.')}={value}")
    except InputError as error:
        assert any(part in str(error) for part in (key.split(".")[0], key.split(".")[-1]))
    else:
        assert load_scenario(scenario) == scenario
