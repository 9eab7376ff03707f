"""The paper's users: each finds its upload ratio and power by simulated annealing."""

import math
from collections.abc import Callable

import numpy as np

from ..model import Array, Game, snr_per_watt

STEPS = 300
FIRST_TEMPERATURE = 0.1
COOLING = 0.96
STRIDE = 0.1
MAX_SWEEPS = 10
SETTLED_RATIO = 0.01

_TEMPERATURES = FIRST_TEMPERATURE * COOLING ** np.arange(STEPS)


def anneal_cluster(
    game: Game,
    users: Array,
    uav_xy: complex,
    upload_bits: Array,
    prize_at: Callable[[float], float],
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Let the users anneal in turn until no upload ratio moves; return uploads and powers.

    `prize_at` gives what the users share when they upload a volume in all.
    """
    gains = snr_per_watt(game.params, game.user_xy[users] - uav_xy, len(users)).tolist()
    band_hz = game.params.bandwidth_hz / len(users)
    held, bits = game.data_bits[users].tolist(), upload_bits.tolist()
    powers_w = [0.0] * len(users)
    for _ in range(MAX_SWEEPS):
        prize, moved = prize_at(sum(bits)), 0.0
        for n, gain in enumerate(gains):
            others = sum(bits[:n] + bits[n + 1 :])
            ratio, powers_w[n] = _anneal(game, gain, band_hz, held[n], others, prize, rng)
            moved = max(moved, abs(ratio - bits[n] / held[n]))
            bits[n] = ratio * held[n]
        if moved < SETTLED_RATIO:
            break
    return np.array(bits), np.array(powers_w)


def _anneal(
    game: Game,
    gain: float,
    band_hz: float,
    held_bits: float,
    others_bits: float,
    prize: float,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The best (a, P) seen on a walk that accepts a loss d with probability e^(-d / temperature).

    Each step depends on the last, so the random numbers are drawn first and the walk is scalar.
    """
    params = game.params
    least_w, most_w = params.min_power_w, params.max_power_w
    price, deadline_s, log2 = params.user_energy_price, params.upload_deadline_s, math.log2
    ratio_steps, power_steps = rng.normal(0, STRIDE, (2, STEPS)) * [[1], [most_w - least_w]]
    bearable_losses = prize * _TEMPERATURES * rng.exponential(size=STEPS)

    # Uploading nothing is always allowed; the first step leads to a random start.
    ratio, power_w, utility = 0.0, least_w, -math.inf
    ratio_steps[0], power_steps[0] = rng.random(2) * [1, most_w - least_w]
    best, best_utility = (ratio, power_w), 0.0
    for ratio_step, power_step, bearable in zip(
        ratio_steps.tolist(), power_steps.tolist(), bearable_losses.tolist(), strict=True
    ):
        a, p = ratio + ratio_step, power_w + power_step
        a = 0.0 if a < 0 else 1.0 if a > 1 else a
        p = least_w if p < least_w else most_w if p > most_w else p
        bits, rate = a * held_bits, band_hz * log2(1 + gain * p)
        if bits >= rate * deadline_s:
            continue
        trial = bits * (prize / (bits + others_bits) - price * p / rate) if bits else 0.0
        if trial >= utility - bearable:
            ratio, power_w, utility = a, p, trial
            if trial > best_utility:
                best, best_utility = (a, p), trial
    return best
