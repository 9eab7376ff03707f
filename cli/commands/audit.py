"""The commands for those who check a task. None needs a key, and none changes the task."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ..errors import FaultFound
from ..options import DEFAULT_DIR, Contract, DataDir, Dir, Json, Rpc, task_from

NODE_PORT = 8545
REPORT_FILE = Path("uavchain-report.html")


def audit(
    deep: Annotated[
        bool, typer.Option("--deep", help="Also redo the blocks, the merges and the scoring.")
    ] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the ledger.")] = None,
    directory: Dir = DEFAULT_DIR,
    rpc: Rpc = None,
    contract: Contract = None,
    data_dir: DataDir = None,
    factory: Annotated[
        str | None,
        typer.Option(metavar="FILE:FUNCTION", help="With --deep: run this to build the model."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Recompute every payment from the chain. A fault exits 1.

    \b
    Examples:
      uavchain audit --deep --csv ledger.csv
      uavchain audit --rpc http://127.0.0.1:8545 --contract 0x...
    """
    from ...fl.audit import TamperedChainError, audit
    from ..output import emit, progress_bar
    from ..views.audit import show_audit, show_findings

    task = task_from(directory, rpc, contract)
    if csv is not None and contract is None:
        task.files.require_outside(csv)
    try:
        with progress_bar() as progress:
            found = audit(task, deep=deep, data_dir=data_dir, factory=factory, progress=progress)
    except TamperedChainError as error:
        emit(error, lambda tampered: show_findings(tampered.findings), as_json)
        raise FaultFound from None
    if csv is not None:
        found.write_ledger(csv)
    emit(found, show_audit, as_json)
    if not found.ok:
        raise FaultFound


def statement(
    who: Annotated[str, typer.Argument(help="An id such as user-3 or sponsor, or an address.")],
    directory: Dir = DEFAULT_DIR,
    rpc: Rpc = None,
    contract: Contract = None,
    as_json: Json = False,
) -> None:
    """Show what one account was paid in each round, and why.

    \b
    Example:
      uavchain statement user-3
    """
    from ...fl.statement import statement
    from ..output import emit, progress_bar
    from ..views.statement import show_statement

    with progress_bar() as progress:
        found = statement(task_from(directory, rpc, contract), who=who, progress=progress)
    emit(found, show_statement, as_json)
    if not found.audit.ok:
        raise FaultFound


def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = REPORT_FILE,
    directory: Dir = DEFAULT_DIR,
    rpc: Rpc = None,
    as_json: Json = False,
) -> None:
    """Write the task's story as one self-contained HTML page.

    \b
    Example:
      uavchain report --out task.html
    """
    from ..output import emit, progress_bar
    from ..report.page import report
    from ..views.audit import show_report

    with progress_bar() as progress:
        written = report(task_from(directory, rpc), out=out, progress=progress)
    emit(written, show_report, as_json)
    if not written.audit.ok:
        raise FaultFound


def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    directory: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """Copy the task for an auditor, without its keys.

    \b
    Example:
      uavchain export public && uavchain audit --deep --dir public
    """
    from ...fl.export import export
    from ..output import print_json, say

    copy = export(directory, folder=folder)
    if as_json:
        print_json({"folder": str(copy)})
    else:
        say(f"Copied the task, without keys or credentials, to {copy}.")


def node(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = NODE_PORT,
    directory: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """Serve the embedded chain as read-only JSON-RPC on loopback.

    \b
    Example:
      uavchain node --port 8545
    """
    from ...fl.serve import serve
    from ..output import print_json, say

    task = task_from(directory, None)
    with serve(task, port) as url, suppress(KeyboardInterrupt):
        contract = task.files.manifest().contract
        if as_json:
            print_json({"url": url, "contract": contract})
        else:
            say(f"Serving the chain at {url} until Ctrl-C.\nThe contract is {contract}.")
        threading.Event().wait()
