"""A researcher's own users, from a CSV file. A bad row is named by its line."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ... import InputError
from .positions import MAX_SAMPLES, Population
from .projection import to_plane
from .users_numbers import read_numbers
from .users_table import Table, read_table

BOUNDS = {"x": 1e8, "y": 1e8, "latitude": 90.0, "longitude": 360.0}
MAX_ID_LENGTH = 200
RESERVED_ID = re.compile("sponsor|uav-[0-9]+", re.IGNORECASE)
# No users stand this close together, so such x and y are degrees, as map software names them.
DEGREES_SPAN = 1.0


def read_users(file: Path) -> Population:
    """Positions come from x and y if the file has them, else from latitude and longitude."""
    table = read_table(file)
    pairs = [pair for pair in (["x", "y"], ["latitude", "longitude"]) if _has(table, pair)]
    if not pairs:
        raise table.fault(0, "it gives no position")
    names = [name for pair in pairs for name in pair]
    numbers = read_numbers(table, names + ["samples"] * ("samples" in table.columns))
    for name in names:
        _check_coordinates(table, name, numbers[name])

    degrees = xy_m = east = None
    if "latitude" in numbers:
        degrees = np.column_stack([numbers["latitude"], numbers["longitude"]])
    if "x" in numbers and not _look_like_degrees(numbers["x"], numbers["y"]):
        xy_m = numbers["x"] + 1j * numbers["y"]
    elif degrees is not None:
        xy_m, east = to_plane(degrees)
    else:
        raise InputError(
            f"The users of {file} all stand within {DEGREES_SPAN:g} m, so x and y look like "
            "degrees. If so, rename x to longitude and y to latitude; if not, give metres."
        )
    samples = _samples(table, numbers.get("samples"))
    return Population(_ids(table), xy_m, samples, _payout_addresses(table), degrees, east)


def _has(table: Table, pair: list[str]) -> bool:
    columns = [table.columns.get(name) for name in pair]
    return None not in columns and any(any(column or ()) for column in columns)


def _check_coordinates(table: Table, name: str, values: NDArray[np.float64]) -> None:
    for row in np.flatnonzero(~(abs(values) <= BOUNDS[name])).tolist():
        if np.isnan(values[row]):
            raise table.fault(row, f"{name} is empty")
        hint = "; check that it is not the longitude" if name == "latitude" else ""
        raise table.fault(row, f"{name} is {values[row]:g}, beyond ±{BOUNDS[name]:,.0f}{hint}")


def _look_like_degrees(x: NDArray[np.float64], y: NDArray[np.float64]) -> bool:
    in_bounds = abs(x).max() <= 180 and abs(y).max() <= 180
    return bool(in_bounds and 0 < max(np.ptp(x), np.ptp(y)) < DEGREES_SPAN)


def _samples(table: Table, counts: NDArray[np.float64] | None) -> list[int | None]:
    if counts is None:
        return [None] * len(table.lines)
    is_count = (counts >= 0) & (counts <= MAX_SAMPLES) & (counts == np.floor(counts))
    for row in np.flatnonzero(~is_count & ~np.isnan(counts)).tolist():
        cell = table.columns["samples"][row]
        raise table.fault(row, f"samples is '{cell:.40}', not a whole number up to {MAX_SAMPLES:,}")
    return [None if np.isnan(count) else int(count) for count in counts.tolist()]


def _ids(table: Table) -> list[str]:
    given = table.columns.get("id", [""] * len(table.lines))
    rows: dict[str, int] = {}
    for row, cell in enumerate(given):
        name = cell or f"user-{row}"
        if len(name) > MAX_ID_LENGTH:
            raise table.fault(row, f"the id is longer than {MAX_ID_LENGTH} characters")
        if RESERVED_ID.fullmatch(name):
            raise table.fault(row, f"the id '{name}' names the sponsor or a UAV; choose another")
        if rows.setdefault(name, row) != row:
            raise table.fault(
                row, f"the id '{name}' is also on line {table.lines[rows[name]]}; make them differ"
            )
    return list(rows)


def _payout_addresses(table: Table) -> list[str | None]:
    # A column named just "address" may well hold street addresses.
    maybe = table.columns.get("address", [])
    is_payout = any(re.match("0[xX]|[0-9a-fA-F]{40}", cell) for cell in maybe)
    cells = table.columns.get("payout", maybe if is_payout else [])
    if not any(cells):
        return [None] * len(table.lines)

    from eth_utils.address import to_checksum_address

    addresses: list[str | None] = []
    for row, cell in enumerate(cells):
        if cell and not re.fullmatch("0[xX][0-9a-fA-F]{40}", cell):
            raise table.fault(row, f"the payout address '{cell:.50}' is not 0x and 40 hex digits")
        address, digits = to_checksum_address(cell) if cell else None, cell[2:]
        if address and digits not in (digits.lower(), digits.upper(), address[2:]):
            raise table.fault(row, f"the payout address {cell} fails its checksum; copy it again")
        if address and not int(address, 16):
            raise table.fault(row, "the payout address is zero, and money sent there is lost")
        addresses.append(address)
    return addresses
