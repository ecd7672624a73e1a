PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install -q -c constraints.txt
WITH_VENV := PATH="$(CURDIR)/$(BIN):$$PATH"
# The matrices of tests and examples are tiny, and idle OpenMP threads would only spin.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
NATIVE := CMakeLists.txt $(wildcard cpp/* bindings/*)
EIGEN := .venv/lib/*/site-packages/cmeel.prefix/include/eigen3

.PHONY: demo test install lint sanitize docs benchmarks wheel clean

demo: install
	rm -rf runs/demo
	$(BIN)/pata run --env cartpole --out runs/demo

test: .venv/.testers
	$(ONE_THREAD) $(BIN)/python -m pytest -q -n 2 --dist worksteal

install: .venv/.built

lint: .venv/.testers .venv/.tools build/kernels.cpp build/bindings.cpp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror cpp/* bindings/*pp tests/cpp/*
	$(WITH_VENV) bash .ci/tidy

# Without address randomisation, which older thread sanitizers cannot cope with.
sanitize: build/test_address build/test_thread
	build/test_address
	setarch -R build/test_thread

docs: install .venv/.tools
	$(BIN)/mkdocs build --strict --quiet
	$(WITH_VENV) $(ONE_THREAD) $(BIN)/python .ci/run_examples.py

benchmarks: .venv/.testers
	$(WITH_VENV) $(ONE_THREAD) bash .ci/try_benchmarks

# The wheel is built from the source distribution, which shows that to be whole.
wheel: .venv/.tools
	rm -rf dist build/wheel
	$(BIN)/python -m build --outdir build/wheel
	$(WITH_VENV) auditwheel repair --wheel-dir dist build/wheel/*.whl
	cp build/wheel/*.tar.gz dist

clean:
	rm -rf .venv build dist

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Building inside .venv keeps the build folder usable, so a change recompiles only what it must.
.venv/.built: pyproject.toml constraints.txt $(NATIVE) | $(BIN)/pip
	$(PIP) scikit-build-core pybind11 cmeel-eigen cmake ninja
	@echo "Installing pata and compiling its core; the first time takes a few minutes."
	$(WITH_VENV) $(PIP) --no-build-isolation -Cbuild-dir=build/editable -e .
	touch $@

.venv/.testers: requirements/test.txt .venv/.built
	$(PIP) -r $<
	touch $@

.venv/.tools: requirements/tools.txt constraints.txt | $(BIN)/pip
	$(PIP) -r $<
	touch $@

# The kernels as one file, and the bindings as another, so that Eigen is parsed once.
build/kernels.cpp: $(wildcard cpp/*.cpp)
build/bindings.cpp: $(filter-out %/cpu.cpp,$(wildcard bindings/*.cpp))
build/kernels.cpp build/bindings.cpp:
	mkdir -p build
	for source in $(notdir $^); do echo "#include \"$$source\"  // NOLINT"; done >$@

build/test_address: SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -march=native
build/test_thread: SANITIZE := -fsanitize=thread
build/test_%: build/kernels.cpp tests/cpp/test_core.cpp $(NATIVE) | install
	$(CXX) -std=c++17 -O0 -g1 -pthread $(SANITIZE) -Icpp -isystem $(EIGEN) \
		-include build/kernels.cpp tests/cpp/test_core.cpp -o $@
