# Each target does its own set-up, in .venv. They need Python 3.11 or later; `test` needs Node too.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --dist worksteal

.PHONY: demo test lint contract-test prove crash-test install-test docs

demo: .venv/installed
	$(BIN)/uavchain demo

test:
	$(MAKE) -j3 lint contract-test .venv/programs
	$(HAS_BROWSER) || $(BIN)/playwright install chromium
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

contract-test:
	$(MAKE) -C contracts test

# The slow checks, which `test` runs only in part.
prove:
	$(MAKE) -C contracts prove

crash-test: .venv/installed-dev
	$(MAKE) -C contracts node_modules
	UAVCHAIN_EXHAUSTIVE=1 $(PYTEST) tests/cli/test_crashes.py

install-test: .venv/installed-dev
	UAVCHAIN_EXHAUSTIVE=1 $(BIN)/pytest tests/test_install.py

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev,ray]'
	touch $@ .venv/installed

# The tests use a Chromium, and `ip` for Ray's network namespace. Root on Debian gets them from apt.
HAS_BROWSER := command -v chromium || command -v chromium-browser || command -v google-chrome
.venv/programs: | $(BIN)/pip
	{ { $(HAS_BROWSER); } && command -v ip; } || [ "$$(id -u)" != 0 ] || ! command -v apt-get \
		|| { apt-get update -q && apt-get install -qy --no-install-recommends chromium iproute2; }
	touch $@
