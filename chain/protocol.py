"""What the parties to a task agree on and tell each other, as the contract understands it."""

from dataclasses import dataclass
from enum import IntEnum

from .. import InputError

FULL_ACCURACY_BP = 10_000
FULL_SHARE_PPM = 1_000_000
MIN_FLEET = 2
MAX_FLEET = 500
MAX_BUDGET_WEI = 2**120 - 1
MAX_ROUNDS = 2**24 - 1
MAX_SEATS = 2**16 - 1
MAX_SKIPS = 2**16 - 1
MAX_SECONDS = 2**32 - 1
MAX_USER_SAMPLES = 2**32 - 1
MAX_UAV_SAMPLES = 2**40 - 1
HASH_BYTES = 32
NO_HASH = bytes(HASH_BYTES)


class Phase(IntEnum):
    """Every phase after RUNNING is final, and says why the task closed."""

    ENROLLING = 0
    RUNNING = 1
    COMPLETED = 2
    """The last round settled."""
    FINISHED = 3
    """The committee ended the task early."""
    ABANDONED = 4
    """No round settled for `idle_s`."""
    CANCELLED = 5
    """By the sponsor, before the start."""


class Role(IntEnum):
    SPONSOR = 1
    UAV = 2
    USER = 3


class Status(IntEnum):
    """What a UAV did in a round."""

    ABSENT = 0
    UPLOADED = 1
    SKIPPED = 2


def require_whole(name: str, value: int, least: int, most: int) -> None:
    """Raise `InputError` unless `value` is an int from `least` to `most`."""
    if not isinstance(value, int) or not least <= value <= most:
        raise InputError(
            f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}."
        )


def _require_hash(name: str, value: bytes) -> None:
    if not isinstance(value, bytes) or len(value) != HASH_BYTES:
        raise InputError(f"{name} must be {HASH_BYTES} bytes, not {value!r}.")


@dataclass(frozen=True)
class Terms:
    """What the contract fixes at its creation, in the order of its `Terms` struct."""

    task_id: bytes
    """Random, so that no signature is valid again on a node that was reset."""
    initial_model: bytes
    validation_hash: bytes
    plan_hash: bytes
    rounds: int
    committee_size: int = 5
    """A smaller fleet is its own committee."""
    max_skips: int = 2
    turn_s: int = 3600
    """How long a committee has before anyone may pass its turn."""
    idle_s: int = 7 * 24 * 3600
    """How long a round may stay open before anyone may close the task."""

    def __post_init__(self) -> None:
        for name in ("task_id", "initial_model", "validation_hash", "plan_hash"):
            _require_hash(name, getattr(self, name))
        require_whole("rounds", self.rounds, 1, MAX_ROUNDS)
        require_whole("committee_size", self.committee_size, 1, MAX_SEATS)
        require_whole("max_skips", self.max_skips, 0, MAX_SKIPS)
        require_whole("turn_s", self.turn_s, 1, MAX_SECONDS - 1)
        require_whole("idle_s", self.idle_s, self.turn_s + 1, MAX_SECONDS)


@dataclass(frozen=True)
class Score:
    """One UAV's line in a result. The contract uses `accuracy_bp` only for an upload."""

    status: Status
    accuracy_bp: int = 0
    model_hash: bytes = NO_HASH

    def __post_init__(self) -> None:
        require_whole("accuracy_bp", self.accuracy_bp, 0, FULL_ACCURACY_BP)
        _require_hash("model_hash", self.model_hash)


@dataclass(frozen=True)
class Result:
    """What the aggregator proposes and the committee signs."""

    round: int
    """From 1."""
    turn: int
    """From 0 in each round."""
    parent_model: bytes
    model: bytes
    scores: tuple[Score, ...]
    """One for each UAV, in order of enrolment."""

    def __post_init__(self) -> None:
        _require_hash("parent_model", self.parent_model)
        _require_hash("model", self.model)

    def struct(self) -> tuple[int, int, bytes, bytes, list[int], list[int], list[bytes]]:
        """The contract's `Result` struct, which holds the scores column by column."""
        return (
            self.round,
            self.turn,
            self.parent_model,
            self.model,
            [int(score.status) for score in self.scores],
            [score.accuracy_bp for score in self.scores],
            [score.model_hash for score in self.scores],
        )
