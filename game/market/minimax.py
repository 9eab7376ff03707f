"""The paper's rule for a UAV's position, solved exactly: make the longest upload shortest."""

import numpy as np

from .fleet import Block, Fleet
from .model import LN2, TINY, Array, Game, snr_per_watt, squared

BISECTIONS = 50


def minimax_places(game: Game, fleet: Fleet, upload_bits: Array, power_w: Array) -> Array:
    """The positions that minimise each cluster's longest upload, for fixed uploads and powers.

    An upload ends within a time nu only in a disc around its user, whose squared radius is
    (g0 P / (2^(x/(b nu)) - 1))^(2/alpha) H^2 - H^2, with g0 the gain from overhead. Bisect on nu.
    """
    params = game.params

    def minimax(block: Block) -> Array:
        users, size = block.user_xy[..., 0] - block.centre[:, 0], block.size[:, 0]
        nats_per_hz = upload_bits[block.users] * LN2 * size / params.bandwidth_hz
        power = power_w[block.users]
        overhead = snr_per_watt(params, 0 * users, size) * power
        low = (nats_per_hz / np.log1p(overhead)).max(axis=0)
        high = (nats_per_hz / np.log1p(snr_per_watt(params, users, size) * power)).max(axis=0)
        best = np.zeros(len(size), complex)
        for _ in range(BISECTIONS):
            time_s = (low + high) / 2 + TINY
            spare = overhead / (np.expm1(nats_per_hz / time_s) + TINY)
            radii = params.altitude_m**2 * (spare ** (2 / params.path_loss_exponent) - 1)
            point, found = _common_point(users, radii.clip(0, params.coverage_radius_m**2))
            best = np.where(found & (high > 0), point, best)
            low, high = np.where(found, low, time_s), np.where(found, time_s * (high > 0), high)
        return block.into_range(block.centre + best[:, None], params.coverage_radius_m)[:, 0]

    return fleet.gather(minimax)


def _common_point(centres: Array, squared_radii: Array) -> tuple[Array, Array]:
    """A point in all discs, if there is one: then a centre or a crossing of two circles is."""
    apart = centres[None] - centres[:, None]
    span = squared(apart) + TINY
    along = np.clip((1 + (squared_radii[:, None] - squared_radii[None]) / span) / 2, -1e9, 1e9)
    across = np.sqrt(np.maximum(squared_radii[:, None] / span - along**2, 0))
    points = (centres[:, None] + apart * (along + 1j * across)).reshape(-1, centres.shape[1])
    outside = (squared(points[:, None] - centres) - squared_radii).max(axis=1)
    columns = np.arange(centres.shape[1])
    best = outside.argmin(axis=0)
    return points[best, columns], outside[best, columns] <= 1e-12 * squared_radii.max(axis=0)
