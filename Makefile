PYTHON ?= python3
BIN := .venv/bin
RELEASE ?= 8d76d07
LOWEST := .venv-lowest
# One thread a worker: the workers already fill the cores.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST_ARGS ?= -q -n auto --maxprocesses 8 --dist loadfile

.PHONY: demo docs test test-lowest test-released lint clean

demo: .venv/installed
	$(BIN)/cinetaxa demo

docs: .venv/installed
	$(BIN)/python docs/write_commands.py

test: .venv/installed-test
	$(ONE_THREAD) $(BIN)/pytest $(PYTEST_ARGS)

# The same tests, with every direct dependency at the lowest version that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	$(ONE_THREAD) $(LOWEST)/bin/pytest $(PYTEST_ARGS)

# What a release's docs show must keep working.
test-released: .venv/installed-test
	pages=$$(mktemp -d) && git archive $(RELEASE) docs README.md CONTRIBUTING.md | tar -x -C $$pages && \
	CINETAXA_MANUAL=$$pages $(ONE_THREAD) $(BIN)/pytest -q tests/test_docs.py -k test_examples_run

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf .venv $(LOWEST) dist .mypy_cache .pytest_cache .ruff_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@ .venv/installed

# Built anew each time, since uv would keep an installed version that is allowed but no longer the lowest.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[test]'
	touch $@
