# Every target first installs what it lacks. Everything but system packages stays in .venv and build.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
BUILD := build/dev
PEERS ?= $(or $(wildcard $(addprefix $(CURDIR)/build/peers/,mkl/bin/python openblas/bin/python)),$(BIN)/python)
TIMED := $(or $(wildcard $(CURDIR)/build/peers/own/bin/python),$(BIN)/python)
export PATH := $(BIN):$(PATH)
# Lets builds of copies of this tree share ccache's objects.
export CCACHE_BASEDIR ?= $(CURDIR)

BUILD_PACKAGES := g++ ccache python3-dev python3-venv libhwy-dev libsleef-dev libfmt-dev \
  nlohmann-json3-dev zlib1g-dev
TEST_PACKAGES := libgtest-dev libopenblas0 pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers \
  openssl libstb-dev libcurl4-openssl-dev pkgconf
CPP_FILES = $(shell find include src python tests examples benchmarks -name '*.h' -o -name '*.cpp')
NVIDIA_HEADERS = $(patsubst %,-isystem%,$(wildcard $(CURDIR)/.venv/lib/*/site-packages/nvidia/cu[bd]*/include))
NEEDS_NVIDIA = $(if $(NVIDIA_HEADERS),,tests/cpp/driver_declarations.cpp)
# PoCL stands in for two GPUs.
ON_POCL := NDLOOM_GPU=opencl POCL_DEVICES="pthread pthread" NDLOOM_CACHE_DIR=$(CURDIR)/build/cache
BUILD_TESTS := OFF
NATIVE := OFF
JOINED := ON
PARSERS ?= safetensors mxnet mindspore npy npz pytorch_zip pytorch_tar pickle
FUZZ_SECONDS ?= 600
PYTHONS ?= 3.11 3.12 3.13 3.14
SERVERS := $(CURDIR)/build/servers
CONDA ?= $(or $(shell command -v micromamba || command -v mamba || command -v conda),$(SERVERS)/bin/micromamba)
CONDA_PLATFORM = linux-$(subst x86_64,64,$(shell uname -m))

.PHONY: build demo test test-cpu test-gpu lint format bench wheel clean system-for-build system-for-tests
.PHONY: peers fuzz sanitize sanitize-quick sdist test-cmake test-packages test-remote test-libraries
.PHONY: nvidia reference test-wheels
.NOTPARALLEL:

build: .venv/.build
	@echo "Building ndloom into .venv; the first time takes a few minutes"
	$(BIN)/python -m pip install -q --no-build-isolation --no-deps . -Cbuild-dir=$(BUILD) \
	  -Ccmake.define.NDLOOM_BUILD_EXAMPLES=ON -Ccmake.define.NDLOOM_BUILD_TESTS=$(BUILD_TESTS) \
	  -Ccmake.define.NDLOOM_NATIVE=$(NATIVE)

demo: NATIVE := ON
demo: build .venv/.demo
	$(BIN)/python examples/digits.py

test test-cpu test-cmake test-remote test-libraries lint reference: BUILD_TESTS := ON

test-cpu: system-for-tests build .venv/.demo .venv/.test
	$(BIN)/ctest --test-dir $(BUILD) --output-on-failure
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 -m "not gpu and not remote"

# A gigabyte of NVIDIA's packages, with which `make test` also compiles its kernels for CUDA.
nvidia: system-for-tests .venv/.nvidia
	$(CXX) -std=c++20 -fsyntax-only -Isrc $(NVIDIA_HEADERS) tests/cpp/driver_declarations.cpp

test: test-cpu
	$(ON_POCL) $(BIN)/python -c 'import ndloom; ndloom.empty(1, device="gpu:1")'
	$(ON_POCL) $(BIN)/python -m pytest -q -n auto --maxprocesses 4 -m gpu

test-gpu: build .venv/.demo .venv/.test .venv/.nvidia
	PEERS='$(PEERS)' scripts/test-gpu.sh $(BIN)/python

# The tests themselves start and stop the servers, on loopback.
test-remote: system-for-tests build .venv/.demo .venv/.test .venv/.remote $(SERVERS)/minio $(SERVERS)/classpath
	NDLOOM_TEST_SERVERS=$(SERVERS) $(BIN)/python -m pytest -q -m remote tests/python/files

test-libraries: system-for-tests build .venv/.demo .venv/.test
	$(BIN)/python -m pytest -q tests/libraries

test-cmake: system-for-tests build .venv/.demo .venv/.test
	$(BIN)/python -m pytest -q tests/packaging/test_cmake.py tests/packaging/test_cpp_api.py

test-packages: wheel sdist .venv/.test
	$(BIN)/python -m pytest -q tests/packaging/test_python_packages.py

test-wheels: $(PYTHONS:%=build/pythons/%) .venv/.test
	for version in $(PYTHONS); do $(MAKE) wheel PYTHON=build/pythons/$$version/bin/python || exit; done
	NDLOOM_TEST_PYTHONS='$(PYTHONS)' $(BIN)/python -m pytest -q tests/packaging/test_wheels.py

