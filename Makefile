PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip
NATIVE := CMakeLists.txt $(wildcard cpp/* bindings/*)

.PHONY: demo test install lint clean

demo: install
	rm -rf runs/demo
	$(BIN)/pata run --env cartpole --out runs/demo

# The tests' matrices are tiny, and idle OpenMP threads would only spin.
test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q

install: .venv/.built

lint: install .venv/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror cpp/* bindings/*.cpp
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/tidy

clean:
	rm -rf .venv build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Building inside .venv keeps the build folder usable, so a change recompiles only what it must.
.venv/.built: pyproject.toml constraints.txt $(NATIVE) | $(BIN)/pip
	$(PIP) install -q -c constraints.txt scikit-build-core pybind11 cmeel-eigen cmake ninja
	@echo "Installing pata and compiling its core; the first time takes a few minutes."
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PIP) install -q -c constraints.txt --no-build-isolation \
		-Cbuild-dir=build/editable -e ".[test]"
	touch $@

.venv/.linters: constraints.txt | $(BIN)/pip
	$(PIP) install -q -c constraints.txt clang-format clang-tidy import-linter mypy ruff
	touch $@
