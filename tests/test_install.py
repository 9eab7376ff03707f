"""The package as users get it: outside the checkout, with no network, no Node and an empty home.

The wheel borrows this environment's dependencies. With UAVCHAIN_EXHAUSTIVE=1 the wheel, the sdist
and a git URL each go into a clean environment, which takes minutes and several GB apiece.
"""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from uavchain.chain.connection import embedded

ROOT = Path(__file__).parents[1]
EXHAUSTIVE = bool(os.environ.get("UAVCHAIN_EXHAUSTIVE"))
NO_NETWORK = ["unshare", "--net", "--map-root-user"]


def run(*command, **options):
    ran = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]
    return ran.stdout


def tracked():
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in names.splitlines() if (ROOT / name).exists()]


@pytest.fixture(scope="module", params=["wheel", "sdist", "git"] if EXHAUSTIVE else ["wheel"])
def installed(request, tmp_path_factory):
    """A function that runs the installed command, and the folder that it runs in."""
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("this needs Linux's unshare, to take the network away")
    folder = tmp_path_factory.mktemp("install")
    for name in tracked():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    run(sys.executable, "-m", "build", "--no-isolation", "-o", folder / "dist", folder / "source")
    packages = {
        "wheel": next(folder.glob("dist/*.whl")),
        "sdist": next(folder.glob("dist/*.tar.gz")),
        "git": f"git+{ROOT.as_uri()}",
    }
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install"]
    run(*pip, packages[request.param], *([] if EXHAUSTIVE else ["--no-deps", "--no-index"]))
    (site,) = folder.glob("venv/lib/*/site-packages")
    if not EXHAUSTIVE:
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert not any((site / name).exists() for name in ("chain", "cli", "fl", "game", "tests"))
    for name in ("home", "work"):
        (folder / name).mkdir()
    environment = {"HOME": str(folder / "home"), "PATH": str(folder / "venv/bin")}

    def uavchain(*arguments):
        isolated = [shutil.which("unshare"), *NO_NETWORK[1:], "uavchain"]
        return run(*isolated, *arguments, cwd=folder / "work", env=environment)

    yield uavchain, folder / "work"
    shutil.rmtree(folder / "venv")


def expected_balances(deployed, rounds):
    """The contract's rules, from nothing but what the commands printed."""
    pot = int(deployed["budget_wei"]) // deployed["rounds"]
    balances = {}
    for place, uav in enumerate(deployed["uavs"]):
        total = 0
        for line in rounds:
            weights = [each["accuracy_bp"] * each["samples"] for each in line["uavs"]]
            total += pot * weights[place] // sum(weights)
        pool = total * uav["user_share_ppm"] // 10**6
        balances[uav["address"]] = total - pool
        for user in uav["users"]:
            balances[user["address"]] = pool * user["samples"] // uav["samples"]
    return balances


def test_the_main_job_in_separate_processes(installed):
    uavchain, work = installed
    deployed = json.loads(uavchain("deploy", "--json"))
    rounds = [json.loads(uavchain("run-round", "--json")) for _ in range(8)]
    uavchain("claim", "--all")
    audit = json.loads(uavchain("audit", "--json"))
    uavchain("report")

    assert rounds[-1]["test_accuracy"] >= 0.96
    assert not all(uav["uploaded"] for line in rounds for uav in line["uavs"])
    assert len(deployed["uavs"]) == 6 and max(line["gas"] for line in rounds) <= 140_000
    expected = expected_balances(deployed, rounds)
    with embedded(work / ".uavchain/chain.sqlite", read_only=True) as w3:
        assert {address: w3.eth.get_balance(address) for address in expected} == expected
        assert w3.eth.get_balance(deployed["contract"]) == int(audit["unspent_wei"]) < len(expected)
    assert audit["ok"] and int(audit["withdrawn_wei"]) == sum(expected.values())
    if EXHAUSTIVE:
        assert "Audit passed" in uavchain("demo")


def test_every_library_that_the_source_imports_is_declared():
    def canonical(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {*map(canonical, project["dependencies"]), "ray", "py-solc-x"}
    imported = set()
    for name in tracked():
        if re.fullmatch(r"(chain|cli|contracts(?!/proofs)|fl|game)/.*\.py", name):
            for node in ast.walk(ast.parse((ROOT / name).read_text())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.split(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.split(".")[0])
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"uavchain"}
    assert {
        name for name in libraries if not declared & {*map(canonical, providers[name])}
    } == set()
