PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow test-colab test-torch lint record verify bench lock

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --compile --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q grader  # as pip does for a wheel
	touch $@

demo: install
	$(BIN)/lessongrader demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Longer sweeps, fuzzing, and installs from a wheel and from git.
test-slow: install
	$(BIN)/pytest -m slow

# Grades the main references, and tries the guards and the accelerated path, with Colab's libraries
# under conda-forge's Python.
test-colab: .venv-colab/.installed
	.venv-colab/bin/python -m pytest --disable-warnings \
		$(addprefix tests/kernel/test_,accelerate*.py eager_updates.py own_loops.py) \
		$(addprefix tests/pipeline/test_,references.py runaways.py guards.py)

.venv-colab/.installed: pyproject.toml tests/colab/constraints.txt | install
	rm -rf .venv-colab
	$(BIN)/python tests/colab/conda_python.py .venv-colab
	.venv-colab/bin/python -m pip install --quiet --constraint tests/colab/constraints.txt \
		--editable '.[dev]'
	touch $@

# The PyTorch adapter, in an environment that borrows .venv's packages, so that .venv has no torch.
test-torch: .venv-torch/.installed
	.venv-torch/bin/python -m pytest tests/pytorch

.venv-torch/.installed: pyproject.toml requirements.lock | install
	rm -rf .venv-torch
	$(BIN)/python -m venv .venv-torch
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$(echo .venv-torch/lib/*/site-packages)/borrowed.pth"
	.venv-torch/bin/python -m pip install --quiet --constraint requirements.lock \
		--editable '.[torch]' torch==2.13.0
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The runs from which `make test` judges the samples that train. With ALL=1, about ten minutes.
record: install
	$(BIN)/python -m tests.course.stored_runs $(if $(ALL),--all)

verify: install
	$(BIN)/lessongrader verify

# About 45 minutes on two cores. Some parts only: make bench ONLY="ours cold"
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
