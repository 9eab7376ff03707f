"""A scenario from a preset or a file, with overrides. Any fault is one error that names its key."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ... import InputError
from .params import UavParams
from .presets import PRESETS
from .scenario import SECTIONS, Scenario
from .settings import Settings, anchored, flatten, nest, read_settings

SECTION_TYPES = {name: type(getattr(Scenario(), name)) for name in SECTIONS}
KEYS = (
    "seed",
    *(f"{name}.{key}" for name, kind in SECTION_TYPES.items() for key in kind.model_fields),
    *(f"uavs.N.{key}" for key in UavParams.model_fields),
)

Source = Scenario | str | os.PathLike[str]
Overrides = Mapping[str, Any]


def load_scenario(
    source: Source = "default", overrides: Overrides | None = None, *, allow_ignored: bool = False
) -> Scenario:
    """Read a preset, a TOML file or a Scenario, and apply overrides such as {"task.rounds": 4}.

    An override of None unsets its key. A key that would have no effect is an error, unless
    `allow_ignored`.
    """
    inherited, written = _read(source)
    overridden = anchored(flatten(overrides or {}), Path.cwd())
    scenario = _validate(inherited | written | overridden)
    if not allow_ignored:
        # A file may spell out a value that it would inherit anyway, as `init` does.
        unchanged = Scenario.model_validate(nest(inherited))
        for key, reason in scenario.ignored().items():
            if overridden.get(key) is not None or (
                key in written.keys() - overridden.keys()
                and value_of(scenario, key) != value_of(unchanged, key)
            ):
                raise InputError(f"{key} would be ignored, because {reason}.")
    return scenario


def value_of(scenario: Scenario, key: str) -> Any:
    """The value under a dotted key."""
    if key.startswith("uavs."):
        _, index, name = key.split(".")
        return getattr(scenario.uavs.get(int(index), UavParams()), name)
    return reduce(getattr, key.split("."), scenario)


def _read(source: Source) -> tuple[Settings, Settings]:
    """The settings that a source inherits, and those that its author wrote."""
    if isinstance(source, Scenario):
        return flatten(source.model_dump(exclude_defaults=True)), {}
    if isinstance(source, str) and source in PRESETS:
        return flatten(PRESETS[source]), {}
    file = Path(source).expanduser()
    if not file.exists():
        raise InputError(
            f"{source} is neither a file nor a preset ({', '.join(PRESETS)}). "
            "`uavchain init` writes a scenario file."
        )
    written = read_settings(file)
    preset = str(written.pop("preset", "default"))
    if preset not in PRESETS:
        raise InputError(f"{file} names the preset '{preset}'. Use one of {', '.join(PRESETS)}.")
    return flatten(PRESETS[preset]), written


def _validate(settings: Settings) -> Scenario:
    for key in settings:
        _check_known(key)
    try:
        scenario = Scenario.model_validate(nest(settings))
    except ValidationError as error:
        raise InputError(_explain(error, settings)) from error
    for key, value in settings.items():
        items = value if isinstance(value, list) else [value]
        is_flag = isinstance(value_of(scenario, key), bool)
        if not is_flag and any(isinstance(item, bool) for item in items):
            raise InputError(f"{key} takes a number, not true or false.")
    return scenario


def _check_known(key: str) -> None:
    general = re.sub(r"^uavs\.(0|[1-9][0-9]{0,5})\.", "uavs.N.", key)
    if general in KEYS:
        return
    name = general.rpartition(".")[2]
    close = [known for known in KEYS if known.endswith(f".{name}") or known == name]
    close = close or get_close_matches(general, KEYS, n=1)
    remedy = f"Did you mean {' or '.join(close)}?" if close else "`uavchain init` lists every key."
    raise InputError(f"{key} is not a scenario key. {remedy}")


def _explain(error: ValidationError, settings: Settings) -> str:
    # A key that takes a number or a list fails once as each; a broken bound says the most.
    first = min(error.errors(), key=lambda problem: problem["type"].endswith("_type"))
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    place = ".".join(map(str, first["loc"]))
    key = next((key for key in settings if f"{place}.".startswith(f"{key}.")), None)
    if key is None:
        return f"{message}."
    return f"{key} is {_shown(settings[key])}, but {message.replace('Input should', 'it should')}."


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value[:6]))}{', ...' * (len(value) > 6)}]"
    return f"'{value}'" if isinstance(value, str) else str(value)
