PYTHON ?= python3
# PyPI's build of torch for Linux brings several GB of CUDA. Set this to nothing to take that one.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock

.PHONY: run test lint lock

run: .venv/app
	$(BIN)/nextword serve $(ARGS)

test: .venv/dev
	scripts/install-test-tools
	$(BIN)/python -m compileall -q nextword webapp
	$(BIN)/pytest -q -n 3 --dist worksteal $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

lock: .venv/dev
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

.venv/app: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) --retries 1 --no-deps $(if $(TORCH_INDEX),--extra-index-url $(TORCH_INDEX)) torch
	$(INSTALL) --editable .
	touch $@

.venv/dev: .venv/app
	$(INSTALL) --editable '.[dev]'
	touch $@
