import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder that holds MNIST/, eurosat/ and positions/."""
    folder = os.environ.get("UAVCHAIN_TEST_DATA")
    if not folder:
        pytest.skip("set UAVCHAIN_TEST_DATA to a folder with MNIST/, eurosat/ and positions/")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI every tool and data set must be there, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def no_sponsor_of_the_developers(monkeypatch):
    for name in ("UAVCHAIN_SPONSOR_KEY", "UAVCHAIN_KEYSTORE_PASSWORD", "UAVCHAIN_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def deployed(tmp_path_factory):
    """The small task before its first round. Copy it before changing it."""
    from support.tasks import cli, sets

    task = tmp_path_factory.mktemp("deployed") / "task"
    cli("deploy", "--dir", task, *sets())
    return task


@pytest.fixture(scope="session")
def finished(deployed, tmp_path_factory):
    """The small task after every round and claim. Copy it before changing it."""
    from support.tasks import cli, copy_of

    task = copy_of(deployed, tmp_path_factory.mktemp("finished"))
    cli("run-round", "--all", "--dir", task)
    cli("claim", "--all", "--dir", task)
    return task
