"""A commented scenario file, with every key and its meaning."""

import os
import textwrap
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel

from ... import InputError
from .loading import SECTION_TYPES, load_scenario
from .params import UavParams
from .presets import PRESETS

WIDTH = 80


def init(file: str | os.PathLike[str] = "scenario.toml", preset: str = "default") -> Path:
    """Write a commented scenario that gives the preset's result. It never overwrites a file."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. Use one of {', '.join(PRESETS)}.")
    path, text = Path(file).expanduser(), commented(preset)
    try:
        stream = path.open("x", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error
    with stream:
        stream.write(text)
    return path


def commented(preset: str) -> str:
    """The preset as TOML. Keys that are unset or have no effect in it are commented out."""
    scenario = load_scenario(preset)
    ignored = scenario.ignored()
    lines = [
        *_comment("A uavchain scenario. Paths are relative to this file."),
        "",
        *_comment("The preset that supplies each key left out."),
        f'preset = "{preset}"',
        *_key(scenario, "seed", active=True),
    ]
    for name in SECTION_TYPES:
        section = getattr(scenario, name)
        lines += ["", "", *_comment(section.__doc__), f"[{name}]"]
        for key in type(section).model_fields:
            lines += _key(section, key, active=f"{name}.{key}" not in ignored)
    lines += ["", "", *_comment(UavParams.__doc__), "# [uavs.1]"]
    for key in UavParams.model_fields:
        lines += _key(UavParams(behaviour="absent", rounds=(2, 3)), key, active=False)
    return "\n".join(lines) + "\n"


def _key(section: BaseModel, key: str, *, active: bool) -> list[str]:
    value = getattr(section, key)
    line = f"{key} =" if value is None else f"{key} = {as_toml(value)}"
    meaning = _comment(type(section).model_fields[key].description)
    return ["", *meaning, line if active and value is not None else f"# {line}"]


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(text or "", WIDTH, initial_indent="# ", subsequent_indent="# ")


def as_toml(value: Any) -> str:
    if isinstance(value, str | bool | tuple):
        return tomlkit.item(list(value) if isinstance(value, tuple) else value).as_string()
    return f"{value:g}" if isinstance(value, float) and float(f"{value:g}") == value else str(value)
