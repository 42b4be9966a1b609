PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test lint bench site site-test

lab: .venv/installed
	$(BIN)/lessonlib lab $(ARGS)

# A test builds the Chinese edition on real kernels, and compares every output. .ci/run gives it to nbval as well.
test: .venv/installed
	$(BIN)/python -m pytest -n auto --ignore=notebooks/zh $(ARGS)

lint: .venv/installed
	$(BIN)/python -m pip install --quiet -e '.[lint]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

site: .venv/installed
	$(BIN)/python -m tools.site

site-test: site
	$(BIN)/python -m pytest tests/site $(ARGS)

# pip would compile on one core. As with pip, a file that does not compile is no error.
.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.txt
	$(BIN)/python -W ignore -m compileall -qq -j0 lessonlib .venv/lib || true
	touch $@
