PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
NODE_MODULES := frontend/node_modules/.package-lock.json
LOWEST := .venv/lowest
DJANGO := .venv/django
DASHBOARD := taskflow/api/dashboard/index.html

# The service needs no Node.js; without it, `/` says how to get the dashboard.
ifneq ($(shell command -v npm),)
FRONTEND := $(DASHBOARD)
endif

.PHONY: help install run finance test test-lowest test-django check chaos bench format lock

help: ## List the targets
	@grep -hE '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /\t/'

install: $(INSTALLED) $(FRONTEND) ## Set up .venv and build the dashboard

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): requirements-dev.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements-dev.lock -e .
	touch $@

$(NODE_MODULES): frontend/package-lock.json
	npm ci --prefix frontend --no-audit --no-fund

$(DASHBOARD): $(NODE_MODULES) $(shell find frontend -name node_modules -prune -o -type f -print)
	npm run build --prefix frontend

run: install ## Start the store, API, dashboard, scheduler and a worker on 127.0.0.1:8000
	$(BIN)/taskflow up examples.tasks

finance: install ## Start the example application on 127.0.0.1:8080
	$(BIN)/python -m examples.finance

test: install ## Run the tests
	$(if $(FRONTEND),npm test --prefix frontend)
	$(BIN)/python -m compileall -q taskflow
	$(BIN)/pytest -n 4 --dist loadgroup --no-loadscope-reorder

LOWEST_TESTS ?= tests/sdk/test_submitting.py tests/sdk/test_testing.py tests/store/test_runners.py \
	tests/builtin/test_left_out.py tests/api/test_submissions.py tests/api/test_pages.py

test-lowest: | $(BIN)/uv ## Run some tests with the oldest dependencies that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --resolution lowest-direct \
		-e '.[llm,postgres,testing]'
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python \
		hypothesis pytest pytest-timeout pytest-xdist standardwebhooks trustme
	$(LOWEST)/bin/pytest -q -p no:anyio -p no:cacheprovider $(LOWEST_TESTS)

# Django 6 needs Python 3.12. Without one, conda-forge's is fetched.
NEWER_PYTHON = $(BIN)/uv python find --no-project --no-python-downloads '>=3.12' 2>/dev/null || \
	$(BIN)/python -c "from taskflow.local.programs import fetch; print(fetch('python=3.12'))"

test-django: $(INSTALLED) ## Run the Django tests on Django 6, which has django.tasks
	$(BIN)/uv venv --quiet --clear --python "$$($(NEWER_PYTHON))" $(DJANGO)
	grep -v '^django==' requirements-dev.lock > $(DJANGO)/pins.txt
	$(BIN)/uv pip install --quiet --python $(DJANGO)/bin/python -c $(DJANGO)/pins.txt -r pyproject.toml \
		--extra postgres --extra testing 'django>=6.1' hypothesis pytest pytest-timeout pytest-xdist
	$(DJANGO)/bin/python -m pytest -q -p no:cacheprovider tests/django/test_project.py

check: $(INSTALLED) $(NODE_MODULES) ## Lint, and check types and import rules
	@command -v luacheck >/dev/null || { echo "make check needs luacheck:" \
		"apt install lua-check, brew install luacheck, or luarocks install luacheck" >&2; exit 1; }
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy taskflow examples
	$(BIN)/lint-imports
	luacheck --quiet taskflow
	npm run check --prefix frontend
	npm run check --prefix clients/typescript

chaos: $(INSTALLED) ## Run 100,000 tasks through random faults; ARGS="--seed 7" repeats a run
	$(BIN)/python -m tests.chaos.run $(ARGS)
	$(if $(ARGS),,$(BIN)/python -m tests.outbox.fault_run)
	$(if $(ARGS),,$(BIN)/pytest -n 4 --dist loadgroup -m 'faults and not opt_in')

bench: $(BIN)/uv ## Measure Taskflow beside other queues; ARGS="drain" picks a part
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python benchmarks/.venv
	$(BIN)/uv pip install --quiet --compile-bytecode --python benchmarks/.venv/bin/python \
		--no-deps -r benchmarks/requirements.lock -e .
	npm ci --prefix benchmarks/contenders --no-audit --no-fund
	benchmarks/.venv/bin/python -m compileall -q taskflow
	benchmarks/.venv/bin/python -m benchmarks $(ARGS)

format: $(INSTALLED) $(NODE_MODULES) ## Format the code
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/python -m taskflow.builtin
	npm run format --prefix frontend
	npm run format --prefix clients/typescript

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
SERVICE_EXTRAS := --extra buckets --extra celery --extra llm --extra otel --extra postgres

lock: | $(BIN)/uv ## Pin the dependencies again after editing pyproject.toml
	$(COMPILE) pyproject.toml $(SERVICE_EXTRAS) --extra mcp --extra testing --group dev -o requirements-dev.lock
	$(COMPILE) pyproject.toml $(SERVICE_EXTRAS) --group image -c requirements-dev.lock -o requirements.lock
	$(COMPILE) pyproject.toml benchmarks/requirements.in --extra postgres --group image \
		--override benchmarks/overrides.in -o benchmarks/requirements.lock
