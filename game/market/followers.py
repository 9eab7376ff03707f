"""The users' contest within a cluster: what each uploads at a price, and the price of a volume.

The users of a cluster lie along the first axis. Prices appear as their inverse, u = 1/p = X/V,
in which the uploads are piecewise linear.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import wrightomega

from .model import LN2, TINY, Array, rate_bps, snr_per_watt
from .params import MarketParams

ROUNDING = 1e-13
MAX_NEWTON_STEPS = 100
BISECTIONS = 64


@dataclass(frozen=True)
class Links:
    """Each user's cost of uploading x bits with the least power that meets the deadline.

    c(x) = kappa x up to the knee, at the least power; beyond it c'(x) = A e^(x/s), up to the cap.
    """

    kappa: Array
    knee: Array
    cap: Array
    a: Array
    s: Array

    def points(self, mask: Array) -> "Links":
        """The clusters of a mask over the later axes, along one axis."""
        shape = (len(self.cap), *mask.shape)
        parts = (self.kappa, self.knee, self.cap, self.a, self.s)
        return Links(*(np.broadcast_to(part, shape)[:, mask] for part in parts))


def make_links(params: MarketParams, offset: Array, size: Array, data_bits: Array) -> Links:
    """kappa = l1 P_min / r(P_min), s = b T / ln 2, A = l1 T / (g s), cap = min(D, T r(P_max))."""
    gain = snr_per_watt(params, offset, size)
    deadline_s = params.upload_deadline_s
    slow_bits = rate_bps(params, gain * params.min_power_w, size) * deadline_s
    knee = cap = np.minimum(data_bits, slow_bits)
    if (slow_bits < data_bits).any():
        cap = np.minimum(data_bits, rate_bps(params, gain * params.max_power_w, size) * deadline_s)
    s = params.bandwidth_hz * deadline_s / LN2 / size
    price = params.user_energy_price * deadline_s
    return Links(price * params.min_power_w / slow_bits, knee, cap, price / s / gain, s)


def upload_cost(links: Links, bits: Array) -> Array:
    """c(x) = max(kappa x, A s (e^(x/s) - 1))."""
    return np.maximum(links.kappa * bits, links.a * links.s * np.expm1(bits / links.s))


def least_power_w(params: MarketParams, links: Links, bits: Array) -> Array:
    """P = max(P_min, (2^(x/(b T)) - 1) / g)."""
    joules = links.a * links.s * np.expm1(bits / links.s) / params.user_energy_price
    return np.clip(joules / params.upload_deadline_s, params.min_power_w, params.max_power_w)


def longest_upload_s(params: MarketParams, links: Links, bits: Array) -> Array:
    """max over the users of min(x / r(P_min), T)."""
    slow_s = (links.kappa * bits).max(axis=0) / (params.user_energy_price * params.min_power_w)
    return np.minimum(slow_s, params.upload_deadline_s)


def uploads(links: Links, u: Array, volume: Array) -> Array:
    """Each user's best upload when the cluster uploads `volume` at the price 1/u.

    It solves (1 - x/X) / u = c'(x): x = X (1 - kappa u) below the knee, and above it
    x = X - s omega(X/s + ln(A X u / s)), where omega is Wright's function.
    """
    bits = np.minimum(np.maximum(volume - links.kappa * (u * volume), 0), links.knee)
    if links.cap is links.knee:
        return bits
    raised = (bits >= links.knee) & (links.knee < links.cap)
    z = (volume / links.s + np.log(links.a * (volume * u / links.s) + TINY))[raised]
    omega = np.zeros(bits.shape)
    omega[raised] = wrightomega(z)
    return np.where(raised, np.clip(volume - links.s * omega, links.knee, links.cap), bits)


def inverse_price(links: Links, volume: Array) -> Array:
    """1/p for the least price p at which the users' best uploads add up to `volume`."""
    volume = np.maximum(volume, TINY)
    u = _at_least_power(links, volume)
    if links.cap is not links.knee:
        past_knee = (volume - links.kappa * (u * volume) > links.knee) & (links.knee < links.cap)
        hard = np.asarray(past_knee.any(axis=0))
        u[hard] = _with_raised_power(links.points(hard), volume[hard], u[hard])
    return u


