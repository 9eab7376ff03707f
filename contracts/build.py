"""Compile the task contract into the artifact that ships with the package.

Run `npm ci` in this folder once, then `python -m uavchain.contracts.build`.
"""

import json
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import solcx

FOLDER = Path(__file__).parent
CONTRACT = "UavTask"
ARTIFACT = FOLDER / f"{CONTRACT}.json"
SETTINGS = {
    # The newest fork that the embedded chain runs.
    "evmVersion": "prague",
    "viaIR": True,
    "optimizer": {"enabled": True, "runs": 10_000},
    # Without a hash of the sources, the bytecode does not change with a comment.
    "metadata": {"bytecodeHash": "none"},
}
IMPORT = re.compile(r'^import\s[^;]*?"([^"]+)";', re.MULTILINE)


def read_sources() -> dict[str, str]:
    """The contract's source and all that it imports, by import path."""
    sources: dict[str, str] = {}
    pending = [f"{CONTRACT}.sol"]
    while pending:
        name = pending.pop()
        if name in sources:
            continue
        root = FOLDER / "node_modules" if name.startswith("@") else FOLDER
        sources[name] = (root / name).read_text(encoding="utf-8")
        for path in IMPORT.findall(sources[name]):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
            pending.append(beside if path.startswith(".") else path)
    return sources


def compile_contract(sources: Mapping[str, str], name: str) -> dict[str, Any]:
    """The ABI, creation code and runtime code of contract `name` in the source `name`.sol."""
    wanted = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]
    output = solcx.compile_standard(
        {
            "language": "Solidity",
            "sources": {path: {"content": text} for path, text in sources.items()},
            "settings": SETTINGS | {"outputSelection": {f"{name}.sol": {name: wanted}}},
        },
        solc_binary=FOLDER / "solc.js",
    )["contracts"][f"{name}.sol"][name]
    return {
        "abi": output["abi"],
        "bytecode": "0x" + output["evm"]["bytecode"]["object"],
        "deployedBytecode": "0x" + output["evm"]["deployedBytecode"]["object"],
    }


def build() -> dict[str, Any]:
    """The artifact, as the sources give it today."""
    sources = read_sources()
    (version,) = re.findall(r"constant VERSION = (\d+);", sources[f"{CONTRACT}.sol"])
    package = json.loads((FOLDER / "node_modules/solc/package.json").read_text(encoding="utf-8"))
    return {
        "contractName": CONTRACT,
        "version": int(version),
        "solc": package["version"],
        "settings": SETTINGS,
        **compile_contract(sources, CONTRACT),
    }


if __name__ == "__main__":
    ARTIFACT.write_text(json.dumps(build(), indent=1) + "\n", encoding="utf-8")
