# Each target sets up what it needs in .venv. Only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PROTOCOLS := $(wildcard tests/compatibility/releases/*/protocol.binpb)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-windows test-oldest install dev ray node lint format proto docs baseline pins

demo: install
	$(BIN)/arena demo --data demo-data

test: dev
	$(BIN)/python -m pytest --numprocesses 4 --dist worksteal -m "not (long or slow)"

test-slow: dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m "(long or slow) and not windows"

# The wheel on Windows Python, under Wine.
test-windows: dev
	.ci/windows-python
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m windows

# The quick and the long tests, with every dependency at its lower bound.
test-oldest: dev
	.ci/oldest

install: .venv/installed
dev: .venv/installed-dev

# Ray is large, so its tests are skipped until this has been run.
ray: dev
	$(INSTALL) ".[ray]"

# The JavaScript bot's packages. Its tests are skipped until this has been run.
node:
	cd sample_bots/javascript && npm install --no-audit --no-fund --ignore-scripts

lint: dev .venv/installed-generator
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint proto
	$(foreach old,$(PROTOCOLS),$(BIN)/buf breaking proto --against $(old) &&) true
	$(BIN)/python proto/generate.py --check

format: dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

# Writes arena/v1 from proto/.
proto: dev .venv/installed-generator
	$(BIN)/python proto/generate.py

docs: dev
	$(BIN)/python -X utf8 -m arena.cli.reference > docs/commands.md

# Records what this version promises: its protocol, its public surface and a data folder.
baseline: dev
	$(BIN)/python -m tests.compatibility.record

# Rewrites constraints.txt with the newest versions that pyproject.toml allows.
pins: .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --upgrade --upgrade-strategy eager --editable ".[dev,ray]"
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

.venv/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.exit('Python 3.11 or newer is needed; try: make PYTHON=python3.12' if sys.version_info < (3, 11) else 0)"
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) .
	@echo done > $@

.venv/installed-dev: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) ".[dev]"
	@echo done > $@

.venv/installed-generator: .venv/pyvenv.cfg proto/requirements.txt
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target .venv/generator --requirement proto/requirements.txt
	@echo done > $@
