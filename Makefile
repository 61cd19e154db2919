# A thin layer over CMake, for Debian 12.
#
#   make              builds build/bin/inlace
#   make demo         runs it on a protein
#   make chemfiles    fetches the library for NetCDF, XTC and TRR; demo and test do that too
#   make test         runs the tests
#   make python-test  runs only those of the Python package
#   make wheel        builds a wheel in build/dist that needs no other library
#   make install-test installs for C++ and Python in every supported way, and tries each
#   make lint         checks format and lints C++ and Python
#   make sanitize     runs the CUDA tests under compute-sanitizer, on a GPU
#   make bench        times inlace beside the peers that are installed; PARTS and DEVICES narrow it
#   make fuzz         fuzzes the parsers briefly, or each of PARSERS for FUZZ_SECONDS
#   make race-check   runs eight threads on shared plans under ThreadSanitizer
#   make conformance  runs the reference cases in the folder CASES; DEVICES and SUITES narrow it
#   make packages     installs the Debian packages of all of these at once
#
# All but the first install the Debian packages that they lack.

BUILD ?= build
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 0
CASES ?= ../shared
INLACE_WARNINGS_AS_ERRORS ?= OFF
# An environment on top of python3, unless you name yours. It gets what it lacks of
# python/requirements.txt. PyTorch, JAX, CuPy and the benchmarks' peers are used if it has them.
VENV := $(abspath $(BUILD))/venv
PYTHON ?= $(VENV)/bin/python
INLACE_APBS_EXAMPLES ?= /usr/share/apbs/examples

BUILD_PACKAGES := g++ cmake llvm-19-dev libzstd-dev zlib1g-dev libsleef-dev libtbb-dev \
  libxxhash-dev libfmt-dev libcsv-dev libcli11-dev nlohmann-json3-dev opencl-c-headers libeigen3-dev
DATA_PACKAGES := $(BUILD_PACKAGES) apbs-data
PYTHON_PACKAGES := python3-dev python3-venv
TEST_PACKAGES := $(DATA_PACKAGES) libgtest-dev libgmock-dev ocl-icd-libopencl1 pocl-opencl-icd \
  mesa-opencl-icd oclgrind libopenmpi-dev openmpi-bin $(PYTHON_PACKAGES)
LINT_PACKAGES := $(BUILD_PACKAGES) libgtest-dev libgmock-dev clang-format clang-tidy-22 \
  libopenmpi-dev $(PYTHON_PACKAGES)
CLANG_PACKAGES := clang-19 libclang-rt-19-dev
INSTALL_PACKAGES := $(BUILD_PACKAGES) $(PYTHON_PACKAGES) ccache clang-19 git

CONFIGURE = cmake -B $(BUILD) --log-level=WARNING \
  -DINLACE_WARNINGS_AS_ERRORS=$(INLACE_WARNINGS_AS_ERRORS)
WITH_PYTHON = -DINLACE_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(shell command -v $(PYTHON))
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
INLACE = $(BUILD)/bin/inlace

# The targets share one build folder.
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory
.PHONY: all demo chemfiles test python python-test wheel install-test lint sanitize bench conformance \
  fuzz race-check packages clean

all:
	@scripts/packages.sh check $(BUILD_PACKAGES)
	$(CONFIGURE)
	$(COMPILE) --target inlace_cli

demo:
	@scripts/packages.sh install $(DATA_PACKAGES)
	@$(MAKE) all
	@$(MAKE) chemfiles || echo "Without chemfiles, the only trajectories that inlace reads are DCD."
	@scripts/demo.sh $(INLACE) $(INLACE_APBS_EXAMPLES)/misc/achbp.pqr

chemfiles:
	@scripts/packages.sh install python3-venv
	@scripts/chemfiles.sh $(BUILD)/lib/inlace

