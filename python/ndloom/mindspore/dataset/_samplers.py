"""Orders in which to read a source. Any iterable of indices is one too."""

from collections.abc import Iterator, Sequence

from .config import draws

__all__ = ["RandomSampler", "SequentialSampler", "SubsetRandomSampler"]


class Sampler:
    def _indices(self, count: int) -> Sequence[int]:
        raise NotImplementedError


class SequentialSampler(Sampler):
    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        self.start_index, self.num_samples = start_index, num_samples

    def _indices(self, count: int) -> Sequence[int]:
        return range(count)[self.start_index :][: self.num_samples or None]


class RandomSampler(Sampler):
    def __init__(self, replacement: bool = False, num_samples: int | None = None) -> None:
        self.replacement, self.num_samples = replacement, num_samples

    def _indices(self, count: int) -> Sequence[int]:
        draw = draws().choices if self.replacement else draws().sample
        return draw(range(count), k=min(self.num_samples or count, count))


class SubsetRandomSampler:
    def __init__(self, indices: Sequence[int], num_samples: int | None = None) -> None:
        self.indices, self._order = indices, RandomSampler(False, num_samples)

    def __iter__(self) -> Iterator[int]:
        return (self.indices[place] for place in self._order._indices(len(self.indices)))
