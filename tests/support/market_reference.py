"""The market by brute force, from the paper's formulas. It shares no code with the solver."""

from itertools import combinations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp


def rates(params, user_xy, uav_xy, power_w):
    """Bits a second. Users lie along the first axis."""
    band = params.bandwidth_hz / len(user_xy)
    noise = params.noise_w_per_hz * (band if params.noise_band == "user" else params.bandwidth_hz)
    distance = np.hypot(abs(user_xy - uav_xy), params.altitude_m)
    gain = params.reference_gain / distance**params.path_loss_exponent
    return band * np.log2(1 + gain * power_w / noise)


def user_gain(game, terms, uav):
    """The most that a user of this UAV gains anywhere on a grid of uploads and powers."""
    params, users = game.params, np.flatnonzero(terms.uav_of == uav)
    xy, bits, power = game.user_xy[users], terms.upload_bits[users], terms.power_w[users]
    prize = terms.user_share[uav] * rewards(game, terms)[uav]
    if not bits.any():
        return 0.0
    seconds = bits / rates(params, xy, terms.uav_xy[uav], power)
    now = prize * bits / bits.sum() - params.user_energy_price * power * seconds

    trial = game.data_bits[users, None, None] * np.linspace(0, 1, 801)[1:, None]
    powers = np.geomspace(params.min_power_w, params.max_power_w, 60)
    seconds = trial / rates(params, xy[:, None, None], terms.uav_xy[uav], powers)
    pay = prize * trial / (trial + (bits.sum() - bits)[:, None, None])
    utility = pay - params.user_energy_price * powers * seconds
    allowed = np.where(seconds <= params.upload_deadline_s, utility, 0)
    return (allowed.max(axis=(1, 2), initial=0) - now).max()


def scores(terms):
    volumes = [terms.upload_bits[terms.uav_of == uav].sum() for uav in range(len(terms.uav_xy))]
    return terms.accuracy * volumes


def rewards(game, terms):
    return game.budget * scores(terms) / scores(terms).sum()


def uav_utility(game, terms, uav):
    users = terms.uav_of == uav
    bits, cpu_hz = terms.upload_bits[users], terms.cpu_hz[uav]
    seconds = bits / rates(
        game.params, game.user_xy[users], terms.uav_xy[uav], terms.power_w[users]
    )
    kept = (1 - terms.user_share[uav]) * rewards(game, terms)[uav]
    return kept - _energy_cost(game, bits.sum(), cpu_hz, seconds.max())


def uav_gain(game, terms, uav, places, prizes):
    """The most that a UAV gains by any of these positions and prizes, once its users respond."""
    params, users = game.params, terms.uav_of == uav
    xy, held = game.user_xy[users, None, None], game.data_bits[users, None, None]
    bits, seconds = respond(params, xy, held, places[:, None], prizes)
    volume, rivals = bits.sum(axis=0), scores(terms).sum() - scores(terms)[uav]
    score = terms.accuracy[uav] * volume
    cycles = params.cycles_per_bit * game.passes * volume
    cpu_hz = np.maximum(cycles / params.training_deadline_s, params.min_cpu_hz)
    utility = game.budget * score / (score + rivals) - prizes
    utility -= _energy_cost(game, volume, cpu_hz, seconds.max(axis=0))
    return utility[cpu_hz <= params.max_cpu_hz].max(initial=0) - uav_utility(game, terms, uav)


def places_in_range(game, terms, uav, count):
    """The points of a count x count grid from which the UAV reaches all its users."""
    xy, radius_m = game.user_xy[terms.uav_of == uav], game.params.coverage_radius_m
    x = np.linspace(xy.real.max() - radius_m, xy.real.min() + radius_m, count)
    y = np.linspace(xy.imag.max() - radius_m, xy.imag.min() + radius_m, count)
    grid = np.append(x[:, None] + 1j * y, terms.uav_xy[uav])
    return grid[abs(grid - xy[:, None]).max(axis=0) <= radius_m + 1e-9]


def respond(params, xy, held, uav_xy, prize):
    """The users' uploads and upload times at a prize: Newton inside, bisection outside."""
    deadline_s, price = params.upload_deadline_s, params.user_energy_price
    band = params.bandwidth_hz / len(xy)
    slow = rates(params, xy, uav_xy, params.min_power_w)
    cap = np.minimum(held, deadline_s * rates(params, xy, uav_xy, params.max_power_w))
    knee = np.minimum(cap, deadline_s * slow)
    gain, scale = (2 ** (slow / band) - 1) / params.min_power_w, band * deadline_s / np.log(2)

    def uploads(total):
        bits = np.clip(total - price * params.min_power_w / slow * total**2 / prize, 0, knee)
        # Past the knee, V (X - x) / X^2 = l1 T e^(x/s) / (g s), which is concave in x.
        fast = cap + 0 * total
        for _ in range(12 if (knee < cap).any() else 0):
            marginal = price * deadline_s * np.exp(fast / scale) / (gain * scale)
            excess = prize * (total - fast) / total**2 - marginal
            fast = np.clip(fast + excess / (prize / total**2 + marginal / scale), knee, cap)
        return np.where(bits < knee, bits, fast)

    high = cap.sum(axis=0) + 0 * prize
    low = 0 * high
    for _ in range(44):
        middle = (low + high) / 2
        enough = uploads(middle).sum(axis=0) >= middle
        low, high = np.where(enough, middle, low), np.where(enough, high, middle)
    bits = uploads(high)
    return bits, np.minimum(bits / slow, deadline_s)


def _energy_cost(game, volume, cpu_hz, hover_s):
    params = game.params
    joules = params.capacitance * params.cycles_per_bit * game.passes * volume * cpu_hz**2
    hovering = params.hover_energy_price * params.hover_power_w * hover_s
    return params.training_energy_price * joules + hovering


def most_users_served(params, user_xy, max_uavs=None):
    """The optimal cover, as an integer programme over the discs through each pair of users."""
    radius_m, discs = params.coverage_radius_m, set()
    for a, b in combinations(user_xy, 2):
        if 0 < abs(b - a) <= 2 * radius_m:
            across = 1j * (b - a) * np.sqrt(radius_m**2 / abs(b - a) ** 2 - 0.25)
            for centre in ((a + b) / 2 + across, (a + b) / 2 - across):
                discs.add(frozenset(np.flatnonzero(abs(user_xy - centre) <= radius_m + 1e-9)))
    discs = [d for d in discs if len(d) >= params.min_cluster_users]
    discs = [d for d in discs if not any(d < other for other in discs)]
    if not discs:
        return 0
    # The variables: whether each user of each disc is served there, then each disc's UAVs.
    disc_of, user_of = np.array([(i, user) for i, d in enumerate(discs) for user in d]).T
    in_disc, opened = disc_of == np.arange(len(discs))[:, None], np.eye(len(discs))
    is_user = user_of == np.arange(len(user_xy))[:, None]
    is_seat = np.append(np.ones(len(disc_of)), np.zeros(len(discs)))
    constraints = [
        LinearConstraint(np.hstack([in_disc, -params.min_cluster_users * opened]), lb=0),
        LinearConstraint(np.hstack([in_disc, -params.max_cluster_users * opened]), ub=0),
        LinearConstraint(np.hstack([is_user, np.zeros((len(user_xy), len(discs)))]), ub=1),
        LinearConstraint(1 - is_seat, ub=max_uavs or np.inf),
    ]
    best = milp(-is_seat, constraints=constraints, integrality=1, bounds=Bounds(0, len(user_xy)))
    return round(-best.fun)
