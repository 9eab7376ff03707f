"""An audit, for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...chain.audit.report import Finding
from ...fl.audit import TaskAudit
from ..output import print_facts, print_table, printable, say

if TYPE_CHECKING:
    from ..report.page import Report

MOST_FINDINGS = 20


def show_audit(audit: TaskAudit) -> None:
    print_facts(
        {
            "Contract": audit.contract,
            "Chain": audit.chain_id,
            "Block": f"{audit.block:,}",
            "Block hash": audit.block_hash,
            "Task": f"{audit.phase.name.lower()}, {audit.rounds:,} of {audit.terms.rounds:,} "
            "rounds settled",
        }
    )
    amounts = {
        "Deposited by the sponsor": audit.deposited_wei,
        "= withdrawn by UAVs and users": audit.withdrawn_wei,
        "+ owed, and claimable now": audit.owed_wei,
        "+ refunded to the sponsor": audit.refunded_wei,
        "+ unspent": audit.unspent_wei,
    }
    if audit.forced_wei:
        amounts["Forced in, and ignored"] = audit.forced_wei
    say()
    print_table(("Money", "wei"), ((label, f"{wei:,}") for label, wei in amounts.items()))
    for title, items in (("Checked", audit.checked), ("Not checked", audit.not_checked)):
        say(f"\n{title}:", "bold")
        for item in items:
            say(f"- {item}")
    say()
    show_verdict(audit)


def show_report(report: "Report") -> None:
    show_verdict(report.audit)
    say(f"Report: {report.file}")


def show_verdict(audit: TaskAudit) -> None:
    if audit.ok:
        say("Audit passed: every payment is right to the wei.", "bold green")
    else:
        show_findings(audit.findings, audit.ids)


def show_findings(findings: Sequence[Finding], ids: dict[str, str] | None = None) -> None:
    say(f"Audit FAILED, with {len(findings):,} fault{'s' * (len(findings) > 1)}:", "bold red")
    for finding in findings[:MOST_FINDINGS]:
        name = (ids or {}).get(finding.account or "")
        say(f"- {printable(name)}: {finding}" if name else f"- {finding}")
    if len(findings) > MOST_FINDINGS:
        say(f"... and {len(findings) - MOST_FINDINGS:,} more; --json gives them all.")
