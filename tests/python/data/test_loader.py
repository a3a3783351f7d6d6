import ndloom as nl
import numpy as np
import pytest
from ndloom import data
from support import assert_equal


def listed(loader):
    return [batch.tolist() for batch in loader]


@pytest.mark.parametrize(
    ("options", "batches"),
    [
        ({}, [[10], [11], [12], [13], [14]]),
        ({"batch_size": 2}, [[10, 11], [12, 13], [14]]),
        ({"batch_size": 2, "drop_last": True}, [[10, 11], [12, 13]]),
        ({"batch_size": 2, "sampler": [4, 0, 4]}, [[14, 10], [14]]),
        ({"batch_sampler": [[3], [0, 1, 2]]}, [[13], [10, 11, 12]]),
        ({"batch_size": None, "collate_fn": nl.tensor}, [10, 11, 12, 13, 14]),
        ({"batch_size": 9, "drop_last": True}, []),
    ],
)
@pytest.mark.parametrize("num_workers", [0, 2])
def test_batches(options, batches, num_workers):
    loader = data.DataLoader(range(10, 15), num_workers=num_workers, **options)
    assert listed(loader) == batches
    assert len(loader) == len(batches)


def test_shuffling_follows_the_global_seed_or_its_own():
    def two_passes(global_seed, **options):
        nl.random.seed(global_seed)
        loader = data.DataLoader(range(30), 30, shuffle=True, **options)
        return listed(loader) + listed(loader)

    first, second = two_passes(1)
    assert sorted(first) == sorted(second) == list(range(30))
    assert first != second
    assert two_passes(1) == two_passes(1, num_workers=2) == [first, second] != two_passes(2)
    assert two_passes(1, seed=5) == two_passes(2, seed=nl.random.Generator(5)) != [first, second]


def test_a_loader_with_its_own_seed_leaves_the_global_stream_alone():
    state = nl.random.get_state()
    listed(data.DataLoader(range(4), shuffle=True, seed=0))
    assert nl.random.get_state() == state


def test_tensors_are_gathered_without_reading_rows(monkeypatch, device):
    images = np.arange(60, dtype="float32").reshape(10, 2, 3)
    rows = data.TensorDataset(nl.tensor(images, device=device), np.arange(10))
    part = data.Subset(data.Subset(rows, range(9, -1, -1)), [0, 2, -1])
    monkeypatch.setattr(data.TensorDataset, "__getitem__", None)
    [(batch, labels)] = data.DataLoader(part, 3)
    assert (labels.tolist(), batch.device) == ([9, 7, 0], device)
    assert_equal(batch, images[[9, 7, 0]])


def test_a_gathered_batch_is_a_copy_and_checks_its_indices():
    x = nl.zeros((2, 2))
    [(batch,)] = data.DataLoader(data.TensorDataset(x), 2)
    batch += 1
    assert x.sum().item() == 0
    with pytest.raises(IndexError):
        list(data.DataLoader(data.TensorDataset(x), sampler=[2]))


def test_a_subclass_that_transforms_its_samples_is_not_bypassed():
    class Doubled(data.TensorDataset):
        def __getitem__(self, index):
            return super().__getitem__(index)[0] * 2

    class Shifted(data.Subset):
        def __getitem__(self, index):
            return super().__getitem__(index) + 1

    assert listed(data.DataLoader(Shifted(Doubled(nl.arange(4)), [3, 1]), 2)) == [[7, 3]]


def test_a_data_set_may_read_a_whole_batch():
    class Table(list):
        def __getitems__(self, indices):
            return [len(indices)] * len(indices)

    assert listed(data.DataLoader(data.Subset(Table(), [0, 1, 2]), 2)) == [[2, 2], [1]]


def test_streams():
    assert listed(data.DataLoader(iter(range(5)), 2)) == [[0, 1], [2, 3], [4]]
    assert listed(data.DataLoader(iter(range(5)), 2, drop_last=True)) == [[0, 1], [2, 3]]
    assert list(data.DataLoader(iter("ab"), None)) == ["a", "b"]
    assert len(data.DataLoader({1, 2, 3}, 2)) == 2


@pytest.mark.parametrize("num_workers", [0, 1])
def test_a_stray_stop_iteration_does_not_end_the_pass_quietly(num_workers):
    loader = data.DataLoader(range(3), collate_fn=lambda _: next(iter(())), num_workers=num_workers)
    with pytest.raises(RuntimeError, match="raised StopIteration"):
        list(loader)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"batch_size": 0}, ValueError, "batch_size must be at least 1, not 0"),
        ({"batch_size": 2.0}, TypeError, "batch_size must be an integer, not 2.0"),
        ({"batch_size": None, "drop_last": True}, ValueError, "drop_last cannot be used"),
        ({"shuffle": True, "sampler": []}, ValueError, "shuffle cannot be used with sampler"),
        ({"batch_size": 2, "batch_sampler": []}, ValueError, "batch_size cannot be used"),
        ({"dataset": iter(()), "shuffle": True}, ValueError, "has no indices"),
        ({"dataset": 3}, TypeError, "int is no data set"),
        ({"num_workers": -1}, ValueError, "num_workers must be at least 0"),
        ({"prefetch_factor": 0}, ValueError, "prefetch_factor must be at least 1"),
        ({"timeout": 1}, ValueError, "timeout cannot be used with num_workers=0"),
        ({"timeout": 0, "num_workers": 1}, ValueError, "timeout must be positive"),
        ({"start_method": "clone"}, ValueError, "start_method 'clone'"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=f"DataLoader: .*{message}"):
        data.DataLoader(**{"dataset": range(4), **options})
