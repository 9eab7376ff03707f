"""The swarm that a scenario flies: the market's UAVs that bought samples, or one on its own."""

from collections import Counter

from ... import InputError
from ...chain.protocol import MAX_FLEET
from ...game.swarm.fleet import Fleet, market_fleet, own_swarm
from .market_result import MarketResult
from .scenario import Scenario


def samples_bought(market: MarketResult) -> dict[int, int]:
    """The whole samples of each UAV that bought any, by its index in the market."""
    bought = Counter[int]()
    for user in market.users:
        if user.uav is not None and user.samples_sold:
            bought[user.uav] += user.samples_sold
    if len(bought) < 2:
        raise InputError(
            f"Only {len(bought)} of the market's {len(market.uavs)} UAVs buy a whole sample, and a "
            "task needs two. Raise task.budget, or lower market.user_energy_price."
        )
    if len(bought) > MAX_FLEET:
        raise InputError(
            f"The market has {len(bought):,} UAVs, and a task takes at most {MAX_FLEET}. "
            "Set market.max_uavs."
        )
    return dict(sorted(bought.items()))


def swarm_fleet(scenario: Scenario, market: MarketResult | None, model_bits: float | None) -> Fleet:
    """The fleet for the scheduler. Only a swarm on its own may go without `model_bits`."""
    if market is None:
        return own_swarm(scenario.swarm, model_bits)
    assert model_bits is not None
    bought, hardware = samples_bought(market), scenario.market
    uavs = [market.uavs[number] for number in bought]
    cycles_per_sample = hardware.cycles_per_bit * scenario.training.epochs * market.bits_per_sample
    return market_fleet(
        scenario.swarm,
        positions_m=[(uav.x_m, uav.y_m) for uav in uavs],
        cycles=[cycles_per_sample * samples for samples in bought.values()],
        cpu_hz=[uav.cpu_hz for uav in uavs],
        min_cpu_hz=hardware.min_cpu_hz,
        max_cpu_hz=hardware.max_cpu_hz,
        cpu_energy_coefficient=hardware.capacitance,
        model_bits=model_bits,
    )
