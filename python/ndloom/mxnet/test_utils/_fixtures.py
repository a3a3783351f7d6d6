"""The surroundings of tests: retries, the environment, and data."""

import contextlib
import functools
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..gluon import utils
from ..gluon.data.vision import MNIST
from ..io import DataIter, NDArrayIter

__all__ = [
    "DummyIter", "discard_stderr", "download", "environment", "get_mnist", "get_mnist_iterator",
    "getenv", "has_tvm_ops", "is_aarch64_run", "is_cd_run", "is_op_runnable", "retry", "setenv",
]  # fmt: skip

getenv = os.getenv


def setenv(name: str, value: str | None) -> None:
    """None removes the variable."""
    os.environ.pop(name, None)
    if value is not None:
        os.environ[name] = value


@contextlib.contextmanager
def environment(*args: Any) -> Iterator[None]:
    """Sets a name to a value, or those of a dictionary, for a block or a function."""
    changes = dict([args]) if args[1:] else args[0]
    with contextlib.ExitStack() as undo:
        for name, value in changes.items():
            undo.callback(setenv, name, getenv(name))
            setenv(name, value)
        yield


@contextlib.contextmanager
def discard_stderr() -> Iterator[None]:
    """Silences the standard error for a block."""
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stderr(nowhere):
        yield


def retry(n: int) -> Callable[[Any], Any]:
    """A decorator that gives a test `n` tries to pass its assertions."""

    def decorate(test: Any) -> Any:
        @functools.wraps(test)
        def patient(*args: Any, **kwargs: Any) -> Any:
            for _ in range(n - 1):
                with contextlib.suppress(AssertionError):
                    return test(*args, **kwargs)
            return test(*args, **kwargs)

        return patient

    return decorate


def has_tvm_ops() -> bool:
    """No operator comes from TVM."""
    return False


def is_op_runnable() -> bool:
    """Every operator runs on every device."""
    return True


def is_aarch64_run() -> bool:
    """Whether the processor is an ARM one."""
    return platform.machine() == "aarch64"


def is_cd_run() -> bool:
    """Whether `CD_JOB` marks a release job."""
    return getenv("CD_JOB") == "1"


def download(
    url: str,
    fname: str | None = None,
    dirname: str | None = None,
    overwrite: bool = False,
    retries: int = 5,
) -> str:
    """Fetches a file unless it is there, and returns its path."""
    path = os.path.join(dirname or "", fname or url.rpartition("/")[2])
    return utils.download(url, path, overwrite, retries=retries)


def get_mnist() -> dict[str, Any]:
    """`train_data`, `train_label`, `test_data` and `test_label`, through the current folder."""
    found = {}
    for part in ("train", "test"):
        images, labels = MNIST(".", part == "train")[:]
        found[f"{part}_data"] = (images.astype("float32").transpose((0, 3, 1, 2)) / 255).asnumpy()
        found[f"{part}_label"] = labels.astype("int8")
    return found


def get_mnist_iterator(
    batch_size: int, input_shape: Sequence[int], num_parts: int = 1, part_index: int = 0
) -> tuple[DataIter, DataIter]:
    """For training, shuffled, and for testing."""
    found, share = get_mnist(), slice(part_index, None, num_parts)
    train, test = (
        NDArrayIter(
            found[f"{part}_data"][share].reshape(-1, *input_shape),
            found[f"{part}_label"][share],
            batch_size,
            part == "train",
            "discard",
        )
        for part in ("train", "test")
    )
    return train, test


class DummyIter(DataIter):
    """The first batch of an iterator, for ever."""

    def __init__(self, real_iter: DataIter) -> None:
        super().__init__(real_iter.batch_size)
        self.provide_data, self.provide_label = real_iter.provide_data, real_iter.provide_label
        self.the_batch = next(real_iter)

    def next(self) -> Any:
        return self.the_batch
