"""A prepared task's way onto the chain. Each step reads the chain first, so it can be resumed."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

from eth_account.signers.local import LocalAccount

from ... import InputError, Progress
from ...chain import client
from ...chain.enrolment import Cluster, User
from ...chain.protocol import NO_HASH, Phase, Terms
from . import files
from .plan import SPONSOR_ID, Plan
from .writer import Writer


def launch(writer: Writer, progress: Progress | None) -> None:
    """Create and fund the contract, enrol everyone, and open round 1."""
    if writer.manifest.stage == "deployed":
        return
    require_sponsor(writer)
    if not is_funded(writer):
        _create(writer)
    if writer.contract.state().phase is Phase.ENROLLING:
        writer.contract.enrol(_clusters(writer.plan, writer.key), progress)
        writer.contract.start()
    mark_deployed(writer)


def is_funded(writer: Writer) -> bool:
    try:
        _ = writer.contract
    except client.TaskMissingError:
        return False
    return True


def require_sponsor(writer: Writer) -> None:
    sponsor = writer.manifest.addresses[SPONSOR_ID]
    if writer.sender.account.address != sponsor:
        raise InputError(
            f"Until the task has started, this needs the key of its sponsor, {sponsor}."
        )


def mark_deployed(writer: Writer) -> None:
    _update(writer, stage="deployed")


def _clusters(plan: Plan, key: Callable[[str], LocalAccount]) -> list[Cluster]:
    return [
        Cluster(
            key(uav.id),
            uav.user_share_ppm,
            [User(key(sale.user), len(sale.indices), sale.payee) for sale in uav.sales],
        )
        for uav in plan.uavs
    ]


def terms_of(
    plan: Plan, task_id: bytes = NO_HASH, initial_model: bytes = NO_HASH, plan_hash: bytes = NO_HASH
) -> Terms:
    task = plan.scenario.task
    return Terms(
        task_id=task_id,
        initial_model=initial_model,
        validation_hash=bytes.fromhex(plan.fingerprints.validation),
        plan_hash=plan_hash,
        rounds=task.rounds,
        committee_size=task.committee,
        max_skips=plan.scenario.swarm.max_skips,
        turn_s=task.turn_s,
        idle_s=task.idle_seconds(len(plan.uavs)),
    )


def _create(writer: Writer) -> None:
    directory = writer.directory
    plan, task_id = directory.plan(), bytes.fromhex(writer.manifest.task_id)
    initial_model = hashlib.sha256(files.read(directory.round(0).model)).digest()
    terms = terms_of(plan, task_id, initial_model, directory.plan_hash())
    client.deploy(
        writer.sender, terms, plan.budget_wei, lambda address: _update(writer, contract=address)
    )


def _update(writer: Writer, **changes: str) -> None:
    writer.manifest = replace(writer.manifest, **changes)
    files.write_json(writer.directory.manifest_file, writer.manifest)
