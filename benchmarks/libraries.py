"""One spelling of the operations that the cases use, for each library."""

from collections.abc import Callable, Sequence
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
        return np.array(self.module.to_dialect(x, "ndloom").detach().to("cpu"))

    def finish(self, result: Any) -> None:
        self.module.synchronize()

    def stand_in_for_torch(self) -> None:
        self.module.install()

    def randn(self, size: int) -> Any:
        return self.module.random.normal(size)

    def relu(self, x: Any) -> Any:
        return self.module.relu(x)

    def deviation(self, x: Any) -> Any:
        return x.std(correction=0)

    def running_sums(self, x: Any) -> Any:
        return self.module.cumulative_sum(x, 1)

    def largest(self, x: Any, count: int) -> Any:
        return self.module.topk(x, count).values

    def convolve(self, x: Any, weight: Any) -> Any:
        return self.module.conv(x, weight, padding=1, groups=x.shape[1] // weight.shape[1])

    def pool(self, x: Any) -> Any:
        return self.module.max_pool(x, 3, 2, 1)

    def magnify(self, x: Any) -> Any:
        return self.module.interpolate(x, scale=2.0, mode="bilinear")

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
        return np.array(x.detach().cpu().numpy())

    def stand_in_for_torch(self) -> None:
        """It is PyTorch."""

    def convolve(self, x: Any, weight: Any) -> Any:
        groups = x.shape[1] // weight.shape[1]
        return self.module.nn.functional.conv2d(x, weight, padding=1, groups=groups)

    def pool(self, x: Any) -> Any:
        return self.module.nn.functional.max_pool2d(x, 3, 2, 1)

    def magnify(self, x: Any) -> Any:
        return self.module.nn.functional.interpolate(x, scale_factor=2.0, mode="bilinear")

    def row_max(self, x: Any) -> Any:
        return x.amax(-1, keepdim=True)

    def randn(self, size: int) -> Any:
        return self.module.randn(size)

    def running_sums(self, x: Any) -> Any:
        return x.cumsum(1)

    def sorted(self, x: Any) -> Any:
        return self.module.sort(x).values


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


LIBRARIES = {"ndloom": Ndloom, "sync": SyncEngine, "numpy": NumPy, "torch": PyTorch, "jax": JaxJit}
