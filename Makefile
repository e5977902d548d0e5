BIN = .venv/bin

.PHONY: run test lint lock app dev

run: app
	$(BIN)/nextword serve $(ARGS)

test: dev
	scripts/install-test-tools
	$(BIN)/python -m compileall -q nextword webapp
	$(BIN)/pytest -q -n 3 --dist worksteal $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

lock: app
	$(BIN)/python scripts/lock.py

app dev:
	@scripts/install $@
