"""A task's directory: the name of every file in it, and its one writer.

task.json            the format, the chain, the contract and every account's address
plan.json            the scenario, the market and who sold which samples
chain.sqlite         the embedded chain, if the task uses it
model.safetensors    the latest settled model
rounds/N/            the merged model, the uploads, their signed notices and the record
private/             keys, the node's URL, the transaction in flight and the fleet's state
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from ... import InputError, WorkError
from . import files
from .plan import Plan

FORMAT = 1
LOCK_WAIT_S = 2
PUBLIC_NAMES = ("task.json", "plan.json", "factory.py", "model.safetensors", "rounds")
RESERVED_NAMES = (*PUBLIC_NAMES, "chain.sqlite", "private")


@dataclass(frozen=True)
class Manifest:
    stage: Literal["preparing", "prepared", "deployed"]
    """Nothing is sent to a chain until all the task's files are `prepared`."""
    task_id: str = ""
    chain_id: int = 0
    node: str | None = None
    """The node's scheme, host and port; None for the embedded chain."""
    contract: str | None = None
    addresses: dict[str, str] = field(default_factory=dict)
    """Each account's address, by id."""
    format: int = FORMAT


@dataclass(frozen=True)
class Secrets:
    keys: dict[str, str] = field(repr=False)
    """Each private key, by id. A sponsor's own key is never among them."""
    rpc: str | None = field(repr=False)
    keystore: Path | None


@dataclass(frozen=True)
class _Format:
    format: int


@dataclass(frozen=True)
class RoundFiles:
    folder: Path

    @property
    def record(self) -> Path:
        """Written last: the round's other files are whole if this one exists."""
        return self.folder / "record.json"

    @property
    def model(self) -> Path:
        return self.folder / "model.safetensors"

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads.safetensors"

    @property
    def notices(self) -> Path:
        return self.folder / "notices.json"


class TaskDirectory:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest_file = root / "task.json"
        self.plan_file = root / "plan.json"
        self.factory_file = root / "factory.py"
        self.chain_file = root / "chain.sqlite"
        self.model_file = root / "model.safetensors"
        self.report_file = root / "report.html"
        self.private = root / "private"
        self.secrets_file = self.private / "keys.json"
        self.outbox_file = self.private / "outbox.json"
        self.image_cache = self.private / "images.cache"

    def round(self, number: int) -> RoundFiles:
        """Round 0 holds the initial model."""
        return RoundFiles(self.root / "rounds" / str(number))

    def state_file(self, number: int) -> Path:
        """What round `number` hands to the next. It is deleted once that one is wrapped up."""
        return self.private / f"state-{number}.safetensors"

    def find_manifest(self) -> Manifest | None:
        """The manifest, or None if no task got as far as being prepared here."""
        if not self.manifest_file.exists():
            return None
        if (found := files.read_json(self.manifest_file, _Format).format) > FORMAT:
            raise InputError(
                f"{self.root} holds a task of format {found}, and this release reads up to "
                f"{FORMAT}. Upgrade uavchain."
            )
        manifest = files.read_json(self.manifest_file, Manifest)
        return None if manifest.stage == "preparing" else manifest

    def manifest(self) -> Manifest:
        if (manifest := self.find_manifest()) is None:
            raise InputError(
                f"There is no task in {self.root}. Run `uavchain deploy`, or name the task's "
                "directory with --dir."
            )
        return manifest

    def plan(self) -> Plan:
        return files.read_json(self.plan_file, Plan)

    def plan_hash(self) -> bytes:
        return hashlib.sha256(files.read(self.plan_file)).digest()

    def deployed_plan(self, plan_hash: bytes) -> Plan:
        if self.plan_hash() != plan_hash:
            problem = "is not the plan whose hash the contract holds"
            raise files.DamagedFileError(self.plan_file, problem)
        return self.plan()

    def secrets(self) -> Secrets:
        if not self.secrets_file.exists():
            raise InputError(
                f"{self.root} holds no keys: it is an exported copy, which can only be read. "
                "Use the task's own directory."
            )
        return files.read_json(self.secrets_file, Secrets)

    def require_vacant(self) -> None:
        """Refuse a place where a new task would overwrite anything but its own unfinished start."""
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root} is a file. Name a folder with --dir.")
        if self.find_manifest() is not None:
            raise InputError(
                f"{self.root} already holds a task, and its keys may own money. Name another "
                "folder with --dir."
            )
        taken = [name for name in RESERVED_NAMES if (self.root / name).exists()]
        if taken and not self.manifest_file.exists():
            raise InputError(
                f"{self.root} already holds {taken[0]}, which a new task would overwrite. Name "
                "another folder with --dir."
            )

    def require_outside(self, output: Path) -> None:
        """Refuse to write an output over, or among, the task's own files."""
        own = [(self.root / name).resolve() for name in RESERVED_NAMES]
        if any(output.resolve().is_relative_to(path) for path in own):
            raise InputError(f"{output} is, or lies among, the task's own files. Name another.")

    def save_secrets(self, secrets: Secrets) -> None:
        with files.writing(self.private):
            self.private.mkdir(mode=0o700, exist_ok=True)
        files.write(self.private / ".gitignore", b"*\n")
        files.write_json(self.secrets_file, secrets, files.PRIVATE)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the one writer. The system frees the lock of a process that dies."""
        lock = FileLock(self.root / ".lock", timeout=LOCK_WAIT_S)
        with files.writing(self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise WorkError(
                    f"Another uavchain command is working on {self.root}. Wait for it to end."
                ) from None
        try:
            yield
        finally:
            lock.release()
