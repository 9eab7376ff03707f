"""The deep audit: a task's files against its contract, and the committees' work done again."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from .. import InputError, Progress, UavchainError
from ..chain.audit.report import Audit, Finding
from ..chain.protocol import Role
from ..chain.replay import replay
from .learn.workers import Compute
from .round.mission import Mission, resume_mission
from .round_audit import RoundAuditor
from .task import files
from .task.directory import TaskDirectory
from .task.plan import Plan


@dataclass
class FileAudit:
    findings: list[Finding] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)


def chain_file_faults(directory: TaskDirectory, progress: Progress | None) -> list[Finding]:
    return [Finding("chain-file", fault) for fault in replay(directory.chain_file, progress)]


def audit_files(
    directory: TaskDirectory,
    payments: Audit,
    data_dir: Path | None,
    factory: str | None,
    progress: Progress | None,
) -> FileAudit:
    result = FileAudit(checked=["the plan, against the contract's hash and its enrolment"])
    if directory.plan_hash() != payments.terms.plan_hash:
        result.findings.append(Finding("plan", "plan.json is not the plan that was deployed"))
    else:
        result.findings += _enrolment_faults(directory, directory.plan(), payments)
    if result.findings or len(payments.settlements) != payments.rounds:
        result.not_checked.append("models, merges and accuracies, which rest on the plan and logs")
        return result

    plan = directory.plan()
    mission = _mission(plan, data_dir, factory, result.not_checked)
    auditor = RoundAuditor(directory, plan, payments, mission)
    for settled in payments.settlements:
        result.findings += auditor.faults(settled)
        if progress is not None:
            progress("Redoing rounds", settled.round, payments.rounds)
    result.findings += _latest_model_faults(directory, payments)

    result.checked.append(f"the checkpoints, notices and merges of {auditor.redone:,} rounds")
    if mission is not None:
        result.checked.append(f"the accuracy of {auditor.rescored:,} uploads, scored again")
    if missed := payments.rounds - auditor.redone:
        result.not_checked.append(
            f"the merges of {missed:,} rounds, whose files are faulty or were not kept"
        )
    return result


def _enrolment_faults(directory: TaskDirectory, plan: Plan, payments: Audit) -> Iterator[Finding]:
    addresses = directory.manifest().addresses
    planned = []
    for place, uav in enumerate(plan.uavs):
        address = addresses.get(uav.id)
        planned.append((address, address, place, 0))
        for sale in uav.sales:
            address = addresses.get(sale.user)
            planned.append((address, sale.payee or address, place, len(sale.indices)))
    enrolled = [
        (each.address, each.payee, each.uav, each.samples)
        for each in payments.accounts
        if each.role is not Role.SPONSOR
    ]
    shares = [uav.user_share_ppm for uav in plan.uavs]
    if payments.rounds == 0:  # enrolment may have been cancelled half way
        planned, shares = planned[: len(enrolled)], shares[: len(payments.uavs)]
    if planned != enrolled or shares != [uav.user_share_ppm for uav in payments.uavs]:
        yield Finding("plan", "the contract's UAVs and users are not those of the task's files")
    if plan.fingerprints.validation != payments.terms.validation_hash.hex():
        yield Finding("plan", "the plan's validation data is not that which the contract names")


def _mission(
    plan: Plan, data_dir: Path | None, factory: str | None, not_checked: list[str]
) -> Mission | None:
    """What scoring needs, if it is at hand. What the auditor named herself must be right."""
    if plan.scenario.model.factory is None and factory is not None:
        raise InputError("--factory would be ignored: the task's model is a built-in one.")
    if plan.scenario.model.factory is not None and factory is None:
        not_checked.append(
            "the accuracies: the task has its own model. Read its factory.py, and if you trust "
            "it, name it with --factory"
        )
        return None
    try:
        return resume_mission(plan, Compute(), factory=factory, data_dir=data_dir)
    except UavchainError:
        if data_dir is not None or factory is not None:
            raise
    not_checked.append("the accuracies: the task's data is not at hand. Name it with --data-dir")
    return None


def _latest_model_faults(directory: TaskDirectory, payments: Audit) -> Iterator[Finding]:
    allowed = [payments.terms.initial_model, *(each.model for each in payments.settlements)][-2:]
    if not directory.state_file(payments.rounds - 1).exists():  # the round was wrapped up
        allowed = allowed[-1:]
    found = directory.model_file.exists() and sha256(files.read(directory.model_file)).digest()
    # A round that settled after the audit's block has moved the file on.
    if found not in allowed and not directory.round(payments.rounds + 1).record.exists():
        yield Finding("checkpoint", "model.safetensors is not the latest settled model")
