"""Deploy: scenario -> market equilibrium -> plan -> contract funded, everyone enrolled."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import InputError, Progress
from ..chain.connection import create_embedded, redact
from ..chain.keys import new_account
from ..chain.protocol import MAX_BUDGET_WEI
from .feedback import settled_market
from .learn.workers import Compute
from .round.mission import Mission, plan_mission
from .round.state import initial_state
from .task import archive, files
from .task.access import DEFAULT_DIRECTORY, Task, TaskName, as_task
from .task.directory import Manifest, Secrets, TaskDirectory
from .task.funding import PLAY_GAS_MONEY_WEI, Confirm, Sponsor, find_sponsor
from .task.launch import launch
from .task.loading import Overrides, Source, load_scenario
from .task.plan import SPONSOR_ID, Plan
from .task.plugins import function_file
from .task.recovery import hold
from .task.scenario import Scenario
from .task.writer import Writer, open_writer

ROUND_OVERHEAD_BYTES = 40_000  # the record, the notices and the block, for a small fleet
UAV_OVERHEAD_BYTES = 3_000


@dataclass(frozen=True)
class Deployment:
    directory: Path
    contract: str
    chain_id: int
    node: str | None
    """None for the embedded chain."""
    addresses: dict[str, str]
    """Each account's address, by id."""
    plan: Plan

    def to_json(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "contract": self.contract,
            "chain_id": self.chain_id,
            "directory": str(self.directory),
            "node": self.node,
            "sponsor": self.addresses[SPONSOR_ID],
            "budget_wei": str(plan.budget_wei),
            "rounds": plan.scenario.task.rounds,
            "uavs": [
                {
                    "id": uav.id,
                    "address": self.addresses[uav.id],
                    "user_share_ppm": uav.user_share_ppm,
                    "samples": uav.samples,
                    "users": [
                        {
                            "id": sale.user,
                            "address": self.addresses[sale.user],
                            "payee": sale.payee or self.addresses[sale.user],
                            "samples": len(sale.indices),
                        }
                        for sale in uav.sales
                    ],
                }
                for uav in plan.uavs
            ],
        }


def deploy(
    scenario: Source = "default",
    overrides: Overrides | None = None,
    *,
    task: TaskName = DEFAULT_DIRECTORY,
    confirm: Confirm | None = None,
    progress: Progress | None = None,
) -> Deployment:
    """Solve the scenario's market, and put the task on a chain. It never overwrites a task.

    Where ether has value, `confirm` is shown the cost and must return True. A deployment that was
    interrupted is finished by calling this again with the same scenario.
    """
    scenario, task = load_scenario(scenario, overrides), as_task(task)
    directory = task.files
    if _is_unfinished(directory, scenario):
        with hold(task) as writer:
            return _launch(writer, progress)
    directory.require_vacant()
    mission = _plan(scenario, directory, progress)
    sponsor = find_sponsor(task, mission.plan, confirm)
    with directory.locked():
        directory.require_vacant()
        _prepare(task, mission, sponsor)
        with open_writer(task, sponsor.account) as writer:
            return _launch(writer, progress)


def _is_unfinished(directory: TaskDirectory, scenario: Scenario) -> bool:
    manifest = directory.find_manifest()
    if manifest is None or manifest.stage == "deployed":
        return False
    if directory.plan().scenario != scenario:
        raise InputError(
            f"{directory.root} holds an interrupted deployment of another scenario. Finish it with "
            "`uavchain run-round`, cancel it with `uavchain close`, or name another folder."
        )
    return True


def _plan(scenario: Scenario, directory: TaskDirectory, progress: Progress | None) -> Mission:
    if not scenario.has_market:
        raise InputError(
            "swarm.followers is set, so the swarm has no market and nobody to pay. Unset it to "
            "deploy; such a scenario is for `schedule`, `compare` and `reproduce`."
        )
    mission = plan_mission(scenario, settled_market(scenario, progress), Compute())
    plan, task = mission.plan, scenario.task
    task.idle_seconds(len(plan.uavs))
    if not task.rounds <= plan.budget_wei <= MAX_BUDGET_WEI:
        raise InputError(
            f"The budget is {plan.budget_wei:,} wei, but it must be from 1 wei a round to "
            f"{MAX_BUDGET_WEI:.1e}. Change task.budget or task.unit_wei."
        )
    _require_room(mission, directory)
    return mission


def _require_room(mission: Mission, directory: TaskDirectory) -> None:
    """Refuse a task that would outgrow the disk if every UAV uploaded in every round."""
    from .learn import history  # torch, which planning has loaded by now

    task, uavs = mission.plan.scenario.task, len(mission.plan.uavs)
    swarm, model_bytes = mission.plan.scenario.swarm, 4 * mission.learner.layout.size.total
    kept_bytes = uavs * mission.codec.payload_bytes + model_bytes
    needed = kept_bytes * (min(task.keep_rounds or task.rounds, task.rounds) + 1)
    needed += (ROUND_OVERHEAD_BYTES + UAV_OVERHEAD_BYTES * uavs) * task.rounds
    carried = (swarm.compression != "none" or swarm.error_feedback) + (swarm.skip_rule == "lag")
    state_bytes = (carried * uavs + 1) * model_bytes + task.work_check * history.MAX_BYTES
    needed += 2 * state_bytes  # a round's is written before its parent's is deleted
    root = directory.root.absolute()
    free = shutil.disk_usage(next(path for path in (root, *root.parents) if path.exists())).free
    if needed > free:
        raise InputError(
            f"The task may need {needed / 1e6:,.0f} MB in {directory.root}, which has "
            f"{free / 1e6:,.0f} MB free. Free some, or set task.keep_rounds or swarm.compression."
        )


def _prepare(task: Task, mission: Mission, sponsor: Sponsor) -> None:
    """Write every file of the task, so that no key is lost whenever the deployment stops."""
    directory, plan = task.files, mission.plan
    ids = [name for uav in plan.uavs for name in (uav.id, *(sale.user for sale in uav.sales))]
    accounts = {SPONSOR_ID: sponsor.account} | {name: new_account() for name in ids}
    keys = {name: bytes(account.key).hex() for name, account in accounts.items()}
    if sponsor.is_own:
        del keys[SPONSOR_ID]

    files.write_json(directory.manifest_file, Manifest("preparing"))
    directory.save_secrets(Secrets(keys, task.rpc, task.keystore_file))
    files.write_json(directory.plan_file, plan)
    if plan.scenario.model.factory is not None:
        files.write(directory.factory_file, function_file(plan.scenario.model.factory).read_bytes())
    start = initial_state(mission.learner.initial(), len(plan.uavs))
    archive.save_start(directory, start, mission.learner.layout)
    files.remove(directory.chain_file)
    if task.rpc is None:
        balance_wei = plan.budget_wei + PLAY_GAS_MONEY_WEI
        create_embedded(directory.chain_file, sponsor.account.address, balance_wei)
    manifest = Manifest(
        "prepared",
        task_id=secrets.token_hex(32),
        chain_id=sponsor.chain_id,
        node=task.rpc and redact(task.rpc),
        addresses={name: account.address for name, account in accounts.items()},
    )
    files.write_json(directory.manifest_file, manifest)


def _launch(writer: Writer, progress: Progress | None) -> Deployment:
    launch(writer, progress)
    manifest = writer.manifest
    return Deployment(
        writer.directory.root,
        writer.contract.address,
        manifest.chain_id,
        manifest.node,
        manifest.addresses,
        writer.plan,
    )
