"""A store of arrays that the devices of one process share."""

from collections.abc import Callable, Iterator
from typing import Any

from . import ndarray as nd
from .base import MXNetError
from .ndarray._files import read_bytes, write_bytes
from .optimizer import Optimizer, Updater

__all__ = ["KVStore", "create"]


def _pairs(key: Any, value: Any) -> Iterator[tuple[Any, list[nd.NDArray]]]:
    is_list = isinstance(key, list | tuple)
    for each, arrays in zip(key, value, strict=True) if is_list else [(key, value)]:
        yield each, [arrays] if isinstance(arrays, nd.NDArray) else list(arrays)


class KVStore:
    """Each method takes a key or a list of them. Work runs as it is ready, at any `priority`."""

    rank, num_workers = 0, 1

    def __init__(self, name: str = "local") -> None:
        if not name.startswith(("local", "device", "nccl")):
            raise MXNetError(f"kvstore: only the stores of one process are supported, not {name!r}")
        self.type = name
        self._arrays: dict[Any, nd.NDArray] = {}
        self._updater: Any = None

    def _stored(self, key: Any) -> nd.NDArray:
        if key not in self._arrays:
            raise MXNetError(f"kvstore: the key {key!r} was never initialized")
        return self._arrays[key]

    def init(self, key: Any, value: Any) -> None:
        for each, arrays in _pairs(key, value):
            if each in self._arrays:
                raise MXNetError(f"kvstore: the key {each!r} was initialized before")
            self._arrays[each] = arrays[0].detach().copy()

    def push(self, key: Any, value: Any, priority: int = 0) -> None:
        """Sums a key's arrays, and stores that or gives it to the updater."""
        for each, arrays in _pairs(key, value):
            stored = self._stored(each)
            total = nd.add_n(*(x.detach().as_in_context(stored.context) for x in arrays))
            if self._updater is None:
                total.copyto(stored)
            else:
                self._updater(each, total, stored)

    def pull(
        self, key: Any, out: Any = None, priority: int = 0, ignore_sparse: bool = True
    ) -> None:
        """Copies to each array of `out`, none of which can be sparse."""
        for each, arrays in _pairs(key, out):
            for array in arrays:
                self._stored(each).copyto(array)

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        self.push(key, value)
        self.pull(key, value if out is None else out)

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        self.init(key, value)
        self.pull(key, out)

    def _set_updater(self, updater: Callable[[Any, nd.NDArray, nd.NDArray], object]) -> None:
        self._updater = updater

    def set_optimizer(self, optimizer: Optimizer) -> None:
        self._updater = Updater(optimizer)

    def save_optimizer_states(self, fname: str, dump_optimizer: bool = False) -> None:
        write_bytes(fname, self._updater.get_states(dump_optimizer))

    def load_optimizer_states(self, fname: str) -> None:
        self._updater.set_states(read_bytes(fname))


def create(name: str = "local") -> KVStore:
    """A "local" or "device" store, which are the same."""
    return KVStore(name)
