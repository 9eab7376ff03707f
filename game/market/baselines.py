"""The paper's five baselines. Each keeps the solver's clusters and user_share.

collect-all    every user uploads all that it can
uniform        upload ratios and powers are drawn uniformly
centroid       UAVs hover over their users' centroid, and users respond to the same prize there
random-cpu     each clock is drawn uniformly from those that end the training in time
random-power   powers are drawn uniformly, and the uploads stay

An upload that would miss a deadline is cut short.
"""

from dataclasses import replace

import numpy as np

from .fleet import centroids, fleet_of
from .model import Game, Terms
from .outcome import score
from .terms import terms_for_uploads, uploads_for_prizes


def apply_baseline(game: Game, terms: Terms, rng: np.random.Generator) -> Terms:
    params = game.params
    bits, power_w = terms.upload_bits, None
    match params.baseline:
        case "none":
            return terms
        case "random-cpu":
            return replace(terms, cpu_hz=rng.uniform(terms.cpu_hz, params.max_cpu_hz))
        case "collect-all":
            bits = game.data_bits
        case "uniform":
            bits = game.data_bits * rng.random(len(bits))
            power_w = rng.uniform(params.min_power_w, params.max_power_w, len(bits))
        case "random-power":
            power_w = rng.uniform(params.min_power_w, params.max_power_w, len(bits))
    fleet = fleet_of(game, terms)
    if params.baseline == "centroid":
        fleet = fleet.at(centroids(game, fleet))
        bits = uploads_for_prizes(game, fleet, score(game, terms).prize)
    return terms_for_uploads(game, fleet, terms.user_share, bits, power_w)
