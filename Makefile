PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/installed
	$(BIN)/cubelearn fit examples/gcc_flags/sizes.csv --target bytes

test: lint docs
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: .venv/installed-test
	$(BIN)/mkdocs build --strict

# DATA is the folder of public tables, which SUITES=speed does not need: see docs/benchmarks.md.
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(or $(SUITES),all) $(if $(DATA),--shared $(DATA))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
