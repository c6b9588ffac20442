PYTHON ?= python3
BIN := .venv/bin
WHEEL := build/wheel
KERNEL := $(wildcard logsim/kernel/*.pyx logsim/kernel/*.pxd logsim/kernel/*/*.pxi)

.PHONY: demo test unit lint wheel install dev clean

demo: install
	$(BIN)/logsim demo $(ARGS)

# Container images often set this, and the tests would then compile logsim anew for each of hundreds of processes.
unexport PYTHONDONTWRITEBYTECODE

# Integration tests mostly wait, so there are more workers than a small machine has cores. Each takes the next file.
test: dev
	$(BIN)/pytest --numprocesses=6 --dist=loadfile --no-loadscope-reorder $(ARGS)

unit: dev
	$(BIN)/pytest --numprocesses=auto tests/unit $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For $(PYTHON), on Linux. It is built from an sdist, so nothing else in the checkout can get into it.
wheel:
	rm -rf $(WHEEL)
	$(PYTHON) -m venv $(WHEEL)
	$(WHEEL)/bin/pip install --quiet build auditwheel patchelf
	$(WHEEL)/bin/python -m build --outdir $(WHEEL)/dist
	PATH="$(CURDIR)/$(WHEEL)/bin:$$PATH" auditwheel repair --wheel-dir dist $(WHEEL)/dist/*.whl

install: .venv/installed
dev: .venv/dev-installed .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(KERNEL) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch .venv/installed $@

clean:
	rm -rf .venv .tools build dist *.egg-info
	find logsim -name '*.so' -delete

include $(wildcard tests/*.mk deploy/*.mk tests/fuzz/*.mk benchmarks/*.mk)
