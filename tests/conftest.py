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
