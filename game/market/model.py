"""The game, the terms that any method sets for it, and its radio and energy formulas.

Volumes are real numbers of bits. A point on the ground is a complex number, x + iy in metres.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ... import InputError
from .params import MarketParams

Array = NDArray[Any]
Amount = TypeVar("Amount", float, Array)

UNSERVED = -1
LN2 = float(np.log(2))
TINY = 1e-100


class NoGame(InputError):
    """Fewer than two UAVs take part, so nobody competes for the budget."""


@dataclass(frozen=True)
class Game:
    """What is given: the users, the budget and the length of the training."""

    params: MarketParams
    user_xy: Array
    data_bits: Array
    budget: float
    passes: int
    """Local epochs times rounds."""

    @property
    def cycles_per_bit(self) -> float:
        """w: the cycles spent on one bit over the whole task."""
        return self.params.cycles_per_bit * self.passes

    @property
    def trainable_bits(self) -> float:
        """f_max T_loc / w: the most that one UAV can train on in time."""
        return self.params.max_cpu_hz * self.params.training_deadline_s / self.cycles_per_bit


@dataclass(frozen=True)
class Terms:
    """What everyone does. The first three arrays run over users, the rest over UAVs."""

    uav_of: Array
    upload_bits: Array
    power_w: Array
    uav_xy: Array
    user_share: Array
    cpu_hz: Array
    accuracy: Array

    def per_uav(self, values: Array) -> Array:
        """Sum a value of each user over each cluster."""
        return np.bincount(self.uav_of + 1, values, len(self.uav_xy) + 1)[1:]

    @property
    def sizes(self) -> Array:
        return np.bincount(self.uav_of + 1, minlength=len(self.uav_xy) + 1)[1:]

    @property
    def volume_bits(self) -> Array:
        return self.per_uav(self.upload_bits)


def squared(offset: Array) -> Array:
    """The squared length of a ground offset."""
    return np.real(offset) ** 2 + np.imag(offset) ** 2


def as_columns(points: Array) -> Array:
    """Ground points as rows of x and y."""
    return np.column_stack([np.real(points), np.imag(points)])


def snr_per_watt(params: MarketParams, offset: Array, cluster_size: Array | int) -> Array:
    """g = h0 / (d^alpha N0 b), with d^2 = |offset|^2 + H^2 and b = B / cluster size."""
    sharers = cluster_size if params.noise_band == "user" else 1
    loss = (squared(offset) + params.altitude_m**2) ** (params.path_loss_exponent / 2)
    return params.reference_gain * sharers / (params.noise_w_per_hz * params.bandwidth_hz) / loss


def rate_bps(params: MarketParams, snr: Array, cluster_size: Array | int) -> Array:
    """r = b log2(1 + g P), given g P."""
    return np.log1p(snr) * (params.bandwidth_hz / LN2 / cluster_size)


def least_cpu_hz(game: Game, volume_bits: Array) -> Array:
    """f = max(f_min, w X / T_loc): the slowest clock that ends the training in time."""
    params = game.params
    needed = volume_bits * (game.cycles_per_bit / params.training_deadline_s)
    return np.minimum(np.maximum(needed, params.min_cpu_hz), params.max_cpu_hz)


def running_cost(game: Game, volume_bits: Array, cpu_hz: Array, hover_s: Array) -> Array:
    """l2 zeta w X f^2 + l3 k_h t: what training and hovering cost a UAV."""
    params = game.params
    training = params.training_energy_price * params.capacitance * game.cycles_per_bit
    hovering = params.hover_energy_price * params.hover_power_w
    return training * volume_bits * cpu_hz**2 + hovering * hover_s


def reward(game: Game, score: Amount, rivals: Amount | float) -> Amount:
    """R_m = R y / (y + Z), for a UAV's score y = mu X and its rivals' total Z."""
    return game.budget * score / (score + rivals + TINY)


def rivals_of(score: Array) -> Array:
    """Z: the total score of all the other UAVs."""
    return score.sum() - score
