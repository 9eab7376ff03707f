"""Write scenario.md from the scenario's own fields: `make docs`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from uavchain.fl.task.loading import SECTION_TYPES
from uavchain.fl.task.params import UavParams
from uavchain.fl.task.presets import PRESETS
from uavchain.fl.task.scenario import Scenario
from uavchain.fl.task.template import as_toml

INTRODUCTION = """\
# Scenario reference

<!-- `make docs` writes this page from the code. -->

A scenario is a preset's name or a TOML file in UTF-8. `uavchain init` writes one with every key.

- A file takes the keys that it leaves out from `preset = "NAME"`, or else from `default`.
- `--set KEY=VALUE` overrides one key, and `--set KEY=` unsets it.
- Paths in a file are relative to that file, and those in `--set` to the working directory.
- A key that is unknown, out of range or would have no effect is an error.
"""
SIGNS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
WORDS = {"array": "a list", "boolean": "`true`, `false`", "string": "a path"}


def page() -> str:
    lines = [
        INTRODUCTION,
        "## Presets",
        "",
        "| Preset | Differs from the defaults in |",
        "|---|---|",
    ]
    for name, sections in PRESETS.items():
        changes = [
            f"`{section}.{key} = {as_toml(value)}`"
            for section, keys in sections.items()
            for key, value in keys.items()
        ]
        lines.append(f"| `{name}` | {', '.join(changes) or 'nothing'} |")
    lines += ["", "## Top level", "", *table(Scenario, ["seed"])]
    for name, kind in {**SECTION_TYPES, "uavs.N": UavParams}.items():
        lines += ["", f"## [{name}]", "", str(kind.__doc__), "", *table(kind, kind.model_fields)]
    return "\n".join(lines) + "\n"


def table(kind: type[BaseModel], keys: Iterable[str]) -> list[str]:
    schema = kind.model_json_schema()["properties"]
    lines = ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
    for key in keys:
        field = kind.model_fields[key]
        default = "unset" if field.default is None else f"`{as_toml(field.default)}`"
        lines.append(f"| `{key}` | {default} | {values(schema[key])} | {field.description} |")
    return lines


def values(schema: dict[str, Any]) -> str:
    """What a key accepts, from its JSON schema."""
    if "anyOf" in schema:
        forms = [form for form in schema["anyOf"] if form["type"] != "null"]
        numeric = [form for form in forms if form["type"] in ("number", "array")]
        return ", or ".join(map(values, numeric or forms))
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    bounds = [f"{sign} {schema[name]:g}" for name, sign in SIGNS.items() if name in schema]
    return ", ".join(bounds) or WORDS[schema["type"]]


if __name__ == "__main__":
    Path(__file__).with_name("scenario.md").write_text(page(), encoding="utf-8")
