# Each target does its own set-up, in .venv. They need Python 3.11 or later; `test` needs Node too.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint prove crash-test install-test docs

demo: .venv/installed
	$(BIN)/uavchain demo

test: lint .venv/browser
	$(MAKE) -C contracts test
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

# The slow checks, which `test` runs only in part.
prove: .venv/installed-dev
	$(MAKE) -C contracts prove

crash-test: .venv/installed-dev
	$(MAKE) -C contracts node_modules
	UAVCHAIN_EXHAUSTIVE=1 $(BIN)/pytest -n auto --dist worksteal tests/cli/test_crashes.py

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

# The report's tests use a Chromium on PATH, else Debian's for root, else Playwright's own.
.venv/browser: .venv/installed-dev
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -q \
			&& apt-get install -qy --no-install-recommends chromium iproute2; } \
		|| $(BIN)/playwright install chromium
	touch $@
