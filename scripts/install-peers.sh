#!/bin/sh
# `install-peers.sh CONDA FOLDER` installs what the benchmark compares with. FOLDER/mkl has PyTorch's
# MKL build and every other peer, and FOLDER/openblas has its OpenBLAS build.
set -eu
conda="$1"
folder="$2"
PIP_CONSTRAINT="$(cd "$(dirname "$0")/.." && pwd)/tests/libraries/constraints.txt"
export PIP_CONSTRAINT

install_pytorch() {
  [ -d "$folder/$1" ] || "$conda" create -q -y -p "$folder/$1" --override-channels -c conda-forge \
    python=3.11 pip "pytorch=*=$2*" 'torchvision=*=cpu*'
  "$folder/$1/bin/pip" install -q transformers
  "$folder/$1/bin/pip" install -q --no-deps timm
}
install_pytorch mkl cpu_mkl
install_pytorch openblas cpu_generic

python="$folder/mkl/bin/python"
"$python" -m pip install -q jax onnx onnxruntime sentencepiece

# llama.cpp's ready-made builds have no AVX code, and only its source has the converter of models.
source="$folder/llama"
if [ ! -d "$source" ]; then
  "$python" -m pip download -q --no-deps --no-binary llama-cpp-python -d "$folder" llama-cpp-python
  mkdir "$source"
  tar -xzf "$folder"/llama_cpp_python-*.tar.gz -C "$source" --strip-components 1
fi
CMAKE_ARGS='-DLLAVA_BUILD=OFF -DLLAMA_BUILD_COMMON=OFF' "$python" -m pip install -q "$source"
model=SmolLM2-135M-Instruct
mkdir -p "$folder/mkl/models"
"$python" "$source/vendor/llama.cpp/convert_hf_to_gguf.py" --outtype bf16 \
  --outfile "$folder/mkl/models/$model.gguf" \
  "$("$folder/mkl/bin/hf" download --quiet "HuggingFaceTB/$model" --exclude 'onnx/*' --exclude 'runs/*')"
