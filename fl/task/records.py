"""What happened in a round."""

from dataclasses import dataclass
from typing import Any, Literal

from ...game.swarm.round import RoundSchedule
from .jsonable import jsonable

Status = Literal["uploaded", "skipped", "absent"]


@dataclass(frozen=True)
class UavRound:
    """One UAV's part in a round."""

    id: str
    status: Status
    behaviour: str
    accuracy_bp: int
    """What it is paid for, in hundredths of a percent: a skipper keeps its last upload's."""
    samples: int
    reward_wei: int
    """Its users' share included."""
    model_hash: str | None
    """SHA-256 of its encoded update, sent or not."""
    upload_bytes: int
    called_in: bool
    """It sent a skip notice, and the committee asked for the update all the same."""
    rejected: str | None
    """Why its upload scored zero."""

    @property
    def uploaded(self) -> bool:
        return self.status == "uploaded"


@dataclass(frozen=True)
class PassedTurn:
    """A turn in which no result found a majority."""

    turn: int
    aggregator: str
    reason: str


@dataclass(frozen=True)
class RoundRecord:
    round: int
    turn: int
    aggregator: str | None
    """None in a swarm on its own, whose leader is apart."""
    signers: tuple[str, ...]
    passed_turns: tuple[PassedTurn, ...]
    lie: str | None
    """How the result lies, if most of its committee colluded."""
    reward_wei: int
    """The round's pot."""
    model_hash: str
    """SHA-256 of the merged model's checkpoint."""
    loss: float | None
    """The merged model's, on the round's validation images. None if it is not finite."""
    test_accuracy: float
    test_loss: float | None
    uploads: int
    """How many followers sent an update over the air."""
    uplink_bytes: int
    forced: bool
    """Every follower skipped, so one was made to upload."""
    skip_tests: int
    uavs: tuple[UavRound, ...]
    schedule: RoundSchedule

    @property
    def round_s(self) -> float:
        """The round's simulated latency."""
        return self.schedule.round_s

    def incidents(self) -> list[str]:
        """A sentence for each thing that did not go as it should."""
        notes = [
            f"{turn.aggregator}'s turn was passed: {turn.reason}." for turn in self.passed_turns
        ]
        if self.lie:
            notes.append(f"Most of the committee colluded: {self.lie}.")
        if absent := [uav.id for uav in self.uavs if uav.status == "absent"]:
            notes.append(f"Absent, and not paid: {', '.join(absent)}.")
        for uav in self.uavs:
            if uav.rejected:
                what = "skipped update was called in and" if uav.called_in else "update"
                notes.append(f"{uav.id}'s {what} scored zero: {uav.rejected}.")
        if self.schedule.fell_back:
            notes.append(f"{self.schedule.solver} found no schedule, so the exact one was flown.")
        if not self.schedule.within_limits:
            notes.append("The schedule broke an energy limit.")
        return notes

    def to_json(self) -> dict[str, Any]:
        value = jsonable(self) | {"round_s": self.round_s}
        for uav, entry in zip(self.uavs, value["uavs"], strict=True):
            entry["uploaded"] = uav.uploaded
        return value


@dataclass(frozen=True)
class SettledRound(RoundRecord):
    """A round that the contract has paid."""

    tx: str
    gas: int
    addresses: tuple[str, ...]
    """Each UAV's account."""

    def to_json(self) -> dict[str, Any]:
        value = super().to_json()
        for address, entry in zip(value.pop("addresses"), value["uavs"], strict=True):
            entry["address"] = address
        return value
