"""The most that anyone could still gain by deviating alone from a set of terms."""

import numpy as np

from .association import improving_moves
from .fleet import fleet_of
from .followers import best_reply, upload_cost
from .gains import Gains
from .leaders import best_replies
from .model import TINY, Game, Terms, rivals_of
from .outcome import Outcome, user_links
from .position import best_places


def deviation_gains(game: Game, terms: Terms, outcome: Outcome) -> Gains:
    links = user_links(game, terms)
    prize = outcome.prize[terms.uav_of]
    # A cluster's only seller would win the whole prize with any upload, however small.
    others = np.maximum(outcome.volume_bits[terms.uav_of] - terms.upload_bits, TINY)
    bits = best_reply(links, prize, others)
    user_best = prize * bits / (bits + others) - upload_cost(links, bits)

    fleet = fleet_of(game, terms)
    rivals = rivals_of(terms.accuracy * outcome.volume_bits)
    volume, staying = best_replies(game, fleet, rivals)
    _, moving = best_places(game, fleet, volume, rivals)
    return Gains(
        users=float((user_best - outcome.user_utility).max(initial=0)),
        user_share=float((staying - outcome.uav_utility).max(initial=0)),
        moving=float((moving - outcome.uav_utility).max(initial=0)),
        switching=float(improving_moves(game, terms).gain.max(initial=0)),
    )