reference: build .venv/.demo .venv/.reference
	@scripts/install-system-packages.sh doxygen
	mkdir -p build/reference
	doxygen docs/Doxyfile
	$(BIN)/python scripts/write_reference.py build/reference/python

sanitize: system-for-tests .venv/.build .venv/.demo .venv/.test
	scripts/sanitize.sh address,undefined
	scripts/sanitize.sh thread

sanitize-quick: system-for-tests .venv/.build .venv/.demo .venv/.test
	scripts/sanitize.sh address,undefined 'core|engine|tensor|autograd'

lint: system-for-tests build .venv/.demo .venv/.lint
	$(BIN)/python scripts/check_layers.py
	$(BIN)/python scripts/write_stubs.py --check
	$(BIN)/python scripts/compare_names.py --check
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/cmake -S . -B build/lint -G Ninja --log-level=ERROR -DNDLOOM_JOIN_SOURCES=$(JOINED) \
	  -DNDLOOM_BUILD_TESTS=ON -DNDLOOM_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(BIN)/python
	scripts/list-translation-units.sh $(JOINED) $(filter-out $(NEEDS_NVIDIA),$(filter %.cpp,$(CPP_FILES))) \
	  | xargs -n 1 -P $$(nproc) $(BIN)/clang-tidy --quiet --checks=-bugprone-suspicious-include \
	  -p build/lint $(addprefix --extra-arg-before=,$(NVIDIA_HEADERS))

fuzz: build
	@scripts/install-system-packages.sh clang libclang-rt-dev
	scripts/fuzz.sh $(CURDIR)/$(BUILD)/libndloom.a $(FUZZ_SECONDS) $$(nproc) $(PARSERS)

format: build .venv/.demo .venv/.lint
	$(BIN)/python scripts/write_stubs.py
	$(BIN)/python scripts/compare_names.py
	$(BIN)/clang-format -i $(CPP_FILES)
	$(BIN)/ruff format .

peers: build | $(filter $(SERVERS)/%,$(CONDA))
	scripts/install-peers.sh $(CONDA) $(CURDIR)/build/peers $(BIN)/python

bench: build .venv/.demo .venv/.bench
	$(BIN)/python -m pip install -q --no-deps timm torchvision==0.25.0
	$(TIMED) benchmarks/run.py --peers $(PEERS) $(OPTIONS) $(if $(ONLY),--only '$(ONLY)',--chart build/speed.svg)
	$(if $(ONLY),,$(TIMED) benchmarks/files.py --peers $(firstword $(PEERS)))
	$(if $(ONLY),,$(TIMED) benchmarks/costs.py --peers $(firstword $(PEERS)))

# A wheel for $(PYTHON) that carries the libraries it links.
wheel: .venv/.wheel
	rm -rf build/raw-wheel
	$(PYTHON) -m pip wheel -q --no-deps . -w build/raw-wheel -Cbuild-dir='build/{wheel_tag}'
	$(BIN)/auditwheel repair -w dist build/raw-wheel/*.whl

sdist: .venv/.wheel
	$(BIN)/python -m build -q --sdist

clean:
	rm -rf .venv build

system-for-build:
	@scripts/install-system-packages.sh $(BUILD_PACKAGES)

system-for-tests:
	@scripts/install-system-packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)

$(SERVERS)/bin/micromamba:
	@scripts/install-system-packages.sh curl ca-certificates bzip2
	mkdir -p $(SERVERS)
	curl -fsSL https://conda.anaconda.org/conda-forge/$(CONDA_PLATFORM)/micromamba-2.0.5-0.tar.bz2 \
	  | tar -xj -C $(SERVERS) bin/micromamba

$(SERVERS)/minio: | $(filter $(SERVERS)/%,$(CONDA))
	@echo "Installing MinIO into build/servers"
	rm -rf $(SERVERS)/conda
	$(CONDA) create -q -y -p $(SERVERS)/conda --override-channels -c conda-forge minio-server
	ln -sf conda/bin/minio $@

build/pythons/%: | $(filter $(SERVERS)/%,$(CONDA))
	$(CONDA) create -q -y -p $(CURDIR)/$@ --override-channels -c conda-forge python=$* pip

$(SERVERS)/classpath: tests/python/files/servers/pom.xml
	@command -v javac >/dev/null || scripts/install-system-packages.sh default-jdk-headless
	@command -v mvn >/dev/null || scripts/install-system-packages.sh maven
	@echo "Fetching Hadoop into build/servers"
	mvn -q -B -f $< -Dmaven.repo.local=$(SERVERS)/maven -Dmdep.outputFile=$@ \
	  org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath
	@touch $@

.venv/created: | system-for-build
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Set PYTHON to 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --upgrade 'pip>=25.1'
	@touch $@

.venv/.%: pyproject.toml | .venv/created
	@echo "Installing the Python packages of the $* group into .venv"
	$(BIN)/python -m pip install -q --no-compile --group $*
	@touch $@
