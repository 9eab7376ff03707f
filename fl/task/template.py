"""Every scenario key with its meaning: as a commented file, and as the reference page."""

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
from .scenario import Scenario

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


def reference() -> str:
    """Markdown tables of every key and preset."""
    lines = ["## Top level", "", *_table(Scenario, ["seed"])]
    for name, kind in {**SECTION_TYPES, "uavs.N": UavParams}.items():
        lines += [
            "",
            f"## [{name}]",
            "",
            str(kind.__doc__),
            "",
            *_table(kind, [*kind.model_fields]),
        ]
    lines += ["", "## Presets", "", "| Preset | Differs from the defaults in |", "|---|---|"]
    for name, sections in PRESETS.items():
        changes = [
            f"`{section}.{key} = {_toml(value)}`"
            for section, keys in sections.items()
            for key, value in keys.items()
        ]
        lines.append(f"| `{name}` | {', '.join(changes) or 'nothing'} |")
    return "\n".join(lines) + "\n"


def _key(section: BaseModel, key: str, *, active: bool) -> list[str]:
    value = getattr(section, key)
    line = f"{key} =" if value is None else f"{key} = {_toml(value)}"
    meaning = _comment(type(section).model_fields[key].description)
    return ["", *meaning, line if active and value is not None else f"# {line}"]


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(text or "", WIDTH, initial_indent="# ", subsequent_indent="# ")


def _toml(value: Any) -> str:
    if isinstance(value, str | bool | tuple):
        return tomlkit.item(list(value) if isinstance(value, tuple) else value).as_string()
    return f"{value:g}" if isinstance(value, float) and float(f"{value:g}") == value else str(value)


def _table(kind: type[BaseModel], keys: list[str]) -> list[str]:
    schema = kind.model_json_schema()["properties"]
    lines = ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
    for key in keys:
        field = kind.model_fields[key]
        default = "unset" if field.default is None else f"`{_toml(field.default)}`"
        lines.append(f"| `{key}` | {default} | {_values(schema[key])} | {field.description} |")
    return lines


def _values(schema: dict[str, Any]) -> str:
    """What a key accepts, from its JSON schema."""
    if "anyOf" in schema:
        forms = [form for form in schema["anyOf"] if form["type"] != "null"]
        numeric = [form for form in forms if form["type"] in ("number", "array")]
        return ", or ".join(map(_values, numeric or forms))
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ", ".join(f"`{choice}`" for choice in choices)
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    bounds = [f"{sign} {schema[name]:g}" for name, sign in signs.items() if name in schema]
    words = {"array": "a list", "boolean": "`true`, `false`", "string": "a path"}
    return ", ".join(bounds) or words.get(schema["type"], "a number")
