BIN := .venv/bin
UV := $(or $(shell command -v uv),.tools/bin/uv)
SOURCE := viska_pipeline assets sensors resources
SCRATCH := "$(CURDIR)/.pytest_cache/dg"

.PHONY: install demo test test-slow chaos lint lineage docs bench

install: .venv/installed

demo: install
	$(BIN)/viska demo

test: install
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: install
	$(BIN)/pytest -q -m slow

chaos: install
	$(BIN)/pytest -q -s -m slow tests/faults/test_chaos.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	mkdir -p $(SCRATCH) && echo 'telemetry: {enabled: false}' >$(SCRATCH)/dagster.yaml
	. $(BIN)/activate && VISKA_HOME=$(SCRATCH) DAGSTER_HOME=$(SCRATCH) dg check defs

lineage: install
	$(BIN)/python tests/lineage

docs: install
	$(BIN)/python -m docs.reference.generate

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --all-extras --compile-bytecode
	$(BIN)/python -m compileall -q $(SOURCE)
	touch $@

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
