PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: help install run test check format lock

help: ## List the targets
	@grep -hE '^[a-z]+:.*##' Makefile | sed -E 's/:.*## /\t/'

install: $(INSTALLED) ## Set up .venv

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): requirements-dev.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements-dev.lock -e .
	touch $@

run: install ## Start the store, API, scheduler and a worker on 127.0.0.1:8000
	$(BIN)/taskflow up examples.tasks

test: install ## Run the tests
	$(BIN)/pytest -n 4

check: install ## Lint, and check types and import rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy taskflow
	$(BIN)/lint-imports

format: install ## Format the code
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

lock: | $(BIN)/uv ## Pin the dependencies again after editing pyproject.toml
	$(COMPILE) pyproject.toml --extra otel --extra postgres --extra testing --group dev -o requirements-dev.lock
