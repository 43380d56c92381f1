PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt
INPUTS := pyproject.toml constraints.txt

.PHONY: demo test test-system lint bench constraints

demo: .venv/base.stamp
	$(BIN)/selfsuite run examples/demo.yaml

test: .venv/all.stamp
	$(BIN)/pytest -q -n auto --dist worksteal --ignore tests/system

# Needs the servers, the browser and the tools that .ci/run installs.
test-system: .venv/all.stamp
	$(BIN)/pytest -q -n 2 --dist loadfile --durations 10 tests/system

lint: .venv/all.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/all.stamp
	$(BIN)/python -m benchmarks

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/base.stamp: $(INPUTS) | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable .
	touch $@

.venv/all.stamp: $(INPUTS) | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable . --requirements pyproject.toml --all-extras
	touch $@ .venv/base.stamp
