#!/bin/sh
# Builds ndloom with the sanitizers that the first argument lists, and runs the C++ tests, the
# engine's random programs, and threads that rebind and resize tensors in use. A second argument,
# such as 'core|engine', instruments only those folders of src and runs fewer programs.
set -eu
cd "$(dirname "$0")/.."

sanitizers=$1
folders=${2:-}
build="build/sanitize-${sanitizers%%,*}${folders:+-quick}"

python -m pip install -q --no-build-isolation --no-deps --upgrade --target "$build/site" . \
  -Cbuild-dir="$build" -Cinstall.strip=false -Ccmake.define.NDLOOM_BUILD_TESTS=ON \
  -Ccmake.define.NDLOOM_SANITIZE="$sanitizers" -Ccmake.define.NDLOOM_SANITIZE_ONLY="$folders"

export UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1
# NumPy's BLAS threads are not instrumented, so their work would look like races.
export OPENBLAS_NUM_THREADS=1
# Older runtimes cannot place their shadow memory among the random addresses of newer kernels.
fixed_addresses="setarch $(uname -m) -R"
$fixed_addresses "$build/tests/cpp/ndloom_tests" --gtest_brief=1

# Python is not instrumented, so the runtime is loaded ahead of it, with the C++ library whose
# exceptions it intercepts. The interpreter does not free everything at exit.
case $sanitizers in thread) runtime=libtsan.so ;; *) runtime=libasan.so ;; esac
preload="$(${CXX:-g++} -print-file-name=$runtime) $(${CXX:-g++} -print-file-name=libstdc++.so)"
$fixed_addresses env LD_PRELOAD="$preload" ASAN_OPTIONS=detect_leaks=0 PYTHONPATH="$build/site" \
  python -m pytest -q --capture=sys -m "not gpu" ${folders:+-k "(engines_agree and 1) or rebound"} \
  tests/python/engine/test_random_programs.py \
  tests/python/engine/test_threads.py::test_a_tensor_may_be_rebound_while_another_thread_uses_it
