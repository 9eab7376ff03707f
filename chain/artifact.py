"""The compiled task contract, which ships with the package so that users need no compiler."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any


@dataclass(frozen=True)
class Artifact:
    version: int
    """Of the contract's rules; the deployed contract reports the same through `VERSION()`."""
    abi: list[dict[str, Any]]
    creation_code: bytes
    runtime_code: bytes
    """The same for every deployment, since the contract has no immutables."""


@cache
def load_artifact() -> Artifact:
    file = resources.files("uavchain.contracts") / "UavTask.json"
    fields = json.loads(file.read_text(encoding="utf-8"))
    return Artifact(
        version=fields["version"],
        abi=fields["abi"],
        creation_code=bytes.fromhex(fields["bytecode"].removeprefix("0x")),
        runtime_code=bytes.fromhex(fields["deployedBytecode"].removeprefix("0x")),
    )
