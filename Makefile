# Each target first installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench gpu lint

demo: .venv/installed
	$(BIN)/mmsid demo

test: .venv/installed-dev
	$(BIN)/python -m pytest

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

gpu: .venv/installed-dev
	$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("PyTorch finds no GPU.")'
	$(BIN)/python -m pytest -m cuda
	$(BIN)/python -m benchmarks steady step testing fac

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install -e '.[dev]'
	touch $@ .venv/installed
