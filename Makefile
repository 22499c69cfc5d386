# Each target first sets up $(VENV), which needs Python 3.11 or later.

VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

.PHONY: demo demo-neo4j test test-all lint install

demo: install
	GRAPHLORE_NEO4J_URI= $(BIN)/graphlore demo

demo-neo4j: install
	$(BIN)/python -m integration.neo4j_server -- $(BIN)/graphlore demo

# For example: make test ARGS="--stores embedded -k import"
test: install
	$(BIN)/python -m pytest -m "not slow" $(ARGS)

test-all: install
	$(BIN)/python -m pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(or $(PYTHON),$(error Python 3.11 or later was not found; install it, or set PYTHON)) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@
