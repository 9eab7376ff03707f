"""A swarm's UAVs, links and energy limits: the market's fleet, or a swarm on its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ... import InputError
from .params import SwarmParams
from .phase import Array, Hardware, Phase

GAIN_AT_ONE_METRE = 1e-4
LEAST_DISTANCE_M = 10.0
REFERENCE_POWER_W = 0.1
REFERENCE_CPU_HZ = 1e9

PAPER_FOLLOWERS = 9
PAPER_UPLINK_GAIN = 2e-7
PAPER_DOWNLINK_GAIN = 1e-7
PAPER_UPLOAD_BITS = 1.8e6
PAPER_BROADCAST_BITS = 1.3e6
PAPER_FOLLOWER_ENERGY_J = 0.04
PAPER_LEADER_ENERGY_J = 0.1


@dataclass(frozen=True)
class Fleet:
    """The UAVs that train. In the market's fleet one of them leads each round; a swarm on its own
    has a leader apart, with no data, whose index is None."""

    params: SwarmParams
    hardware: Hardware
    cycles: Array
    """Each UAV's training work in a round."""
    model_bits: float
    """The uncompressed model, against which payloads are measured."""
    update_bits: Array
    """Each UAV's uncompressed update on the air: the model's size unless the scenario sets it."""
    broadcast_bits: float
    positions_m: Array | None = None
    market_cpu_hz: Array | None = None

    def __len__(self) -> int:
        return len(self.cycles)

    @property
    def leaders(self) -> list[int | None]:
        """Everyone who may lead a round."""
        return [None] if self.positions_m is None else list(range(len(self)))


@dataclass(frozen=True)
class Formation:
    """A fleet under one leader, which settles its links and energy limits."""

    fleet: Fleet
    followers: list[int]
    uplink_gain: Array
    weakest_downlink_gain: float
    limit_j: Array
    """Each UAV's limit for training and uploading."""
    leader_limit_j: float

    def follower_phase(self, payload_bits: Mapping[int, float]) -> Phase:
        """The phase in which the UAVs in `payload_bits` train and upload, in the order listed."""
        fleet, uavs = self.fleet, list(payload_bits)
        compression = np.array(list(payload_bits.values())) / fleet.model_bits
        return Phase(
            fleet.hardware,
            fleet.params.uplink_bandwidth_hz,
            fleet.params.noise_w_per_hz,
            cycles=fleet.cycles[uavs],
            bits=fleet.update_bits[uavs] * compression,
            gain=self.uplink_gain[uavs],
            limit_j=self.limit_j[uavs],
        )

    def leader_phase(self, uploaders: list[int], *, forced: bool = False) -> Phase:
        """Merging the decoded updates, and broadcasting: twice if it had to call for one."""
        fleet = self.fleet
        cycles = fleet.params.aggregation_cycles_per_bit * fleet.update_bits[uploaders].sum()
        return Phase(
            fleet.hardware,
            fleet.params.downlink_bandwidth_hz,
            fleet.params.noise_w_per_hz,
            cycles=np.array([max(cycles, 1.0)]),  # one cycle keeps an idle leader's clock defined
            bits=np.array([fleet.broadcast_bits * (2 if forced else 1)], dtype=float),
            gain=np.array([self.weakest_downlink_gain]),
            limit_j=np.array([self.leader_limit_j]),
        )


def own_swarm(params: SwarmParams, model_bits: float | None = None) -> Fleet:
    """A swarm on its own. Without `model_bits`, unset sizes are the EAFLM-ACO paper's."""
    if (count := params.followers) is None:
        raise InputError("a swarm on its own needs swarm.followers; set it, for example to 9")
    update_bits = _each(params, "upload_bits", count, model_bits or PAPER_UPLOAD_BITS)
    return Fleet(
        params,
        _hardware(
            params,
            params.min_cpu_hz,
            params.max_cpu_hz,
            params.cpu_energy_coefficient,
            params.cpu_energy_exponent,
        ),
        cycles=params.cycles_per_data_bit * _each(params, "data_bits", count, np.nan),
        model_bits=model_bits or float(update_bits.max()),
        update_bits=update_bits,
        broadcast_bits=params.broadcast_bits or model_bits or PAPER_BROADCAST_BITS,
    )


