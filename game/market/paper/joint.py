"""The paper's joint loop: users choose a UAV, then each UAV in turn searches for its user_share."""

from dataclasses import dataclass, replace

import numpy as np

from ..association import associate
from ..exact import PlaceRule
from ..fleet import Fleet, make_fleet
from ..followers import equilibrium_uploads, least_power_w
from ..leaders import links_at
from ..model import (
    TINY,
    Amount,
    Array,
    Game,
    Terms,
    least_cpu_hz,
    rate_bps,
    reward,
    rivals_of,
    running_cost,
    snr_per_watt,
)
from ..outcome import score
from ..position import best_places
from ..terms import terms_for_uploads
from .annealing import anneal_cluster
from .golden import golden_section

MAX_ROUNDS = 8
SETTLED_UTILITY = 1e-3
FIRST_SHARE = 0.5
FIRST_RATIO = 0.5


@dataclass(frozen=True)
class Turn:
    """What one UAV and its users settle on."""

    user_share: float
    uav_xy: complex
    upload_bits: Array
    power_w: Array


def solve_jointly(
    game: Game, fleet: Fleet, rule: PlaceRule | None, may_move: Array, rng: np.random.Generator
) -> Terms:
    """Repeat until no UAV's utility changes. Without a `rule`, UAVs search for their positions."""
    shares = np.full(len(fleet), FIRST_SHARE)
    terms = terms_for_uploads(game, fleet, shares, FIRST_RATIO * game.data_bits)
    utility = np.full(len(fleet), np.inf)
    for _ in range(MAX_ROUNDS):
        uav_of = associate(game, terms, may_move)
        may_move = may_move & (uav_of == terms.uav_of)
        fleet = make_fleet(game, uav_of, terms.uav_xy, terms.accuracy)
        volume = replace(terms, uav_of=uav_of).volume_bits
        if rule is None:
            fleet = fleet.at(
                best_places(game, fleet, volume, rivals_of(fleet.accuracy * volume))[0]
            )
        shares, uav_xy = terms.user_share.copy(), fleet.uav_xy.copy()
        bits, power_w = terms.upload_bits.copy(), terms.power_w.copy()
        for uav in range(len(fleet)):
            users = np.flatnonzero(uav_of == uav)
            cluster = replace(game, user_xy=game.user_xy[users], data_bits=game.data_bits[users])
            alone = make_fleet(cluster, 0 * users, uav_xy[[uav]], fleet.accuracy[[uav]])
            rivals = rivals_of(fleet.accuracy * volume)[uav]
            turn = _take_turn(cluster, alone, float(rivals), bits[users], rule, rng)
            shares[uav], uav_xy[uav] = turn.user_share, turn.uav_xy
            bits[users], power_w[users] = turn.upload_bits, turn.power_w
            volume[uav] = turn.upload_bits.sum()
        terms = terms_for_uploads(game, fleet.at(uav_xy), shares, bits, power_w)
        before, utility = utility, score(game, terms).uav_utility
        if (abs(utility - before) <= SETTLED_UTILITY * abs(utility)).all():
            break
    return terms


def _take_turn(
    game: Game,
    fleet: Fleet,
    rivals: float,
    last_bits: Array,
    rule: PlaceRule | None,
    rng: np.random.Generator,
) -> Turn:
    """One UAV's golden section. Each trial finds the uploads, the position and the clock."""
    params, users = game.params, np.arange(len(last_bits))
    accuracy, start = float(fleet.accuracy[0]), fleet.uav_xy[0]
    # Users who uploaded nothing would see a prize of nothing, whatever the share.
    first_bits = last_bits if last_bits.any() else FIRST_RATIO * game.data_bits

    def reward_at(volume: Amount) -> Amount:
        return reward(game, accuracy * volume, rivals)

    def trial(share: float) -> tuple[float, Turn]:
        if params.steps.uploads == "annealing":
            bits, power_w = anneal_cluster(
                game, users, start, first_bits, lambda volume: share * reward_at(volume), rng
            )
        else:
            links = links_at(game, fleet.blocks[0], fleet.uav_xy[:, None])
            bits = equilibrium_uploads(links, lambda x: x / (share * reward_at(x) + TINY))
            bits, power_w = bits[:, 0, 0], least_power_w(params, links, bits)[:, 0, 0]
        bits = bits * min(game.trainable_bits / (bits.sum() + TINY), 1)
        uav_xy = rule(game, fleet, bits, power_w)[0] if rule else start
        snr = snr_per_watt(params, game.user_xy - uav_xy, len(users)) * power_w
        hover_s, volume = (bits / rate_bps(params, snr, len(users))).max(), bits.sum()
        spent = running_cost(game, volume, least_cpu_hz(game, volume), hover_s)
        return float((1 - share) * reward_at(volume) - spent), Turn(share, uav_xy, bits, power_w)

    return golden_section(trial, params.golden_width)


def anneal_uploads(game: Game, fleet: Fleet, terms: Terms, rng: np.random.Generator) -> Terms:
    """Let the users of settled UAVs find their uploads by annealing, at the prizes on offer."""
    bits, power_w = terms.upload_bits.copy(), terms.power_w.copy()
    for uav, prize in enumerate(score(game, terms).prize.tolist()):
        users = np.flatnonzero(terms.uav_of == uav)
        bits[users], power_w[users] = anneal_cluster(
            game, users, terms.uav_xy[uav], bits[users], lambda _, prize=prize: prize, rng
        )
    return terms_for_uploads(game, fleet, terms.user_share, bits, power_w)
