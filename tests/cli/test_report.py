"""The report, in a real browser."""

import csv
import shutil
from contextlib import contextmanager

import pytest
import uavchain
from playwright.sync_api import sync_playwright
from support.tasks import SMALL, cli

HOSTILE_IDS = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "=HYPERLINK(1)",
    "[red]{{7*7}}[/red]",
    "W" * 60,
    "Zoë & 'co'",
]


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(found, None), args=["--disable-quic"])


@contextmanager
def opened(browser, file, width=1200):
    """The page, which must request nothing, raise nothing, and fit its window."""
    page, surprises = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("request", lambda request: surprises.append(request.url))
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("console", lambda message: surprises.append(message.text))
    page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
    page.goto(file.as_uri())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert surprises == [file.as_uri()]
    page.close()


@pytest.mark.parametrize("width", [1200, 360])
def test_it_tells_the_tasks_story(width, browser, finished, tmp_path):
    file = uavchain.report(finished, out=tmp_path / "report.html").file
    past = uavchain.history(finished)
    with opened(browser, file, width) as page:
        assert "Audit passed" in page.inner_text("#audit")
        assert page.locator("#map .cover").count() == len(past.plan.uavs)
        assert page.locator("#map circle:not(.cover)").count() == 16
        points = page.locator("#learning circle title").all_text_contents()
        assert points[2] == f"Round 3: {past.rounds[2].test_accuracy:.2%}" and len(points) == 6
        skips = sum(uav.status == "skipped" for each in past.rounds for uav in each.uavs)
        assert page.locator("#attendance td.skipped").count() == skips
        assert page.locator("#attendance td.led").count() == 3
        assert page.locator("#forecast b").count() == len(past.plan.uavs)

        page.select_option("#round", "2")
        assert page.locator("[data-round]:visible").get_attribute("data-round") == "2"

        user = past.plan.uavs[1].sales[0].user
        statement = uavchain.statement(finished, who=user)
        assert f"{user}: {statement.earned_wei:,} wei" in page.text_content("#money")
        page.fill("#search", statement.address.lower())
        for line in statement.sections[0].lines:
            row = page.locator("#accounts p", has_text=f"Round {line.round}").inner_text()
            assert f"{line.amount_wei:,} wei" in row and line.tx in row
        page.fill("#search", "nobody")
        assert page.inner_text("#matches") == "No account matches."


def test_a_task_with_no_round_yet(browser, deployed, tmp_path):
    with opened(browser, uavchain.report(deployed, out=tmp_path / "r.html").file) as page:
        assert "No round has settled yet" in page.inner_text("body")


def test_users_ids_stay_text_in_the_page_the_terminal_and_the_ledger(browser, tmp_path):
    with (tmp_path / "users.csv").open("w", newline="", encoding="utf-8") as stream:
        rows = [(name, 300 * (n % 2) + n, 0) for n, name in enumerate(HOSTILE_IDS)]
        csv.writer(stream).writerows([("id", "x", "y"), *rows])
    own = {"users.file": tmp_path / "users.csv", "users.count": None, "users.field_m": None}
    task = tmp_path / "task"
    file = uavchain.demo("default", SMALL | own, directory=task).report.file
    with opened(browser, file, 360) as page:
        assert set(HOSTILE_IDS) < set(page.locator("#accounts bdi").all_text_contents())
        assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert "[red]{{7*7}}[/red]" in cli("status", "--dir", task).out
    cli("audit", "--dir", task, "--csv", tmp_path / "ledger.csv")
    assert ",'=HYPERLINK(1)," in (tmp_path / "ledger.csv").read_text(encoding="utf-8")


def test_it_stays_small_with_2000_users(browser, tmp_path):
    crowd = {"users.count": 2000, "users.field_m": 1000, "users.samples": 4, "market.max_uavs": 30}
    file = uavchain.demo("default", SMALL | crowd, directory=tmp_path).report.file
    assert file.stat().st_size < 1_000_000
    with opened(browser, file, 360) as page:
        assert page.locator("#map circle:not(.cover)").count() == 2000
        assert page.locator("#accounts details").count() == 15
        assert "20 others" in page.text_content("#money")
