"""CSV files in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from ... import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write the rows. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    try:
        stream = file.open("w", newline="", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from error
    with stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
