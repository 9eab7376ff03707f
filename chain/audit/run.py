"""The audit, top to bottom."""

from web3 import Web3

from ... import Progress
from ..address import parse_address
from ..protocol import Role
from . import completeness, crosscheck
from .evidence import Evidence, gather
from .replay import ImpossibleLogError, Replay
from .report import Audit, Finding, Uav

UNPROVEN = (
    "that the accuracies and merged models which the committees signed are true",
    "that the sample counts are real, and that the accounts are different parties",
    "that the node's blocks are the chain's: compare the block hash with a second source",
)


def audit(w3: Web3, address: str, progress: Progress | None = None) -> Audit:
    """Recompute every payment of the task at `address`, as of the latest block.

    A fault is a finding. `InputError` means that there is no task to audit at that address.
    """
    evidence = gather(w3, parse_address(address), progress)
    held = evidence.storage

    findings = list(crosscheck.code(evidence))
    gaps = list(completeness.gaps(held, evidence.events))
    replay, faults = (None, gaps) if gaps else _replay(evidence)
    findings += [*faults, *crosscheck.balance(evidence)]

    checked, not_checked = _scope(evidence, replay)
    return Audit(
        contract=evidence.contract,
        chain_id=evidence.chain_id,
        block=evidence.block,
        block_hash=evidence.block_hash,
        version=held.version,
        terms=held.terms,
        phase=held.clock.phase,
        closing_tx=replay.closing_tx if replay else None,
        deposited_wei=held.budget_wei,
        balance_wei=evidence.balance_wei,
        uavs=tuple(
            replay.uavs
            if replay
            else (Uav(each.address, each.user_share_ppm, each.samples) for each in held.fleet)
        ),
        accounts=tuple(map(replay.account, replay.enrolled)) if replay else held.accounts,
        rounds=held.clock.rounds_settled,
        settlements=tuple(replay.rounds) if replay else (),
        claims=tuple(replay.claims) if replay else (),
        findings=tuple(findings),
        checked=checked,
        not_checked=not_checked,
    )


def _replay(evidence: Evidence) -> tuple[Replay | None, list[Finding]]:
    """The books and their faults. There are no books if the replay could not finish."""
    replay = Replay(evidence)
    try:
        for event in evidence.events:
            replay.apply(event)
    except ImpossibleLogError as error:
        round = replay.round if replay.round_started_at else None
        return None, [*replay.findings, Finding("logs", str(error), round=round, tx=replay.tx)]
    return replay, [*replay.findings, *crosscheck.storage(evidence, replay)]


def _scope(evidence: Evidence, replay: Replay | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What was checked, and what was not."""
    checked = ["the contract's code, against the shipped artifact", "the contract's balance"]
    not_checked: list[str] = list(UNPROVEN)
    if evidence.creation_input is None:
        not_checked.append("the constructor's code: no transaction was found to hold it directly")
    else:
        checked.insert(1, "the code that created the contract")
    if replay is None:
        not_checked.insert(
            0, "signatures, elections, rewards and claims: the totals are the contract's own word"
        )
    else:
        users = sum(each.role is Role.USER for each in replay.enrolled.values())
        checked += [
            f"the signed consent of every UAV ({len(replay.uavs):,}) and user ({users:,})",
            f"the election, signatures and rewards of every round ({len(replay.rounds):,})",
            "the deadline of every passed turn, and the reason for closing, if any",
            f"the amount and payee of every claim ({len(replay.claims):,})",
            "the contract's storage against its logs, which shows a missing log",
        ]
    return tuple(checked), tuple(not_checked)
