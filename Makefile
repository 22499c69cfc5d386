# Each target first sets up $(VENV), which needs Python 3.11 or later.

VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

# test-all has an environment of its own, so that the other targets run without PyTorch.
MODELS_VENV ?= .venv-models
MODELS_PYTHON := $(MODELS_VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)/python
MICROMAMBA ?= $(if $(filter Windows_NT,$(OS)),,$(shell command -v micromamba))
# Without micromamba, set PIP_TORCH to the pip options that select a CPU build.
PIP_TORCH ?=

# So has CrewAI, whose requirements differ from constraints.txt. CREWAI=crewai==X tries another.
CREWAI_VENV ?= .venv-crewai
CREWAI_PYTHON := $(CREWAI_VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)/python
CREWAI ?= crewai==1.6.1

WORKERS ?= 2

.PHONY: demo demo-neo4j up test test-all test-clients test-crewai test-release lint docs install

demo: install
	GRAPHLORE_NEO4J_URI= $(BIN)/graphlore demo

demo-neo4j: install
	$(BIN)/python -m integration.neo4j_server -- $(BIN)/graphlore demo

# Graphlore, Neo4j, Prometheus and Grafana, in Docker.
up: install
	$(BIN)/python -m certs.prepare
	docker compose up --build --wait

# For example: make test ARGS="--stores embedded -k import"
# Tests start many processes. Under PYTHONDONTWRITEBYTECODE, each would compile the source again.
test: install
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -m "not slow" -n $(WORKERS) --dist loadgroup $(ARGS)

test-all: $(MODELS_VENV)/.installed test-clients test-crewai test-release
	$(MODELS_PYTHON) -m pytest -m "not clients and not crewai and not packaging" $(ARGS)

# Claude Code, Codex, Gemini CLI and OpenCode, against a scripted model. It needs Linux and Node.js.
test-clients: install
	$(BIN)/python -m pytest integration/clients -n $(WORKERS) $(ARGS)

# A wheel and a git URL, on Python 3.11 and 3.13, with the oldest and the newest dependencies.
test-release: install
	$(BIN)/python -m pytest -m packaging integration/test_packaging.py -v

test-crewai: $(CREWAI_VENV)/.installed
	$(CREWAI_PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile "$(CREWAI)"
	$(CREWAI_PYTHON) -m pytest tests/adapters/test_crewai.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The snapshot of the public surface, and the references, which read results from it.
docs: install
	$(BIN)/python -m tools.surface
	$(BIN)/python -m tools.references

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(or $(PYTHON),$(error Python 3.11 or later was not found; install it, or set PYTHON)) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@

# PyTorch comes first, in a CPU build: on Linux, PyPI's brings several GB of CUDA.
$(MODELS_VENV)/.torch:
ifneq ($(MICROMAMBA),)
	$(MICROMAMBA) create --yes --quiet --prefix "$(abspath $(MODELS_VENV))" --channel conda-forge \
		python=3.11 pip pytorch-cpu
else
	$(or $(PYTHON),$(error Python 3.11 or later was not found; install it, or set PYTHON)) -m venv $(MODELS_VENV)
	$(MODELS_PYTHON) -m pip install --quiet --disable-pip-version-check $(PIP_TORCH) torch
endif
	touch $@

$(MODELS_VENV)/.installed: $(MODELS_VENV)/.torch pyproject.toml constraints.txt
	$(MODELS_PYTHON) -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev,langgraph,models]"
	touch $@

$(CREWAI_VENV)/.installed: pyproject.toml
	$(or $(PYTHON),$(error Python 3.11 or later was not found; install it, or set PYTHON)) -m venv $(CREWAI_VENV)
	$(CREWAI_PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile -e ".[crewai]" hypothesis pytest
	touch $@
