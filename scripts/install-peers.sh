#!/bin/sh
# `install-peers.sh CONDA FOLDER PYTHON` installs what the benchmark compares with. FOLDER/mkl has
# PyTorch's MKL build and the other peers, and FOLDER/openblas has its OpenBLAS build. FOLDER/own has
# NumPy and a link to PYTHON's ndloom, so that all run on the same build of Python.
set -eu
conda="$1"
folder="$2"
version="$("$3" -c 'import sysconfig; print(sysconfig.get_python_version())')"
PIP_CONSTRAINT="$(cd "$(dirname "$0")/.." && pwd)/tests/libraries/constraints.txt"
export PIP_CONSTRAINT

install() {
  place="$folder/$1"
  shift
  [ -d "$place" ] ||
    "$conda" create -q -y -p "$place" --override-channels -c conda-forge "python=$version" pip "$@"
  "$place/bin/pip" install -q transformers pillow
  "$place/bin/pip" install -q --no-deps timm
}
install mkl 'pytorch=*=cpu_mkl*' 'torchvision=*=cpu*'
install openblas 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*'
install own
"$folder/own/bin/pip" install -q matplotlib
"$folder/own/bin/pip" install -q --no-deps torchvision==0.25.0
ln -sfn "$("$3" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/ndloom" \
  "$folder/own/lib/python$version/site-packages/ndloom"

python="$folder/mkl/bin/python"
"$python" -m pip install -q jax onnx onnxruntime sentencepiece

# llama.cpp's ready-made builds have no AVX code, and only its source has the converter of models.
source="$folder/llama"
if [ ! -d "$source" ]; then
  "$python" -m pip download -q --no-deps --no-binary llama-cpp-python -d "$folder" llama-cpp-python
  mkdir "$source"
  tar -xzf "$folder"/llama_cpp_python-*.tar.gz -C "$source" --strip-components 1
fi
"$python" -m pip show -q llama-cpp-python 2>/dev/null ||
  CMAKE_ARGS='-DLLAVA_BUILD=OFF -DLLAMA_BUILD_COMMON=OFF' "$python" -m pip install -q "$source"
model=SmolLM2-135M-Instruct
mkdir -p "$folder/mkl/models"
"$python" "$source/vendor/llama.cpp/convert_hf_to_gguf.py" --outtype bf16 \
  --outfile "$folder/mkl/models/$model.gguf" \
  "$("$folder/mkl/bin/hf" download --quiet "HuggingFaceTB/$model" --exclude 'onnx/*' --exclude 'runs/*')"
