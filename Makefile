PYTHON ?= python3
BIN := .venv/bin
FLOORS ?= .venv/floors
PYTEST_FLAGS ?= -n auto --dist loadfile

# Tests start many processes, each of which would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE
# The tests run a process on each core already.
test test-all test-floors: export OMP_NUM_THREADS = 1
test test-all test-floors: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test test-all test-floors lint

demo: .venv/core
	$(BIN)/narrows demo

test: .venv/dev
	$(BIN)/pytest -q -m 'not slow' $(PYTEST_FLAGS)

test-all: .venv/dev
	$(BIN)/pytest -q $(PYTEST_FLAGS)

# Numba's cache is kept apart, so that two releases of Numba do not overwrite each other's.
test-floors: $(FLOORS)/installed
	NUMBA_CACHE_DIR=$(abspath $(FLOORS))/numba $(FLOORS)/bin/pytest -q $(PYTEST_FLAGS)

lint: .venv/dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	node_modules/.bin/biome ci --error-on-warnings

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/core

# Each "name>=version" of pyproject.toml becomes the constraint "name==version".
$(FLOORS)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(FLOORS)
	sed -nE 's/^ *"([a-z0-9-]+)>=([0-9.]+)",$$/\1==\2/p' pyproject.toml > $(FLOORS)/floors.txt
	$(FLOORS)/bin/python -m pip install -q -c $(FLOORS)/floors.txt -e '.[dev]'
	touch $@
