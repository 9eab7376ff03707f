"""The manual is true: its `sh` and `python` blocks run, in order, in a folder for each page.

A `console` block is not run. It needs a network, another machine, or minutes.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import uavchain
from support.tasks import cli
from uavchain.fl.task.loading import KEYS

ROOT = Path(__file__).parents[1]
PAGES = {file: file.read_text() for file in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.S | re.M)


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if BLOCK.search(text)], ids=lambda page: page.name
)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in BLOCK.findall(PAGES[page]):
        if language == "python":
            exec(code, names)
        else:
            ran = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True)
            assert ran.returncode == 0, code + ran.stderr.decode()


def test_the_scenario_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))["page"]()
    assert PAGES[ROOT / "docs/scenario.md"] == made, "stale: run `make docs`"


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.M)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)


def test_every_key_and_option_that_is_named_exists():
    text = "\n".join(PAGES.values()).replace("\\\n", "")
    sections = "task|users|market|swarm|data|model|training"
    keys = re.findall(rf"(?:`|--set |--vary )((?:{sections})\.[a-z_]+)(?=[`= ])", text)
    files = (".json", ".md", ".py", ".safetensors", ".csv")
    assert {key for key in keys if not key.endswith(files)} <= set(KEYS)
    for command, rest in set(re.findall(r"^(?:\$ )?uavchain ([a-z-]+)([^|&\n]*)", text, re.M)):
        if options := re.findall(r" (--[a-z-]+)", rest):
            assert set(options) <= set(re.findall(r"--[a-z-]+", cli(command, "--help").out))


def test_the_api_page_names_all_of_the_api():
    text = PAGES[ROOT / "docs/api.md"]
    assert [name for name in dir(uavchain) if not re.search(rf"`{name}\b", text)] == []
