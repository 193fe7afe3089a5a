# Each target first makes .venv. Where a driver is already installed, `RUNTIME=` saves
# the download of Intel's CPU runtime. ARGS goes to the command: make test ARGS="-k tile"
PYTHON ?= python3
RUNTIME ?= cpu
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -q -n auto --maxprocesses 8 --dist worksteal

.PHONY: example test test-ecosystem test-oclgrind fuzz bench lint docs clean

example: .venv/with-example
	$(BIN)/python docs/photograph.py $(ARGS)

test: .venv/with-test
	$(PYTEST) $(ARGS)

test-ecosystem: .venv/with-ecosystem
	$(PYTEST) tests/ecosystem $(ARGS)

test-oclgrind: .venv/with-test
	oclgrind $(PYTEST) tests/oclgrind $(ARGS)

fuzz: .venv/with-test
	$(BIN)/python -m tests.fuzz $(ARGS)

bench: .venv/with-bench
	$(BIN)/python -m bench $(ARGS)

lint: .venv/with-lint
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

docs: .venv/with-example
	$(BIN)/python docs/list_functions.py docs/functions.md
	$(BIN)/python docs/write_stubs.py

clean:
	rm -rf .venv build dist *.egg-info

.venv/with-%: setup.cfg pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[$*$(RUNTIME:%=,%)]"
	touch $@
