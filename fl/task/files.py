"""Files that survive a kill, a power cut or a full disk: each is whole, old or new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ... import WorkError

T = TypeVar("T")

PUBLIC, PRIVATE = 0o666, 0o600


class DamagedFileError(WorkError):
    """A file of the task is missing, or is not as it was written."""

    def __init__(self, file: Path, problem: str) -> None:
        self.file, self.problem = file, problem
        super().__init__(f"{file} {problem}. Restore it from a copy.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain a failure of the file system."""
    try:
        yield
    except OSError as error:
        raise WorkError(
            f"Cannot write {path}: {error.strerror}. Nothing is lost: free some space or allow "
            "the write, and run the command again."
        ) from error


def write(file: Path, content: bytes, mode: int = PUBLIC) -> None:
    """Replace a file atomically and durably. Only one process may write to its folder."""
    draft = file.with_name(f".{file.name}.draft")
    with writing(file):
        if not file.parent.is_dir():
            file.parent.mkdir(parents=True)
            _sync(file.parent.parent)
        try:
            draft.unlink(missing_ok=True)
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
        _sync(file.parent)


def remove(file: Path) -> None:
    with writing(file):
        if file.exists():
            file.unlink()
            _sync(file.parent)


def read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise DamagedFileError(file, f"cannot be read ({error.strerror})") from error


def write_json(file: Path, value: object, mode: int = PUBLIC) -> None:
    write(file, to_json(value), mode)


def to_json(value: object) -> bytes:
    return _adapter(type(value)).dump_json(value)


def read_json(file: Path, kind: type[T]) -> T:
    try:
        return _adapter(kind).validate_json(read(file))
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
    # Raised out here, because pydantic's error quotes the file, which may hold keys.
    raise DamagedFileError(file, f"is damaged ({problem})")


@dataclass(frozen=True)
class FileOutbox:
    """Where the transaction in flight is kept."""

    file: Path

    def load(self) -> bytes | None:
        return read(self.file) if self.file.exists() else None

    def save(self, content: bytes, /) -> None:
        write(self.file, content)

    def clear(self) -> None:
        remove(self.file)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _sync(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
