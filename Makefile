PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install test test-slow lint format demo serve packaging soak soak-short schedules benchmarks lock

install: $(READY)

$(READY): pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements/dev.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --quiet -m "not slow"

test-slow: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --quiet -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

demo: $(READY)
	$(BIN)/truegreen-app demo

serve: $(READY)
	$(BIN)/truegreen-app serve

# Installs a built wheel and a git URL into clean environments, and runs the demo in each.
packaging: $(READY)
	$(BIN)/python -m tests.packaging

soak: $(READY)
	$(BIN)/python -m tests.soak

soak-short: $(READY)
	$(BIN)/python -m tests.soak --short

schedules: $(READY)
	$(BIN)/python -m tests.soak.schedules

benchmarks: $(READY)
	$(BIN)/python -m tests.benchmarks

# Needs uv. The pinned files name versions only, so they install from any index.
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(PIN) --group dev pyproject.toml --output-file requirements/dev.txt
	$(PIN) --generate-hashes --constraint requirements/dev.txt requirements/action.in \
		--output-file requirements/action.txt
	$(PIN) --generate-hashes --constraint requirements/dev.txt pyproject.toml \
		--output-file requirements/app.txt
