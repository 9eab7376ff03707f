"""The numbers of a users file, with a decimal point or a decimal comma throughout."""

import re

import numpy as np
from numpy.typing import NDArray

from .users_table import Table

UNITS = {"x": "m", "y": "m", "latitude": "°", "longitude": "°", "samples": ""}
HEMISPHERES = {"latitude": {"N": "", "S": "-"}, "longitude": {"E": "", "W": "-"}}
_GROUPS = " '\u2019\u00a0\u202f"
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?[0-9])([0-9]*|[1-9][0-9]{{0,2}}([{other}{_GROUPS}][0-9]{{3}})+)"
        rf"([{mark}][0-9]*)?([eE][+-]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", other + _GROUPS) for mark, other in (".,", ",.")}


def read_numbers(table: Table, names: list[str]) -> dict[str, NDArray[np.float64]]:
    """Read these columns; an empty cell is NaN. A file that could mean two things is refused."""
    cells = {name: [_bare(cell, name) for cell in table.columns[name]] for name in names}
    flat = [cell for row in zip(*cells.values(), strict=True) for cell in row]
    misfits = {
        mark: next((i for i, cell in enumerate(flat) if cell and not form.fullmatch(cell)), None)
        for mark, form in _FORMS.items()
    }

    def refuse(index: int, problem: str) -> Exception:
        row, column = divmod(index, len(names))
        return table.fault(
            row, f"{names[column]} is '{table.columns[names[column]][row]:.40}'{problem}"
        )

    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks:
        index = max(misfit or 0 for misfit in misfits.values())
        if any(form.fullmatch(flat[index]) for form in _FORMS.values()):
            raise refuse(index, ", with another decimal mark than the numbers before it")
        raise refuse(index, ", which is not a number")

    marked = next((i for i, cell in enumerate(flat) if "." in cell or "," in cell), None)
    if len(marks) == 2 and marked is not None:
        # Every mark in the file is followed by three digits, so it may group thousands.
        mark = "." if "." in flat[marked] else ","
        is_usual = mark == "." and table.separator != ";"
        in_degrees = names[marked % len(names)] in HEMISPHERES
        on_all = table.separator != "," and all(
            mark in c for c in cells[names[0]] + cells[names[1]]
        )
        if not (is_usual or in_degrees or on_all):
            raise refuse(
                marked,
                f", in which '{mark}' could mark decimals or thousands. Save the numbers without "
                "thousands separators, or with other than three decimals",
            )
        marks = [mark]
    plain = _TO_PYTHON[marks[0]]
    return {
        name: np.array([float(cell.translate(plain) or "nan") for cell in column])
        for name, column in cells.items()
    }


def _bare(cell: str, name: str) -> str:
    """The cell without a spreadsheet's text prefix, its unit or its hemisphere."""
    if cell[:1].isdigit() and cell[-1:].isdigit():
        return cell
    bare = cell.removeprefix("'").replace("\u2212", "-")
    for letter, sign in HEMISPHERES.get(name, {}).items():
        if letter in (bare[:1], bare[-1:]):
            bare = sign + bare.strip(letter + " ")
    return bare.removesuffix(UNITS[name]).strip() or cell
