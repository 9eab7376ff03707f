"""A mechanism: each UAV buys all it can, at a price a little above its dearest user's cost.

uavchain market --set market.mechanism=examples/cost_plus.py:cost_plus
"""

from uavchain.game.market.mechanism import Market, Offer

MARKUP = 1.2


def cost_plus(market: Market) -> list[Offer]:
    purchases = []
    for cluster in market.clusters:
        bits = market.upload_limits_bits(cluster.users, cluster.centre_m)
        bits = bits * min(1, market.trainable_bits / bits.sum())
        purchases.append((cluster, bits))
    total_score = sum(cluster.accuracy * bits.sum() for cluster, bits in purchases)

    offers = []
    for cluster, bits in purchases:
        costs = market.upload_costs(cluster.users, cluster.centre_m, bits)
        price = MARKUP * max(costs / bits)
        reward_per_bit = market.budget * cluster.accuracy / total_score
        offers.append(
            Offer(
                users=cluster.users,
                position_m=cluster.centre_m,
                user_share=min(price / reward_per_bit, 1),
                upload_ratios=bits / market.data_bits[cluster.users],
            )
        )
    return offers
