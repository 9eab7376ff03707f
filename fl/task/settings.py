"""Settings as users write them, in a TOML file or as KEY=VALUE, read into dotted keys."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any

from ... import InputError

Settings = dict[str, Any]

MAX_FILE_CHARS = 1_000_000
PATH_KEYS = ("users.file", "data.dir")
FUNCTION_KEYS = ("market.mechanism", "model.factory")


def read_settings(file: Path) -> Settings:
    """The file's settings. Its paths are relative to its own folder."""
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_FILE_CHARS + 1)
        if len(text) > MAX_FILE_CHARS:
            raise InputError(f"{file} is over a scenario's limit of {MAX_FILE_CHARS:,} characters.")
        if not text.strip():
            raise InputError(f"{file} is empty. `uavchain init` writes a scenario to edit.")
        tables = tomllib.loads(text, parse_float=Decimal)
    except OSError as error:
        raise InputError(f"Cannot read the scenario {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{file} is not valid TOML: {error}. Write numbers as 0.5, text in straight quotes "
            "and paths with forward slashes."
        ) from error
    return anchored(flatten(tables), file.parent)


def parse_assignments(assignments: Iterable[str]) -> Settings:
    """Settings from KEY=VALUE strings. The last value for a key stands."""
    settings = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"'{assignment}' is not KEY=VALUE. For example: --set task.rounds=4")
        is_path = text and key.lower() in PATH_KEYS
        settings[key.lower()] = text if is_path else parse_value(text)
    return settings


def parse_value(text: str) -> Any:
    """A TOML value, a list without its brackets, or else bare text. Empty text unsets a key."""
    if not text:
        return None
    if text == "nan":  # a behaviour, and no key takes the number
        return text
    for form in (text, f"[{text}]"):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {form}", parse_float=Decimal)["value"]
    return text


def flatten(tables: Mapping[Any, Any], prefix: str = "") -> Settings:
    """Nested tables as lower-case dotted keys with plain Python values."""
    settings: Settings = {}
    for name, value in tables.items():
        key = f"{prefix}{name}".lower()
        found = flatten(value, f"{key}.") if isinstance(value, Mapping) else {key: _plain(value)}
        if twice := sorted(found.keys() & settings.keys()):
            raise InputError(f"{twice[0]} is set twice. Remove one.")
        settings |= found
    return settings


def nest(settings: Settings) -> dict[str, Any]:
    """The inverse of `flatten`, leaving out unset keys."""
    tables: dict[str, Any] = {}
    for key, value in settings.items():
        if value is not None:
            *sections, name = key.split(".")
            table = tables
            for section in sections:
                table = table.setdefault(section, {})
            table[name] = value
    return tables


def anchored(settings: Settings, folder: Path) -> Settings:
    """The settings with each relative path taken from `folder`."""
    result = dict(settings)
    for key in (*PATH_KEYS, *FUNCTION_KEYS):
        if isinstance(text := settings.get(key), str):
            result[key] = str(folder.absolute() / Path(text).expanduser())
    return result


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # a NumPy number or array
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value
