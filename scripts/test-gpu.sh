#!/bin/sh
# Tests and times an installed ndloom on a real GPU. It needs no compiler and no network, only a
# Python (the first argument) that has ndloom, NumPy, SciPy, pytest, pytest-xdist, Hypothesis, scikit-learn
# and tqdm. The benchmark compares with PyTorch if that Python, or $PEERS, has it.
set -eu
cd "$(dirname "$0")/.."
python="${1:-python3}"

"$python" -m ndloom info
"$python" -c 'import ndloom; ndloom.empty(1, device="gpu")'
"$python" -m pytest -q -n auto --maxprocesses 12 -m "gpu and not exclusive"
"$python" -m pytest -q -m "gpu and exclusive"
"$python" benchmarks/run.py --gpu --peers ${PEERS:-"$python"}
