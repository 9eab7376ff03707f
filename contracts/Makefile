# Each target does its own set-up. They need Node and Python 3.11 or later.
PYTHON ?= python3
TOOLS := .venv-provers
SOURCES := IUavTask.sol Messages.sol Payout.sol UavTask.sol
# forge's binary lies in a package named after the platform.
WITH_TOOLS := PATH="$$(echo "$$PWD"/node_modules/@foundry-rs/forge-*/bin):$$PWD/$(TOOLS)/bin:$$PATH"

.PHONY: test prove forge forge-long lint slither halmos mutants

test: forge lint slither halmos

prove: test forge-long mutants

forge: node_modules
	$(WITH_TOOLS) forge test

forge-long: node_modules
	$(WITH_TOOLS) FOUNDRY_PROFILE=long forge test

lint: node_modules
	node_modules/.bin/solhint --disc --noPoster --max-warnings 0 $(SOURCES)
	$(WITH_TOOLS) forge fmt --check test proofs

slither: node_modules $(TOOLS)/installed
	$(WITH_TOOLS) FOUNDRY_PROFILE=analysis slither . --foundry-out-directory .forge/analysis

halmos: node_modules $(TOOLS)/installed
	$(WITH_TOOLS) FOUNDRY_PROFILE=proofs halmos

mutants: node_modules $(TOOLS)/installed
	$(WITH_TOOLS) python -m proofs.mutate

node_modules: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(TOOLS)/installed: proofs/requirements.txt
	$(PYTHON) -m venv $(TOOLS)
	$(TOOLS)/bin/pip install --quiet --no-compile --requirement $<
	touch $@