def _at_least_power(links: Links, volume: Array) -> Array:
    """The greatest root of H(u) = sum of clip(kappa u, 1 - cap/X, 1) = k - 1.

    H is linear between its 2k corners, so it is evaluated there and interpolated.
    """
    count = len(links.cap)
    floor = np.maximum(1 - links.cap / volume, 0)
    kappa = np.broadcast_to(links.kappa, floor.shape).reshape(count, -1)
    floor = floor.reshape(count, -1)
    corners = np.concatenate([floor / kappa, 1 / kappa])
    height, term = np.zeros_like(corners), np.empty_like(corners)
    for user in range(count):
        np.multiply(corners, kappa[user], out=term)
        np.maximum(term, floor[user], out=term)
        height += term.clip(0, 1, out=term)
    below = height <= count - 1 + ROUNDING
    left, left_height = (corners * below).max(axis=0), (height * below).max(axis=0)
    slope = (kappa * ((corners[:count] <= left) & (left < corners[count:]))).sum(axis=0)
    return (left + (count - 1 - left_height) / slope).reshape(volume.shape)


def _with_raised_power(links: Links, volume: Array, u_high: Array) -> Array:
    """Newton's method on ln u, inside a bracket that it bisects when a step leaves it."""
    # At the lower end every user uploads at least its part of the volume, in proportion to caps.
    part = links.cap / links.cap.sum(axis=0)
    bits = part * volume
    marginal = np.maximum(links.kappa, links.a * np.exp(bits / links.s) * (links.knee < links.cap))
    low = np.log(np.where(part > 0, (1 - part) / marginal, np.inf).min(axis=0))
    high = np.log(u_high)
    root = low.copy()
    left = np.arange(len(volume))
    trial = (low + high) / 2
    unsolved = volume < links.cap.sum(axis=0) * (1 - ROUNDING)
    for _ in range(MAX_NEWTON_STEPS):
        if not unsolved.any():
            break
        links = links.points(unsolved)
        left, volume, low, high, trial = (v[unsolved] for v in (left, volume, low, high, trial))
        root[left] = trial
        bits = uploads(links, np.exp(trial), volume)
        excess = bits.sum(axis=0) - volume
        # -dx/d(ln u) is X - x below the knee, and s (X - x) / (s + X - x) above it.
        rest = volume - bits
        slope = rest * ((bits > 0) & (bits < links.knee))
        slope += rest * links.s / (links.s + rest) * ((bits > links.knee) & (bits < links.cap))
        low, high = np.where(excess > 0, trial, low), np.where(excess > 0, high, trial)
        trial = trial + excess / (slope.sum(axis=0) + TINY)
        trial = np.where((low < trial) & (trial < high), trial, (low + high) / 2)
        unsolved = (abs(excess) > ROUNDING * volume) & (high - low > ROUNDING)
    return np.exp(root)


def equilibrium_uploads(links: Links, inverse_price_at: Callable[[Array], Array]) -> Array:
    """The uploads at the greatest X with sum of x(u(X), X) = X, for a u that never falls with X.

    A fixed prize V has u(X) = X / V.
    """
    high = links.cap.sum(axis=0)
    low = np.zeros_like(high)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        enough = uploads(links, inverse_price_at(middle), middle).sum(axis=0) >= middle
        low, high = np.where(enough, middle, low), np.where(enough, high, middle)
    return uploads(links, inverse_price_at(low), low)


def best_reply(links: Links, prize: Array, others: Array) -> Array:
    """The x that maximises V x / (x + Y) - c(x), when the other users upload Y.

    x + Y = sqrt(V Y / kappa) below the knee, and 2 s omega(Y/2s + ln(sqrt(V Y / A) / 2s)) above.
    """
    stake = np.sqrt(prize * others)
    slow = np.clip(stake / np.sqrt(links.kappa) - others, 0, links.knee)
    s2 = 2 * links.s
    fast = s2 * wrightomega(others / s2 + np.log(stake / np.sqrt(links.a) / s2 + TINY)) - others
    return np.where(slow < links.knee, slow, np.clip(fast, links.knee, links.cap))
