PYTHON ?= python3
BIN := .venv/bin

# Where the outside test data is present, OpenAI's files come from it.
ifneq ($(wildcard ../shared/data/tiktoken-cache),)
export TIKTOKEN_CACHE_DIR ?= $(abspath ../shared/data/tiktoken-cache)
endif

.PHONY: run test lint

run: .venv/.run
	$(BIN)/tokenloupe app

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.run
