"""The paper's positions: a particle swarm shortens each cluster's longest upload."""

import numpy as np

from ...pso import particle_swarm
from ..fleet import Block, Fleet
from ..model import Array, Game, as_columns, rate_bps, snr_per_watt

PARTICLES = 30
STEPS = 50
INERTIA = 0.7
PULL = 1.5
PENALTY_DEADLINES_PER_M = 10


def pso_places(
    game: Game, fleet: Fleet, upload_bits: Array, power_w: Array, rng: np.random.Generator
) -> Array:
    """Minimise the longest upload, plus a penalty for each metre that a user is out of range."""
    params, radius_m = game.params, game.params.coverage_radius_m
    penalty_s = PENALTY_DEADLINES_PER_M * params.upload_deadline_s

    def place(block: Block) -> Array:
        bits, power = upload_bits[block.users, None], power_w[block.users, None]

        def cost(points: Array, _step: int) -> Array:
            offset = block.user_xy - points.view(complex)[..., 0]
            rate = rate_bps(params, snr_per_watt(params, offset, block.size) * power, block.size)
            beyond_m = np.maximum(abs(offset).max(axis=0) - radius_m, 0)
            return (bits / rate).max(axis=0) + penalty_s * beyond_m

        centre = as_columns(block.centre[:, 0])
        best, _ = particle_swarm(
            cost,
            centre - radius_m,
            centre + radius_m,
            rng,
            particles=PARTICLES,
            steps=STEPS,
            inertia=INERTIA,
            pull=PULL,
            start=as_columns(fleet.uav_xy[block.uavs]),
        )
        return block.into_range(best[:, :1] + 1j * best[:, 1:], radius_m)[:, 0]

    return fleet.gather(place)
