# A front for CMake. Each target first installs the Debian packages that it lacks: see .ci/setup.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
MAKEFLAGS += --no-print-directory

CONFIGURE = cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX=$(PREFIX) $(CMAKE_FLAGS)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
CTEST = ctest --output-on-failure --parallel $(JOBS)
# The Python that CMake chose for the tests; the first on the PATH may lack the system's packages.
TEST_PYTHON = $$(sed -n 's/^FLAME_PYTHON:[A-Z]*=//p' $(BUILD)/CMakeCache.txt)

.PHONY: all demo test bench coverage docs baselines install clean
.NOTPARALLEL:

all:
	@.ci/setup build
	$(CONFIGURE)
	$(COMPILE)

demo:
	@.ci/setup build demo
	$(CONFIGURE)
	$(COMPILE) --target flame
	FLAME_BUILD=$(BUILD) PYTHONPATH=bindings/python $(BUILD)/bin/flame record -o $(BUILD)/demo.html \
	  --also top --rows 10 -- python3 -B docs/examples/demo.py
	@echo "Open $(abspath $(BUILD))/demo.html in a browser, or run:"
	@echo "  $(BUILD)/bin/flame $(BUILD)/demo.html --explore"

test:
	@.ci/setup build test
	$(CONFIGURE) -DFLAME_BUILD_TESTS=ON
	$(COMPILE)
	cd $(BUILD) && $(CTEST)

# BENCH names the sections to run, as in `make bench BENCH=all`.
bench:
	@.ci/setup build unit bench
	$(CONFIGURE) -DFLAME_BUILD_TESTS=ON
	$(COMPILE) --target flame bench_embedding bench_samples bench_store bench_own_sampler
	$(TEST_PYTHON) -B tests/bench/run.py --build $(BUILD) $(BENCH)

# Counts the C tests and those of the command; the others build or load programs of their own.
coverage: override BUILD := $(BUILD)-coverage
coverage:
	@.ci/setup build unit coverage
	$(CONFIGURE) -DFLAME_BUILD_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER=gcc \
	  -DCMAKE_C_FLAGS="--coverage -O1 -fno-inline -fprofile-update=prefer-atomic"
	$(COMPILE)
	find $(BUILD) -name '*.gcda' -delete
	cd $(BUILD) && CK_TIMEOUT_MULTIPLIER=10 $(CTEST) --label-regex '^(unit|cli)$$'
	gcovr --root . --filter lib/ --print-summary --fail-under-line 90 $(BUILD)/lib

docs:
	@.ci/setup build docs
	$(CONFIGURE)
	$(COMPILE) --target flame_documents
	cp $(BUILD)/share/options.md docs/options.md
	python3 -B tests/api/reference.py

# For a release, once CI has passed: what the baselines then hold is promised for good.
baselines: docs
	@.ci/setup abi
	python3 -B tests/api/baselines.py $(BUILD)
	FLAME_BUILD=$(BUILD) PYTHONPATH=bindings/python python3 -B tests/python/test_public_names.py
	.ci/abi write

install: all
	cmake --install $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-coverage
