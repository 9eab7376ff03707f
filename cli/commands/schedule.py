"""`uavchain schedule`: the scheduler alone."""

from ..options import Json, ScenarioName, Set, scenario_from


def schedule(
    scenario: ScenarioName = "default", assignments: Set = None, as_json: Json = False
) -> None:
    """Find the powers and clocks of the shortest round.

    It schedules round 1, in which every follower uploads.

    \b
    Example:
      uavchain schedule swarm-paper --set swarm.followers=50
    """
    from ...fl.task import schedule as scheduler
    from ..output import print_json
    from ..views.schedule import print_schedule

    result = scheduler.schedule(scenario_from(scenario, assignments))
    if as_json:
        print_json(result.to_json())
    else:
        print_schedule(result)
