PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint verify bench lock

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --compile --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/lessongrader demo

test: install
	$(BIN)/pytest

# Longer sweeps, fuzzing, and installs from a wheel and from git.
test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verify: install
	$(BIN)/lessongrader verify

# About half an hour on two cores. Some parts only: make bench ONLY="ours cold"
bench: install .venv-peers/.installed
	$(BIN)/python -m tests.benchmarks $(if $(ONLY),--only $(ONLY))

.venv-peers/.installed: tests/benchmarks/peers.txt requirements.lock | install
	$(BIN)/python -m venv .venv-peers
	grep -v '^wrapt==' requirements.lock > .venv-peers/constraints.txt
	.venv-peers/bin/python -m pip install --quiet --compile \
		--constraint .venv-peers/constraints.txt --requirement $<
	touch $@

# Not the extra `cuda`: it is gigabytes, and of no use without a GPU.
lock:
	uv pip compile pyproject.toml --extra dev --extra cluster --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
