"""The map: users, UAVs and their coverage, on a square of side 1,000."""

from dataclasses import dataclass

from ...fl.task.plan import Plan
from .charts import round_step

SIDE = 1000


@dataclass(frozen=True)
class Spot:
    x: float
    y: float
    label: str
    uav: int | None
    """The number of the UAV that this is, or that buys from this user."""


@dataclass(frozen=True)
class FieldMap:
    users: list[Spot]
    uavs: dict[int, Spot]
    coverage: float
    dot: float
    scale_m: float
    scale: float


def field_map(plan: Plan) -> FieldMap:
    market = plan.market
    assert market is not None
    uavs = {uav.number: market.uavs[uav.number] for uav in plan.uavs}
    xs, ys = zip(*((each.x_m, each.y_m) for each in (*market.users, *uavs.values())), strict=True)
    span_m = max(max(xs) - min(xs), max(ys) - min(ys)) + 2.1 * market.coverage_radius_m
    middle_x, middle_y, zoom = (max(xs) + min(xs)) / 2, (max(ys) + min(ys)) / 2, SIDE / span_m

    def spot(x_m: float, y_m: float, label: str, uav: int | None) -> Spot:
        x, y = SIDE / 2 + zoom * (x_m - middle_x), SIDE / 2 - zoom * (y_m - middle_y)
        return Spot(round(x, 1), round(y, 1), label, uav)

    users = [
        spot(user.x_m, user.y_m, f"{user.id} sells {user.samples_sold:,} samples", user.uav)
        if user.samples_sold
        else spot(user.x_m, user.y_m, f"{user.id} sells nothing: {user.reason}", None)
        for user in market.users
    ]
    coverage, scale_m = zoom * market.coverage_radius_m, round_step(span_m / 10)
    return FieldMap(
        users,
        {number: spot(uav.x_m, uav.y_m, f"uav-{number}", number) for number, uav in uavs.items()},
        round(coverage, 1),
        round(min(max(coverage / 14, 2.5), 10, 150 / len(users) ** 0.5 + 1), 1),
        scale_m,
        round(zoom * scale_m, 1),
    )
