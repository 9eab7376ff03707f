"""A copy of a task for an auditor."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from .. import InputError
from ..chain.embedded.store import snapshot
from ..chain.remote import is_loopback
from .task import files
from .task.access import DEFAULT_DIRECTORY, PathName, TaskName, as_task
from .task.directory import PUBLIC_NAMES, TaskDirectory


def export(task: TaskName = DEFAULT_DIRECTORY, *, folder: PathName) -> Path:
    """Copy the task to a new folder, with no keys and nothing of its node's URL that is private."""
    directory, target = as_task(task).files, Path(folder).expanduser()
    manifest = directory.manifest()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists, and is not an empty folder. Name a new one.")
    directory.require_outside(target)
    with files.writing(target):
        parent = target.resolve().parent
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent, prefix=".uavchain-export-") as scratch:
            copy = TaskDirectory(Path(scratch) / "task")
            copy.root.mkdir()
            # The chain first: every round that it has settled is then already on disk.
            if manifest.node is None:
                snapshot(directory.chain_file, copy.chain_file)
            for name in PUBLIC_NAMES:
                _copy(directory.root / name, copy.root / name)
            if manifest.node is not None and not is_loopback(manifest.node):
                # Some hosted nodes put the credential in the host's name.
                files.write_json(copy.manifest_file, replace(manifest, node="withheld"))
            copy.root.replace(target.resolve())
    return target


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"))
    elif source.exists():
        shutil.copyfile(source, target)