def market_fleet(
    params: SwarmParams,
    *,
    positions_m: ArrayLike,
    cycles: ArrayLike,
    cpu_hz: ArrayLike,
    min_cpu_hz: float,
    max_cpu_hz: float,
    cpu_energy_coefficient: float,
    model_bits: float,
) -> Fleet:
    """The market's UAVs, from their (x, y), cycles in one round and clocks at the equilibrium."""
    work = np.asarray(cycles, dtype=float)
    return Fleet(
        params,
        _hardware(params, min_cpu_hz, max_cpu_hz, cpu_energy_coefficient, 3),
        cycles=work,
        model_bits=model_bits,
        update_bits=np.full(len(work), float(model_bits)),
        broadcast_bits=model_bits,
        positions_m=np.asarray(positions_m, dtype=float),
        market_cpu_hz=np.asarray(cpu_hz, dtype=float),
    )


def formation_of(fleet: Fleet, leader: int | None) -> Formation:
    """The links and limits under `leader`. Whatever the scenario sets overrides what is derived.

    In the market's fleet g = 1e-4 / max(distance, 10 m)^2. With n followers, p = 0.1 W, f = 1 GHz
    and r the rate at p over the weakest link, the energy limits are
        follower:  (kappa f_m^3 + delta) C_m / f_m + (p + delta) n S / r
        leader:    (kappa f^3 + delta) alpha n S / f + (p + delta) S / r
    """
    params, count = fleet.params, len(fleet)
    followers = [uav for uav in range(count) if uav != leader]
    if fleet.positions_m is None:
        uplink, downlink = PAPER_UPLINK_GAIN, PAPER_DOWNLINK_GAIN
    else:
        distance_m = np.linalg.norm(fleet.positions_m - fleet.positions_m[leader], axis=1)
        uplink = downlink = GAIN_AT_ONE_METRE / np.maximum(distance_m, LEAST_DISTANCE_M) ** 2
    uplink = _each(params, "uplink_gain", count, uplink)
    weakest_downlink = float(_each(params, "downlink_gain", count, downlink)[followers].min())

    if fleet.market_cpu_hz is None:
        limit_j = PAPER_FOLLOWER_ENERGY_J
        leader_limit_j = PAPER_LEADER_ENERGY_J * max(count / PAPER_FOLLOWERS, 1)
    else:
        working_j = fleet.hardware.working_energy_j
        upload_j = _sending_j(fleet, params.uplink_bandwidth_hz, uplink[followers].min())
        limit_j = working_j(fleet.cycles, fleet.cycles / fleet.market_cpu_hz)
        limit_j = limit_j + len(followers) * upload_j
        merging = params.aggregation_cycles_per_bit * fleet.update_bits[followers].sum()
        leader_limit_j = float(working_j(merging, merging / REFERENCE_CPU_HZ))
        leader_limit_j += _sending_j(fleet, params.downlink_bandwidth_hz, weakest_downlink)
    return Formation(
        fleet,
        followers,
        uplink,
        weakest_downlink,
        _each(params, "follower_energy_j", count, limit_j),
        params.leader_energy_j or leader_limit_j,
    )


def _sending_j(fleet: Fleet, bandwidth_hz: float, gain: float) -> float:
    """(p + delta) S / r at the reference power."""
    ratio = REFERENCE_POWER_W * gain / (bandwidth_hz * fleet.params.noise_w_per_hz)
    seconds = fleet.model_bits * np.log(2) / (bandwidth_hz * np.log1p(ratio))
    return float((REFERENCE_POWER_W + fleet.hardware.flight_power_w) * seconds)


def _hardware(
    params: SwarmParams, min_cpu_hz: float, max_cpu_hz: float, kappa: float, mu: float
) -> Hardware:
    return Hardware(min_cpu_hz, max_cpu_hz, params.max_power_w, params.flight_power_w, kappa, mu)


def _each(params: SwarmParams, key: str, count: int, derived: float | Array) -> Array:
    """A key's value for each UAV."""
    value = getattr(params, key)
    if isinstance(value, tuple) and len(value) != count:
        who = "UAVs" if params.followers is None else "followers"
        raise InputError(
            f"swarm.{key} lists {len(value)} values, but the swarm has {count} {who}; "
            "give one for each, or a single number"
        )
    return np.full(count, derived if value is None else value, dtype=float)
