"""The outbox: the one transaction that is signed but not yet known to be mined."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Protocol, Self

from .. import WorkError


class Outbox(Protocol):
    """A place for one value. `save` must be atomic, and durable by the time it returns."""

    def load(self) -> bytes | None: ...
    def save(self, content: bytes, /) -> None: ...
    def clear(self) -> None: ...


class MemoryOutbox:
    """An outbox for work that need not survive its process."""

    def __init__(self) -> None:
        self.content: bytes | None = None

    def load(self) -> bytes | None:
        return self.content

    def save(self, content: bytes, /) -> None:
        self.content = content

    def clear(self) -> None:
        self.content = None


@dataclass(frozen=True)
class Pending:
    """One transaction in every version signed so far. They share a nonce, so one at most mines."""

    sender: str
    fields: dict[str, Any]
    """The newest version before signing, as eth-account takes it."""
    versions: list[str]
    """Each signed version in hexadecimal, oldest first. They differ in their fees alone."""

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        try:
            return cls(**json.loads(content))
        except (ValueError, TypeError) as error:
            raise WorkError(
                "The saved transaction is damaged. Wait until the sponsor has no pending "
                "transaction on the node, then delete the task's outbox file."
            ) from error
