# Each target sets up .venv with what it needs. All that it takes is Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint chaos bench live pictures everything constraints

demo: .venv/has-postgres
	$(BIN)/signoff demo $(ARGS)

test: .venv/has-test
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=examples $(BIN)/mypy examples/*.py
	$(BIN)/lint-imports

chaos: .venv/has-test
	$(BIN)/python -m chaos $(ARGS)

bench: .venv/has-dev
	$(BIN)/python -m bench $(ARGS)

live: .venv/has-test
	$(BIN)/python -m live $(ARGS)

pictures: .venv/has-test
	$(BIN)/python -m tests.handlers.cli.demo.pictures

# With the agent frameworks and the npm packages, so that `make test` skips nothing for want of them.
everything: .venv/has-dev $(if $(shell command -v npm),tests/node/node_modules)

constraints: .venv/has-dev
	$(BIN)/uv pip compile pyproject.toml --quiet --upgrade --all-extras --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt

tests/node/node_modules: tests/node/package.json
	cd tests/node && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[$*]'
	@touch $@
