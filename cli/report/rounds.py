"""The figures of the rounds: who took part, and the time and energy that each round took."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...fl.task.records import RoundRecord, UavRound
from ...game.swarm.round import UavCosts
from .charts import thinned

MOST_COLUMNS = 50
MOST_CELLS = 8_000
MOST_TIMELINE_ROWS = 2_500


@dataclass(frozen=True)
class Part:
    """A stretch of a bar."""

    kind: str
    start: float
    length: float


@dataclass(frozen=True)
class Row:
    label: str
    time: list[Part]
    seconds: float
    energy: list[Part]
    joules: float


@dataclass(frozen=True)
class Attendance:
    rounds: list[int]
    rows: dict[str, list[str]]
    """For each UAV, what it did in each of `rounds`."""


def attendance(records: Sequence[RoundRecord]) -> Attendance:
    fleet_size = len(records[0].uavs) if records else 1
    shown = thinned(records, min(MOST_COLUMNS, MOST_CELLS // fleet_size))
    rows: dict[str, list[str]] = {}
    for record in shown:
        for uav in record.uavs:
            rows.setdefault(uav.id, []).append(_deed(record, uav))
    return Attendance([record.round for record in shown], rows)


def costs(records: Sequence[RoundRecord]) -> list[Row]:
    """A row for each round: its phases, and the whole fleet's energy."""
    shown = thinned(records, MOST_COLUMNS)
    energies = [_energies([*each.schedule.uavs, each.schedule.leader]) for each in shown]
    longest_s = max((each.round_s for each in shown), default=1)
    most_j = max((sum(each.values()) for each in energies), default=1)
    rows = []
    for record, joules in zip(shown, energies, strict=True):
        latency = record.schedule.latency
        seconds = {
            "wait": latency.wait_s + latency.call_s,
            "followers": latency.followers_s,
            "merge": latency.aggregate_s,
            "broadcast": latency.broadcast_s,
        }
        time, energy = _stacked(seconds, longest_s), _stacked(joules, most_j)
        rows.append(Row(str(record.round), time, record.round_s, energy, sum(joules.values())))
    return rows


def timelines(records: Sequence[RoundRecord]) -> dict[int, list[Row]]:
    """For each round, a row for each UAV. The aggregator's has its merging too."""
    fleet_size = len(records[0].uavs) if records else 1
    shown = thinned(records, MOST_TIMELINE_ROWS // fleet_size)
    return {record.round: _timeline(record) for record in shown}


def _timeline(record: RoundRecord) -> list[Row]:
    schedule = record.schedule
    jobs = {
        uav.id: [own, schedule.leader] if uav.id == record.aggregator else [own]
        for uav, own in zip(record.uavs, schedule.uavs, strict=True)
    }
    most_j = max(sum(job.energy_j for job in own) for own in jobs.values())
    rows = []
    for label, own in jobs.items():
        spans = [span for job in own for span in _spans(job) if span[2] > 0]
        time = [Part(kind, at / record.round_s, s / record.round_s) for kind, at, s in spans]
        joules = _energies(own)
        busy_s = sum(seconds for *_, seconds in spans)
        rows.append(Row(label, time, busy_s, _stacked(joules, most_j), sum(joules.values())))
    return rows


def _deed(record: RoundRecord, uav: UavRound) -> str:
    if uav.rejected:
        return "rejected"
    return "led" if uav.id == record.aggregator else uav.status


def _spans(job: UavCosts) -> list[tuple[str, float, float]]:
    compute, send = ("merge", "broadcast") if job.activity == "merged" else ("compute", "radio")
    return [(compute, job.compute_start_s, job.compute_s), (send, job.send_start_s, job.send_s)]


def _energies(jobs: Sequence[UavCosts]) -> dict[str, float]:
    return {
        "compute": sum(job.compute_j for job in jobs),
        "radio": sum(job.radio_j for job in jobs),
        "flight": sum(job.flight_j for job in jobs),
    }


def _stacked(amounts: dict[str, float], full: float) -> list[Part]:
    parts, start = [], 0.0
    for kind, amount in amounts.items():
        if amount > 0:
            parts.append(Part(kind, start, amount / full))
            start += amount / full
    return parts
