"""A users file gives the same users however it was saved, or names what is wrong."""

import numpy as np
import pymap3d.vincenty
import pytest
from uavchain import InputError
from uavchain.fl.task import users_table
from uavchain.fl.task.users_file import read_users

CLEAN = "id,x,y,samples\nA,1234.5,-20.25,1200\nB,3,4,300\n"
ADDRESS = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"


@pytest.fixture
def read(tmp_path):
    def read_text(content):
        file = tmp_path / "users.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_users(file)

    return read_text


SAVED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'id,x,y,samples\nA,"1234,5","-20,25",1200\nB,3,4,300',
    "English thousands": 'id,x,y,samples\nA,"1,234.50",-20.25,"1,200"\nB,3,4,300.0',
    "German thousands": "id;x;y;samples\nA;1.234,5;-20,25;1.200\nB;3;4;300,00",
    "French thousands": "id;x;y;samples\nA;1\u202f234,5;\u221220,25;1\u00a0200\nB;3;4;300",
    "exponents and units": "id,x,y,samples\nA,1.2345E+03,'-20.25,1.2e3\nB,3 m,+4m,300",
    "titles": "sep=,\nUsers by x and y,,,\n\n" + CLEAN,
    "empty rows and comments": CLEAN.replace("\nB", "\n,,,\n\n# next\nid,x,y,samples\nB") + ",,,\n",
    "other headers": 'Note,Y (m),"User ID",pos_x,Sample count,Name,\n'
    '"a\nb",-20.25,A,1234.5,1200,Ann,\n,4, B ,3,300',
    "street addresses": "id,x,y,samples,address\nA,1234.5,-20.25,1200,1 High St\nB,3,4,300,",
    "empty degrees": "id,x,y,samples,lat,lon\nA,1234.5,-20.25,1200,,\nB,3,4,300,,",
}


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_same_users(read, form):
    users = read(SAVED[form])
    assert users.ids == ["A", "B"]
    assert users.xy_m.tolist() == [1234.5 - 20.25j, 3 + 4j]
    assert users.samples == [1200, 300]
    assert users.payout_addresses == [None, None]


@pytest.mark.parametrize(
    "text", ["x,y\n12.345,1\n70,2", "x;y\n12,345;1,000\n70,000;2,000", "x;y\n12,345;1\n70;2,0"]
)
def test_three_decimals_are_decimals_where_the_file_shows_it(read, text):
    assert read(text).xy_m.tolist() == [12.345 + 1j, 70 + 2j]


def test_optional_cells_may_be_empty(read):
    users = read(f"id,x,y,samples,wallet\n007,0,0,,{ADDRESS.lower()}\n,5,5,0,")
    assert users.ids == ["007", "user-1"]
    assert users.samples == [None, 0]
    assert users.payout_addresses == [ADDRESS, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("1,2\n3,4\n", "no header row"),
        ("x,y\n", "no users"),
        ("x,y\n,,\n1,\n", "line 3: y is empty"),
        ('Title\nx,y,note\n1,2,"a\nb"\n\nNaN,2', "line 6: x is 'NaN', which is not a number"),
        ("x,y\n1_0,2", "line 2: x is '1_0'"),
        ("x,y\n1e999,2", "line 2: x is inf"),
        ("x,y\n1,5,2,5", "line 2: it has more cells"),
        ('x,y\n1,2\n"3,4\n5,6', "line 3: check its quotes"),
        ("x;y\n1,5;2\n3.5;4", "line 3: x is '3.5', with another decimal mark"),
        ("x;y\n1.234;20\n30;40", "line 2: x is '1.234', in which '.' could mark"),
        ('x,y\n"1,234",20\n30,40', "line 2: .* decimals or thousands"),
        ("x (km),y (km)\n1,2", r"'x \(km\)' is not in metres"),
        ("x,y,X\n1,2,3", "two columns for x"),
        ("X,Y\n144.9744,-37.8146\n144.9705,-37.8101", "look like degrees"),
        ("lat,lon\n144.97,-37.81", "line 2: latitude is 144.97.* not the longitude"),
        ("lat,lon\n-37.81 S,144.97", "line 2: latitude"),
        ("x,y,samples\n1,2,2.5", "line 2: samples is '2.5'"),
        ("x,y,samples\n1,2,-1", "line 2: samples is '-1'"),
        ("id,x,y\na,1,2\nb,3,4\na,5,6", "line 4: the id 'a' is also on line 2"),
        ("id,x,y\nUAV-3,1,2", "line 2: .* names the sponsor or a UAV"),
        ("id,x,y\na,1,2\nb,3,4\nTotal,4,6", "line 4: 'Total' looks like a summary"),
        ("x,y,payout\n1,2,5.18E+47", "line 2: the payout address"),
        (f"x,y,address\n1,2,{ADDRESS[:-1]}D", "line 2: .* fails its checksum"),
        (f"x,y,address\n1,2,0x{'0' * 40}", "line 2: .* zero"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\xff", "CSV UTF-8"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_or_oversized_file_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        read_users(tmp_path / "absent.csv")
    monkeypatch.setattr(users_table, "MAX_USERS", 1)
    with pytest.raises(InputError, match="more than 1 users"):
        read(CLEAN)
    monkeypatch.setattr(users_table, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="is over"):
        read(CLEAN)


def test_degrees_are_kept_however_they_are_written(read):
    for text in (
        "Latitude;Longitude\n-37,815;144,974\n-37,81;144,97",
        "lng,lat\n144.974° E,37.815°S\n144.97,-37.81",
        "X,Y,lat,lon\n144.974,-37.815,-37.815,144.974\n144.97,-37.81,-37.81,144.97",
    ):
        users = read(text)
        assert users.degrees.tolist() == [[-37.815, 144.974], [-37.81, 144.97]]
        assert users.xy_m[1] - users.xy_m[0] == pytest.approx(-352.2 + 555j, abs=0.5)


def test_distances_are_true_in_every_part_of_the_world(read):
    cities = [(-37.8, 144.9), (37.8, -35.1), (64.1, -21.9), (0, 179.9995), (89.99, 10), (-38, 146)]
    rng = np.random.default_rng(0)
    degrees = np.repeat(cities, 2, axis=0) + rng.uniform(0, 0.001, (12, 2))
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    users = read("lat,lon\n" + "\n".join(f"{lat},{lon}" for lat, lon in degrees))
    for first in range(0, 12, 2):
        true_m = pymap3d.vincenty.vdist(*degrees[first], *degrees[first + 1])[0]
        assert abs(users.xy_m[first] - users.xy_m[first + 1]) == pytest.approx(true_m, abs=0.01)
    apart_m = abs(users.xy_m[::2, None] - users.xy_m[::2])
    assert apart_m[~np.eye(6, dtype=bool)].min() > 90_000
