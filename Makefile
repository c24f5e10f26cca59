# Each target first installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test gpu lint

demo: .venv/installed
	$(BIN)/mmsid demo

test: .venv/installed-dev
	$(BIN)/python -m pytest

gpu: .venv/installed-dev
	$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("PyTorch finds no GPU.")'
	$(BIN)/python -m pytest -m cuda
	$(BIN)/python -m benchmarks.safe
	$(BIN)/python -m benchmarks.fac --frames 50 --references 30 --rounds 3
	$(BIN)/python -m benchmarks.detect steady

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