test: python chemfiles
	@scripts/packages.sh install $(TEST_PACKAGES)
	$(CONFIGURE) $(WITH_PYTHON) -DINLACE_BUILD_TESTS=ON
	$(COMPILE)
	@python3 scripts/run_tests.py $(BUILD)

python:
	@scripts/packages.sh install $(PYTHON_PACKAGES)
	@command -v $(PYTHON) >/dev/null || python3 -m venv --system-site-packages $(VENV)
	@$(PYTHON) -m pip install --quiet --no-compile --requirement python/requirements.txt

python-test: python chemfiles
	@scripts/packages.sh install $(TEST_PACKAGES)
	$(CONFIGURE) $(WITH_PYTHON)
	$(COMPILE) --target _native
	XDG_CACHE_HOME=$(abspath $(BUILD))/cache PYTHONPATH=$(abspath $(BUILD))/python $(PYTHON) -m pytest

wheel:
	@scripts/packages.sh install $(BUILD_PACKAGES) $(PYTHON_PACKAGES)
	scripts/wheel.sh . $(BUILD)/dist

install-test:
	@scripts/packages.sh install $(INSTALL_PACKAGES)
	@$(MAKE) all
	@JOBS=$(JOBS) INLACE_WARNINGS_AS_ERRORS=$(INLACE_WARNINGS_AS_ERRORS) tests/install/run.sh $(BUILD)

lint:
	@scripts/packages.sh install $(LINT_PACKAGES)
	@scripts/lint.sh $(BUILD)/lint $(JOBS)

sanitize: python
	@scripts/packages.sh install $(TEST_PACKAGES)
	$(CONFIGURE) $(WITH_PYTHON) -DINLACE_BUILD_TESTS=ON
	$(COMPILE)
	@scripts/sanitize.sh $(BUILD)/bin $(PYTHON)

fuzz:
	@scripts/packages.sh install $(BUILD_PACKAGES) $(CLANG_PACKAGES) python3
	cmake -S tests/fuzz -B $(BUILD)/fuzz --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19
	cmake --build $(BUILD)/fuzz --parallel $(JOBS)
	python3 tests/fuzz/run.py $(BUILD)/fuzz/fuzz_parsers --seconds $(FUZZ_SECONDS) --jobs $(JOBS) \
	  $(PARSERS:%=--parser %)

race-check:
	@scripts/packages.sh install $(TEST_PACKAGES) $(CLANG_PACKAGES)
	cmake -B $(BUILD)/races --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 \
	  -DCMAKE_BUILD_TYPE=None -DINLACE_THREAD_SANITIZER=ON -DINLACE_BUILD_TESTS=ON
	cmake --build $(BUILD)/races --parallel $(JOBS) --target threads_test
	rm -rf $(BUILD)/races/kernel-cache
	INLACE_TEST_REQUIRE=opencl ctest --test-dir $(BUILD)/races --tests-regex threads --verbose

bench: python chemfiles
	@scripts/packages.sh install $(DATA_PACKAGES)
	$(CONFIGURE) $(WITH_PYTHON) -DINLACE_BUILD_BENCHMARKS=ON
	$(COMPILE)
	@$(PYTHON) -m pip install --quiet --no-compile --requirement bench/requirements.txt
	$(PYTHON) bench/run.py $(BUILD)/bin $(PARTS:%=--only %) $(DEVICES:%=--device %)

conformance:
	@scripts/packages.sh install $(DATA_PACKAGES) python3
	@$(MAKE) all
	XDG_CACHE_HOME=$(abspath $(BUILD))/cache python3 tests/conformance/run.py $(INLACE) $(CASES) \
	  --jobs $(JOBS) $(DEVICES:%=--device %) $(SUITES:%=--suite %)

packages:
	@scripts/packages.sh install $(sort $(TEST_PACKAGES) $(LINT_PACKAGES) $(INSTALL_PACKAGES) \
	  $(CLANG_PACKAGES))

clean:
	rm -rf $(BUILD)
