"""A user's own function, named in a scenario as "file.py:function"."""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ... import InputError


def function_file(spec: str) -> Path:
    """The file that a "file.py:function" names."""
    file, _, name = spec.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"'{spec}' should name a function in a file, as in my_file.py:function.")
    if not Path(file).is_file():
        raise InputError(f"There is no file {file}. A scenario's paths are relative to its folder.")
    return Path(file)


def load_function(spec: str) -> Callable[..., Any]:
    """Run the file, and return its function."""
    file, name = function_file(spec), spec.rpartition(":")[2]
    try:
        function = runpy.run_path(str(file)).get(name)
    except Exception as error:
        raise InputError(f"{file} fails when run: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{file} defines no function named {name}.")
    return function
