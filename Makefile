PYTHON ?= python3
BIN := .venv/bin
KERNEL := $(shell find logsim -name '*.pyx' -o -name '*.pxd')

.PHONY: demo test unit lint install dev clean

demo: install
	$(BIN)/logsim demo $(ARGS)

# Integration tests mostly wait, so there are more workers than a small machine has cores.
test: dev
	$(BIN)/pytest --numprocesses=5 --dist=worksteal $(ARGS)

unit: dev
	$(BIN)/pytest --numprocesses=auto tests/unit $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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

include $(wildcard tests/*.mk deploy/*.mk fuzz/*.mk benchmarks/*.mk)
