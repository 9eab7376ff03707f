"""Finished trials on disk, each under a digest of everything that decides it.

So a comparison resumes where it stopped, and can never pick up the result of another scenario,
another users file, mechanism or data set, or another version of the code.
"""

import hashlib
import platform
import re
import uuid
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ... import InputError
from ..learn import data as datasets
from ..learn.params import DataParams
from ..task.plugins import function_file
from ..task.scenario import Scenario
from .measures import Measure, Outcome

TRIALS = "trials"

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("uavchain", "numpy", "scipy", "scikit-learn", "torch")
_OUTCOME = TypeAdapter(Outcome)


@cache
def code_digest() -> str:
    """Of the source that computes results: it changes where a version number may not."""
    files = (file for layer in ("game", "fl") for file in (_PACKAGE / layer).rglob("*.py"))
    return _digest(map(Path.read_bytes, sorted(files)))


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in _LIBRARIES}
    return found | {"python": platform.python_version(), "source_sha256": code_digest()}


def inputs_digest(scenario: Scenario) -> str:
    """Of the code, and of the files that a scenario names."""
    files = [scenario.users.file] if scenario.users.file else []
    try:
        for spec in filter(None, (scenario.market.mechanism, scenario.model.factory)):
            files += _with_neighbours(function_file(spec))
        return _digest([code_digest().encode(), *map(Path.read_bytes, files)])
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _with_neighbours(source: Path) -> list[Path]:
    """A Python file, and those beside it that it might import because it mentions their names."""
    found, beside = [source], sorted(source.parent.glob("*.py"))
    for file in found:
        words = set(re.findall(r"\w+", file.read_text("utf-8", errors="replace")))
        found += [other for other in beside if other.stem in words and other not in found]
    return found


def data_digest(params: DataParams, *, trained_on: bool) -> str:
    """Of the images, or only of their shape and number where nothing is trained."""
    if not trained_on:
        return _digest([repr(datasets.describe(params)).encode()])
    data = datasets.load(params)
    return _digest(part.digest for part in (data.train, data.validation, data.test))


def trial_key(measure: Measure, scenario: Scenario, inputs: str, data: str) -> str:
    parts = (measure, scenario.model_dump_json(), inputs, data, repr(versions()))
    return _digest(part.encode() for part in parts)


def open_store(folder: Path) -> Path:
    """The folder's trials. A folder that holds somebody else's results is left alone."""
    trials = folder / TRIALS
    if not trials.is_dir() and any(folder.glob("results*")):
        raise InputError(f"{folder} already holds results of something else. Choose another --out.")
    try:
        trials.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    return trials


def load(trials: Path, key: str) -> Outcome | None:
    """A finished trial. One that is missing or damaged is simply run again."""
    try:
        outcome = _OUTCOME.validate_json((trials / f"{key}.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return outcome if outcome.metrics or outcome.failure else None


def save(trials: Path, key: str, outcome: Outcome) -> None:
    draft = trials / f"{uuid.uuid4().hex}.tmp"
    draft.write_bytes(_OUTCOME.dump_json(outcome))
    draft.replace(trials / f"{key}.json")


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
