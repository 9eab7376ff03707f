"""Results as JSON values."""

from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any


def jsonable(value: Any, name: str = "") -> Any:
    """Dataclasses become objects and bytes hexadecimal. Wei become decimal strings, because most
    readers of JSON round a number above 2^53."""
    if is_dataclass(value):
        return {key.name: jsonable(getattr(value, key.name), key.name) for key in fields(value)}
    if isinstance(value, list | tuple):
        return [jsonable(item, name) for item in value]
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    if isinstance(value, Path) or (isinstance(value, int) and name.endswith("_wei")):
        return str(value)
    return value
