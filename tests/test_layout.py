"""The layers import one way only, and the package list is complete."""

import ast
import importlib.util
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted(
    file
    for folder in ("chain", "cli", "contracts", "fl", "game")
    for file in (ROOT / folder).rglob("*.py")
    if not any(part == "node_modules" or part[0] == "." for part in file.relative_to(ROOT).parts)
)

# Each layer, with all that it may import. The first match names a module's layer.
LAYERS = {
    "contracts": set(),
    "chain": {"contracts"},
    "game": set(),
    "fl.learn": set(),
    "fl.experiments": {"fl", "fl.learn", "game", "chain"},
    "fl": {"fl.learn", "game", "chain"},
    "cli": {"fl.experiments", "fl", "fl.learn", "game", "chain"},
}


def package_of(file):
    return ".".join(("uavchain", *file.relative_to(ROOT).parent.parts))


def layer_of(module):
    return next((layer for layer in LAYERS if f"{module}.".startswith(f"uavchain.{layer}.")), None)


def forbidden_imports(source, package):
    own, found = layer_of(package), []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            found += [f"{base}.{alias.name}" for alias in node.names]
    return [
        name
        for name in found
        if layer_of(name) not in (None, own, *LAYERS[own])
        or (name.split(".")[0] in ("torch", "torchvision") and own != "fl.learn")
    ]


def test_imports_run_one_way():
    faults = {file: forbidden_imports(file.read_text(), package_of(file)) for file in SOURCES}
    assert {file: names for file, names in faults.items() if names} == {}


@pytest.mark.parametrize(
    ("package", "source"),
    [
        ("uavchain.game.market", "from ...chain import client"),
        ("uavchain.fl.learn", "def f():\n from .. import runner"),
        ("uavchain.fl.task", "import torch.nn"),
        ("uavchain.fl", "from .experiments import grid"),
    ],
)
def test_an_import_the_wrong_way_is_noticed(package, source):
    assert forbidden_imports(source, package)


def test_every_package_is_shipped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    listed = set(project["tool"]["setuptools"]["packages"])
    scripts = {"uavchain.contracts.proofs", "uavchain.fl.learn.mnist_subset"}
    assert listed == {"uavchain", *map(package_of, SOURCES)} - scripts
