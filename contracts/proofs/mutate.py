"""Plant one bug at a time in the contract, and see that the forge tests catch each.

`python -m proofs.mutate [FIRST [END]]`, in the contracts folder, tries that range of the bugs.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from build import CONTRACT, compile_contract, read_sources  # pyright: ignore

MUTANT = Path(".forge/mutant.json")

# Besides these, each `require` of the contract is removed in turn.
BUGS = {
    "anyone cancels": ("cancel() external onlySponsor", "cancel() external"),
    "enrolment stays open": (
        "clusters) external onlySponsor during(Phase.Enrolling)",
        "clusters) external onlySponsor",
    ),
    "a closed task is abandoned": (
        "abandon() external during(Phase.Running)",
        "abandon() external",
    ),
    "the zero address consents": ("account != address(0) && ", ""),
    "the payee is forgotten": ("if (payee != account) _payees[account] = payee;", ""),
    "half a committee is enough": ("2 * count > seats", "2 * count >= seats"),
    "a signer is not marked": ("signed[seat] = true;", ""),
    "the committee stays after a passed turn": (
        "roundsSettled) + _progress.turn)",
        "roundsSettled))",
    ),
    "a result for any turn is taken": (" && turn == _progress.turn", ""),
    "a round is paid again": ("++_progress.roundsSettled;", ""),
    "a round follows the last": ("result.round == _rounds", "result.round > _rounds"),
    "the pot is rounded up": ("_budgetWei / _rounds", "_budgetWei / _rounds + 1"),
    "accuracy may pass 100%": (" || scoreBp > Payout.FULL_ACCURACY_BP", ""),
    "skipping never ends": ("--skipsLeft;", "{}"),
    "absence counts as a skip": ("status == SKIPPED && skipsLeft", "skipsLeft"),
    "a reward replaces the last": ("_uavs[i].rewardsWei +=", "_uavs[i].rewardsWei ="),
    "the sponsor's refund ignores rewards": ("_progress.rewardsWei +=", "_progress.rewardsWei ="),
    "a deadline ends a second early": ("timestamp > deadline", "timestamp >= deadline"),
    "passing a turn renews the idle time": (
        "++_progress.turn;",
        "++_progress.turn; _progress.roundStartedAt = uint40(block.timestamp);",
    ),
    "the sponsor is refunded early": ("phase > Phase.Running", "phase >= Phase.Running"),
    "a claim forgets earlier ones": ("withdrawnWei +=", "withdrawnWei ="),
    "a claim pays the caller": ("callNoReturn(payee,", "callNoReturn(msg.sender,"),
    "a claim is booked after it is paid": (
        "_accounts[account].withdrawnWei += uint120(amountWei);",
        "emit Claimed(account, payee, amountWei);"
        'require(LowLevelCall.callNoReturn(payee, amountWei, ""), PaymentRefused(payee));'
        "_accounts[account].withdrawnWei += uint120(amountWei); if (amountWei > 0) return;",
    ),
    "one payee stops a batch": ("catch {}", "catch { revert(); }"),
    "one payee gets a batch's gas": ("{gas: CLAIM_GAS}", ""),
    "a reward is rounded up": ("(potWei * weight) /", "(potWei * weight + totalWeight - 1) /"),
    "a user's part is rounded up": ("* userSamples) /", "* userSamples + uavSamples - 1) /"),
    "a UAV keeps its users' pool": (
        "rewardsWei - poolDown(rewardsWei, userSharePpm)",
        "rewardsWei",
    ),
    "signatures hold on any chain": ("block.chainid", "31337"),
    "an approval leaves out the turn": ("result.turn,\n", "uint256(0),\n"),
    "an approval leaves out the task's id": (
        "Messages.approval(_taskId",
        'Messages.approval("task"',
    ),
}
# This guards storage that only a foreign constructor could write, so no test can reach it.
UNREACHABLE = "_uavAddresses[index] == uav"


def mutants(sources: dict[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each bug's name, and the sources with that bug."""
    for bug, (right, wrong) in BUGS.items():
        places = [path for path in sources if not path.startswith("@") and right in sources[path]]
        if len(places) != 1 or sources[places[0]].count(right) != 1:
            sys.exit(f"The bug {bug!r} no longer fits the source. Update it.")
        yield bug, sources | {places[0]: sources[places[0]].replace(right, wrong)}
    text = sources[path := f"{CONTRACT}.sol"]
    for check in re.finditer(r"require\([^;]*;", text):
        if UNREACHABLE not in check[0]:
            line = text.count("\n", 0, check.start()) + 1
            without = text[: check.start()] + text[check.end() :]
            yield f"the check on line {line} is gone", sources | {path: without}


def failing_tests(sources: dict[str, str]) -> list[str]:
    """Run the quick tests on the compiled sources and, if they all pass, the slow ones."""
    MUTANT.parent.mkdir(exist_ok=True)
    MUTANT.write_text(json.dumps(compile_contract(sources, CONTRACT)))
    for choice in ("--no-match-test", "--match-test"):
        run = subprocess.run(
            ["forge", "test", "--json", choice, "Fuzz|invariant|500"],
            env=os.environ | {"ARTIFACT": str(MUTANT), "FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT": "0"},
            stdout=subprocess.PIPE,
            check=False,
        )
        failed = [
            name.partition("(")[0]
            for suite in json.loads(run.stdout).values()
            for name, result in suite["test_results"].items()
            if result["status"] != "Success"
        ]
        if failed:
            return failed
    return []


def main(first: int = 0, end: int | None = None) -> None:
    sources = read_sources()
    planted = list(mutants(sources))[first:end]
    if failed := failing_tests(sources):
        sys.exit(f"With no bug planted, these tests fail: {', '.join(failed)}")
    missed = 0
    for bug, mutant in planted:
        failed = failing_tests(mutant)
        missed += not failed
        verdict = f"caught by {len(failed)}, as {failed[0]}" if failed else "MISSED"
        print(f"{bug}: {verdict}", flush=True)
    print(f"{len(planted) - missed} of {len(planted)} bugs caught")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
