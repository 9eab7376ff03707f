"""A statement, for a terminal."""

from collections.abc import Iterator

from ...chain.protocol import FULL_ACCURACY_BP, Role
from ...chain.statement import Section
from ...fl.audit import TaskAudit
from ...fl.statement import TaskStatement
from ...fl.task.units import ether
from ..output import print_facts, say
from .audit import show_findings

FORMULAS = {
    Role.USER: "pot x its UAV's fraction x user_share x its own fraction of that UAV's samples",
    Role.UAV: "pot x its fraction of the fleet's accuracy x samples x (1 - user_share)",
    Role.SPONSOR: "what nobody earned, once the task has closed",
}


def show_statement(statement: TaskStatement) -> None:
    audit = statement.audit
    for section in statement.sections:
        _show_section(audit, section)
    totals = {
        "Earned": statement.earned_wei,
        "Withdrawn": statement.withdrawn_wei,
        "Claimable now": statement.claimable_wei,
    }
    print_facts({label: f"{wei:,} wei ({ether(wei)} ETH)" for label, wei in totals.items()})
    if not audit.ok:
        say()
        show_findings(audit.findings, audit.ids)


def _show_section(audit: TaskAudit, section: Section) -> None:
    account = section.account
    facts = {"Account": audit.name(account.address), "Address": account.address}
    if account.role is Role.USER and account.uav is not None:
        buyer = audit.name(audit.uavs[account.uav].address)
        facts["Sold"] = f"{account.samples:,} samples to {buyer}"
    if account.payee != account.address:
        facts["Paid at"] = account.payee
    print_facts(facts)
    say(f"\nIt earns {FORMULAS[account.role]}.\n")
    for title, amount, tx in _entries(section):
        say(title, "bold")
        say(f"  {amount}")
        if tx is not None:
            say(f"  in {tx}", "dim")
    say()


def _entries(section: Section) -> Iterator[tuple[str, str, str | None]]:
    is_user = section.account.role is Role.USER
    for line in section.lines:
        factors = [line.uav_fraction, line.share, *([line.user_fraction] if is_user else [])]
        product = " x ".join(f"{float(factor):.6f}" for factor in factors)
        yield (
            f"Round {line.round}: {'its UAV ' * is_user}{line.status.name.lower()}, paid for "
            f"accuracy {line.accuracy_bp / FULL_ACCURACY_BP:.2%}",
            f"{ether(line.pot_wei, 4)} ETH x {product} = {line.amount_wei:,} wei",
            line.tx,
        )
    for rest in section.remainders:
        title = "Left from the budget" if rest.round is None else f"Left from round {rest.round}"
        yield title, f"{rest.amount_wei:,} wei", rest.tx
    for claim in section.claims:
        yield f"Withdrawn after round {claim.after_round}", f"{claim.amount_wei:,} wei", claim.tx
