"""The columns of a users file, found by their headers in a CSV as spreadsheets save it."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ... import InputError
from .positions import MAX_USERS

MAX_FILE_BYTES = 64 * 2**20
MAX_TITLE_LINES = 50
SEPARATORS = ",;\t| "

# Headers in lower case, letters and digits only. For a column, an earlier pattern wins.
_METRES = "(m|metres?|meters?)?"
_DEGREES = "(deg|degrees?|dd|wgs84)?"
_PLACE = "(pos|position|coord|coordinate)?"
HEADERS = {
    "x": [f"(user)?{_PLACE}x{_PLACE}{_METRES}", f"(utm)?east(ing)?{_METRES}"],
    "y": [f"(user)?{_PLACE}y{_PLACE}{_METRES}", f"(utm)?north(ing)?{_METRES}"],
    "latitude": [f"(user|gps|decimal)?lat(itude)?{_DEGREES}n?"],
    "longitude": [f"(user|gps|decimal)?(lon|lng|long|longitude){_DEGREES}e?"],
    "id": ["userid", "id", "(device|node|client|ue|sensor)id", "user", "(user)?name", "label"],
    "samples": ["(n|num|numberof|noof|data)?samples(held|count)?", "samplecount"],
    "payout": ["(payout|payment|wallet|eth|ethereum)(address|addr)?"],
    "address": ["address|addr"],
}
_TOTAL = re.compile("((grand |sub)?totals?|sum|average|mean):?", re.IGNORECASE)
_OTHER_UNIT = re.compile("[xy](km|cm|mm|ft|feet|mi|miles|yd|deg|degrees)")


@dataclass(frozen=True)
class Table:
    """The cells of each known column, and the line on which each row starts."""

    file: Path
    separator: str
    lines: list[int]
    columns: dict[str, list[str]]

    def fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.lines[row]}: {problem}.")


def read_table(file: Path) -> Table:
    """Skip whatever stands above the header, empty rows, comments and repeats of the header."""
    stream = io.StringIO(_read_text(file), newline="")
    title_lines, separator, header = _find_header(file, stream)
    places = _places(file, header)
    width = max(index for index, name in enumerate(header) if name) + 1
    table = Table(file, separator, [], {name: [] for name in places})
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    next_line, last_row = title_lines + 2, []
    try:
        for row in reader:
            line, next_line = next_line, title_lines + 2 + reader.line_num
            cells = [cell.strip() for cell in row]
            is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
            if not any(cells) or cells == header or is_comment:
                continue
            table.lines.append(line)
            last_row = cells
            if any(cells[width:]):
                raise table.fault(
                    -1,
                    f"it has more cells than the header's {width}. If a cell holds "
                    f"{separator!r}, as a decimal comma does, put it in quotes",
                )
            if len(table.lines) > MAX_USERS:
                raise InputError(f"{file} has more than {MAX_USERS:,} users, which is the limit.")
            cells += [""] * (width - len(cells))
            for name, place in places.items():
                table.columns[name].append(cells[place])
    except csv.Error as error:
        raise InputError(f"{file}, line {next_line}: check its quotes ({error}).") from error
    if not table.lines:
        raise InputError(f"{file} has a header but no users.")
    if _TOTAL.fullmatch(label := next(filter(None, last_row))):
        raise table.fault(-1, f"'{label}' looks like a summary row. Delete it, or rename the user")
    return table


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{file} is over {MAX_FILE_BYTES >> 20} MiB. Drop its other columns.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read users.file {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{file} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _find_header(file: Path, stream: io.StringIO) -> tuple[int, str, list[str]]:
    """The number of lines above the header, the separator, and the header's cells."""
    for index, line in enumerate(islice(stream, MAX_TITLE_LINES)):
        for separator in SEPARATORS:
            text = line[: csv.field_size_limit()]
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            found = [_matches(cells, name) for name in ("x", "y", "latitude", "longitude")]
            # Split at spaces, a title such as "Users by x and y" must not pass for a header.
            is_title = separator == " " and not all(
                any(_matches([cell], name) for name in HEADERS) for cell in cells if cell
            )
            if (all(found[:2]) or all(found[2:])) and not is_title:
                return index, separator, [cell.strip() for cell in cells]
            if other := [cell for cell in cells if _OTHER_UNIT.fullmatch(_plain(cell))]:
                raise InputError(
                    f"{file}, line {index + 1}: '{other[0].strip()}' is not in metres. Give x and "
                    "y in metres, or latitude and longitude."
                )
    raise InputError(
        f"{file} has no header row that names x and y (in metres), or latitude and longitude. "
        "Add one, such as: id,x,y"
    )


def _places(file: Path, header: list[str]) -> dict[str, int]:
    places = {}
    for name in HEADERS:
        if len(found := _matches(header, name)) > 1:
            both = " and ".join(f"'{header[place]}'" for place in found[:2])
            raise InputError(f"{file} has two columns for {name}, {both}. Rename or remove one.")
        if found:
            places[name] = found[0]
    return places


def _matches(header: list[str], name: str) -> list[int]:
    plain = [_plain(cell) for cell in header]
    for pattern in HEADERS[name]:
        if found := [place for place, cell in enumerate(plain) if re.fullmatch(pattern, cell)]:
            return found
    return []


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())
