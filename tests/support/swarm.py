"""Swarms for the scheduler tests and benchmark: the stored cases and seeded random ones."""

import json
from pathlib import Path

import numpy as np
from uavchain.game.swarm.fleet import formation_of, market_fleet, own_swarm
from uavchain.game.swarm.limits import least_limit_j
from uavchain.game.swarm.params import SwarmParams

ORACLES = json.loads((Path(__file__).parents[1] / "oracles" / "swarm.json").read_text())
CASES = {case["name"]: case for case in ORACLES["cases"]}

_RENAMED = {
    "f_min_hz": "min_cpu_hz",
    "f_max_hz": "max_cpu_hz",
    "p_max_w": "max_power_w",
    "manoeuvre_w": "flight_power_w",
    "leader_energy_max_j": "leader_energy_j",
    "follower_energy_max_j": "follower_energy_j",
    "kappa": "cpu_energy_coefficient",
    "mu": "cpu_energy_exponent",
}


def oracle_swarm(name, **overrides):
    keys = {_RENAMED.get(key, key): value for key, value in CASES[name]["params"].items()}
    return own_swarm(SwarmParams(**keys | overrides))


def phases(fleet, leader=None):
    """The followers' and the leader's phase when everyone uploads."""
    formation = formation_of(fleet, leader)
    everyone = dict.fromkeys(formation.followers, fleet.model_bits)
    return formation.follower_phase(everyone), formation.leader_phase(formation.followers)


def varied_gains(followers, seed):
    """The paper's followers, with gains spread over 20 dB; a large swarm needs more energy."""
    gains = 2e-7 * 10 ** np.random.default_rng(seed).uniform(-1, 1, followers)
    limit_j = max(0.04, followers / 2000)
    params = SwarmParams(followers=followers, uplink_gain=gains.tolist(), follower_energy_j=limit_j)
    return phases(own_swarm(params))[0]


def uneven(followers, seed, *, tight):
    """Followers that differ in everything; if `tight`, with little more energy than they need."""
    rng = np.random.default_rng(seed)
    params = SwarmParams(
        followers=followers,
        uplink_gain=(2e-7 * 10 ** rng.uniform(-1.5, 1, followers)).tolist(),
        data_bits=rng.uniform(0.6e6, 2.4e6, followers).tolist(),
        upload_bits=rng.uniform(0.6e6, 2.4e6, followers).tolist(),
        cpu_energy_coefficient=1e-27 if tight else 1e-28,
        follower_energy_j=max(0.04, followers / 400),
    )
    phase = phases(own_swarm(params))[0]
    if not tight:
        return phase
    working_j = phase.hardware.least_working_energy_j(phase.cycles)
    floor_j = working_j * rng.uniform(1.1, 2.5, followers)
    least_j = least_limit_j(phase, floor_j)
    return phase.with_limits(np.maximum(floor_j, least_j * rng.uniform(1.02, 1.3, followers)))


def flying_fleet(uavs, seed, model_bits=3.4e6, **keys):
    """A fleet like the market's, at its usual density."""
    rng = np.random.default_rng(seed)
    cycles = rng.uniform(2e7, 1.5e8, uavs)
    return market_fleet(
        SwarmParams(**keys),
        positions_m=rng.uniform(0, 110 * uavs**0.5, (uavs, 2)),
        cycles=cycles,
        cpu_hz=8 * cycles,
        min_cpu_hz=1e8,
        max_cpu_hz=2e9,
        cpu_energy_coefficient=1e-28,
        model_bits=model_bits,
    )
