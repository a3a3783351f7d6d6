"""One spelling of the operations that the cases use, for each library."""

import importlib.metadata
import io
import itertools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np


class NumPy:
    def __init__(self, device: str = "cpu", threads: int | None = None) -> None:
        self.module: Any = np
        self.device = device
        self.generator = np.random.default_rng(0)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)

    def version(self) -> str:
        return str(self.module.__version__)

    def own(self, array: np.ndarray) -> Any:
        return array.copy()

    def share(self, array: np.ndarray) -> Any:
        return array

    def to_numpy(self, x: Any) -> np.ndarray:
        return np.asarray(x)

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def finish(self, result: Any) -> None:
        """Returns once `result` is computed."""

    def row_max(self, x: Any) -> Any:
        return x.max(-1, keepdims=True)

    def randn(self, size: int) -> Any:
        return self.generator.standard_normal(size, np.float32)

    def deviation(self, x: Any) -> Any:
        return x.std()

    def running_sums(self, x: Any) -> Any:
        return x.cumsum(1)

    def sorted(self, x: Any) -> Any:
        return self.module.sort(x)

    def scattered(self, x: Any, places: Any) -> Any:
        """Each element's own place, wherever `places` names it."""
        result = self.module.zeros_like(x)
        result[places] = places
        return result

    def largest(self, x: Any, count: int) -> Any:
        return np.sort(np.partition(x, -count)[-count:])[::-1]


class Ndloom(NumPy):
    def __init__(self, device: str = "cpu", threads: int | None = None) -> None:
        import ndloom

        self.module, self.device = ndloom, device
        if threads:
            ndloom.set_num_threads(threads)

    def own(self, array: np.ndarray) -> Any:
        return self.module.tensor(array, device=self.device)

    def share(self, array: np.ndarray) -> Any:
        return self.module.from_numpy(array)

    def to_numpy(self, x: Any) -> np.ndarray:
        x = self.module.to_dialect(x, "ndloom").detach().to("cpu")
        return np.array(x.astype("float32") if x.dtype is self.module.bfloat16 else x)

    def finish(self, result: Any) -> None:
        self.module.synchronize()

    def stand_in_for_torch(self) -> None:
        self.module.install()

    def randn(self, size: int) -> Any:
        return self.module.random.normal(size)

    def deviation(self, x: Any) -> Any:
        return x.std(correction=0)

    def running_sums(self, x: Any) -> Any:
        return self.module.cumulative_sum(x, 1)

    def largest(self, x: Any, count: int) -> Any:
        return self.module.topk(x, count).values

    def to_train(self, model: Any) -> Any:
        return model

    def to_serve(self, model: Any, inputs: Sequence[Any]) -> Callable[..., Any]:
        import torch

        return torch.inference_mode()(self.to_train(model))

    def to_write(self, name: str, dtype: str, count: int) -> Callable[[list[int]], Any]:
        """What gives the `count` likeliest tokens after a prompt."""
        import torch
        from transformers import AutoModelForCausalLM

        model = AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype))
        settings = {"max_new_tokens": count, "min_new_tokens": count, "pad_token_id": 0}

        def write(prompt: list[int]) -> Any:
            return model.generate(torch.tensor([prompt]), do_sample=False, **settings)[0, -count:]

        return write

    def descend(self, loss: Any, parameters: Sequence[Any], rate: float) -> None:
        loss.backward()
        with self.module.no_grad():
            for parameter in parameters:
                parameter -= rate * parameter.grad
                parameter.grad = None


class SyncEngine(Ndloom):
    def __init__(self, device: str = "cpu", threads: int | None = None) -> None:
        super().__init__(device, threads)
        self.module.set_engine("sync")


class PyTorch(Ndloom):
    def __init__(self, device: str = "cpu", threads: int | None = None) -> None:
        import torch

        self.module, self.device = torch, "cuda" if device == "gpu" else device
        if threads:
            torch.set_num_threads(threads)

    def finish(self, result: Any) -> None:
        if self.device == "cuda":
            self.module.cuda.synchronize()

    def to_numpy(self, x: Any) -> np.ndarray:
        if isinstance(x, self.module.Tensor):
            x = (x.float() if x.dtype is self.module.bfloat16 else x).detach().cpu()
        return np.array(x)

    def version(self) -> str:
        blas = "MKL" if self.module.backends.mkl.is_available() else "OpenBLAS"
        return f"{self.module.__version__} ({blas})"

    def stand_in_for_torch(self) -> None:
        """It is PyTorch."""

    def row_max(self, x: Any) -> Any:
        return x.amax(-1, keepdim=True)

    def randn(self, size: int) -> Any:
        return self.module.randn(size)

    def running_sums(self, x: Any) -> Any:
        return x.cumsum(1)

    def sorted(self, x: Any) -> Any:
        return self.module.sort(x).values


class Compiled(PyTorch):
    def to_train(self, model: Any) -> Any:
        self.module.compiler.reset()
        return self.module.compile(model, dynamic=False)


class OnnxRuntime(PyTorch):
    def version(self) -> str:
        return importlib.metadata.version("onnxruntime")

    def to_serve(self, model: Any, inputs: Sequence[Any]) -> Callable[..., Any]:
        import onnxruntime

        exported = io.BytesIO()
        self.module.onnx.export(model, tuple(inputs), exported, dynamo=False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.module.get_num_threads()
        session = onnxruntime.InferenceSession(exported.getvalue(), options)
        names = [each.name for each in session.get_inputs()]

        def run(*tensors: Any) -> Any:
            return session.run(None, {n: x.numpy() for n, x in zip(names, tensors, strict=True)})[0]

        return run


class LlamaCpp(PyTorch):
    def version(self) -> str:
        return f"(llama-cpp-python {importlib.metadata.version('llama-cpp-python')})"

    def to_write(self, name: str, dtype: str, count: int) -> Callable[[list[int]], Any]:
        from llama_cpp import Llama

        path = Path(sys.prefix, "models", name.partition("/")[2] + ".gguf")
        threads = self.module.get_num_threads()
        model = Llama(str(path), n_threads=threads, n_threads_batch=threads, verbose=False)

        def write(prompt: list[int]) -> Any:
            model.reset()
            tokens = model.generate(prompt, temp=0, repeat_penalty=1)
            return np.array(list(itertools.islice(tokens, count)))

        return write


class JaxJit(NumPy):
    def __init__(self, device: str = "cpu", threads: int | None = None) -> None:
        import jax

        self.jax, self.module = jax, jax.numpy

    def version(self) -> str:
        return str(self.jax.__version__)

    def own(self, array: np.ndarray) -> Any:
        return self.module.array(array)

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return self.jax.jit(function)

    def finish(self, result: Any) -> None:
        self.jax.block_until_ready(result)


LIBRARIES = {
    "ndloom": Ndloom,
    "sync": SyncEngine,
    "numpy": NumPy,
    "torch": PyTorch,
    "compiled": Compiled,
    "onnx": OnnxRuntime,
    "llama": LlamaCpp,
    "jax": JaxJit,
}
