import collections
import types

import ndloom as nl
import numpy as np
import pytest
from ndloom import data
from support import assert_equal, run_python

Point = collections.namedtuple("Point", "x y")


def test_importing_the_loader_does_not_import_numpy():
    program = """
    import subprocess, sys
    use = "list(nl.data.DataLoader([(1, 2.0)] * 4, 2, True, num_workers=1))"
    check = f"import sys, ndloom as nl; {use}; print('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    """
    assert run_python(program) == "False"


def test_a_tensor_data_set_gives_rows():
    rows = data.TensorDataset(nl.arange(6).reshape(3, 2), np.array([7.0, 8, 9]))
    assert len(rows) == 3
    assert [x.tolist() for x in rows[1]] == [[2, 3], 8]


@pytest.mark.parametrize("shapes", [[(3,), (4, 2)], [()], []])
def test_a_tensor_data_set_needs_one_length(shapes):
    with pytest.raises(ValueError, match="TensorDataset: expected tensors of one length"):
        data.TensorDataset(*map(nl.zeros, shapes))


def test_subsets_and_concatenations():
    joined = data.ConcatDataset(["ab", "", "cde"])
    assert [joined[i] for i in range(-5, 5)] == list("abcdeabcde")
    assert list(data.Subset(joined, nl.tensor([4, 0]))) == ["e", "a"]
    with pytest.raises(IndexError, match="index 5 is not among 5"):
        joined[5]


@pytest.mark.parametrize(
    ("lengths", "counts"),
    [([7, 3], [7, 3]), ([0.25, 0.25, 0.5], [3, 2, 5]), ([0, 0.55, 0.45], [0, 6, 4]), ([1], [10])],
)
def test_a_random_split_is_a_partition(lengths, counts):
    parts = data.random_split(range(10), lengths)
    assert [len(part) for part in parts] == counts
    order = [sample for part in parts for sample in part]
    assert sorted(order) == list(range(10)) != order


def test_a_random_split_follows_its_seed():
    first, again, other = (data.random_split(range(20), [9, 11], seed=s)[0] for s in (1, 1, 2))
    assert list(first) == list(again) != list(other)


@pytest.mark.parametrize("lengths", [[3, 3], [0.5, 0.6], [11, -1], [1.5, -0.5], [4.5, 5.5], []])
def test_a_random_split_refuses_lengths_that_do_not_fit(lengths):
    with pytest.raises(ValueError, match="random_split"):
        data.random_split(range(10), lengths)


def test_random_samplers():
    drawn = list(data.RandomSampler(range(5), num_samples=12))
    assert sorted(drawn[:5]) == sorted(drawn[5:10]) == [0, 1, 2, 3, 4]
    assert len(set(drawn[10:])) == 2
    counts = np.bincount(list(data.RandomSampler(range(4), True, 4000)))
    assert counts.tolist() != [1000] * 4
    np.testing.assert_allclose(counts, 1000, atol=120)
    assert list(data.RandomSampler([])) == list(data.RandomSampler([], True)) == []
    with pytest.raises(ValueError, match="3 samples from an empty"):
        iter(data.RandomSampler([], num_samples=3))


def test_a_weighted_sampler():
    counts = np.bincount(list(data.WeightedRandomSampler([1, 0, 3], 4000)))
    np.testing.assert_allclose(counts, [1000, 0, 3000], rtol=0.1)
    assert sorted(data.WeightedRandomSampler([1, 0, 3], 2, replacement=False)) == [0, 2]


@pytest.mark.parametrize(("drop_last", "last"), [(False, [[6]]), (True, [])])
def test_a_batch_sampler(drop_last, last):
    batches = data.BatchSampler(range(7), 3, drop_last)
    assert list(batches) == [[0, 1, 2], [3, 4, 5], *last]
    assert len(batches) == 2 + len(last)


def test_collation_keeps_the_structure():
    def sample(i):
        image = np.full((2, 3), i, "uint8")
        fields = {"image": image, "at": Point(i, i / 2), "name": f"n{i}", "note": None}
        return fields, [nl.full(2, i, "float16"), i > 0, np.float64(i)]

    samples = [sample(i) for i in range(3)]
    fields, [halves, flags, doubles] = data.Collator()(samples)
    assert_equal(fields["image"], np.stack([x[0]["image"] for x in samples]))
    assert (fields["at"].x.tolist(), fields["at"].y.tolist()) == ([0, 1, 2], [0, 0.5, 1])
    assert (fields["name"], fields["note"]) == (["n0", "n1", "n2"], [None] * 3)
    assert (halves.shape, flags.tolist()) == ((3, 2), [False, True, True])
    dtypes = [x.dtype.name for x in (fields["image"], *fields["at"], halves, flags, doubles)]
    assert dtypes == ["uint8", "int64", "float32", "float16", "bool", "float64"]


def test_collation_does_not_truncate_floats_that_follow_an_integer():
    assert data.Collator()([1, 2.5]).tolist() == [1, 2.5]


@pytest.mark.parametrize(
    "kind", [collections.OrderedDict, collections.UserDict, types.MappingProxyType]
)
def test_collation_leaves_mappings_alone(kind):
    samples = [kind({"a": 1}), kind({"a": 2})]
    batch = data.Collator()(samples)
    assert type(batch) is (dict if kind is types.MappingProxyType else kind)
    assert batch["a"].tolist() == [1, 2]
    assert type(samples[0]["a"]) is int


def test_the_caller_chooses_the_tensor_class():
    from ndloom import torch

    collate = data.Collator(torch.Tensor, float_dtype="float64", tuples_as_lists=True)
    for dataset in ([(0.1, np.ones(2))] * 2, data.TensorDataset(np.full(2, 0.1), nl.ones((2, 2)))):
        [batch] = data.DataLoader(dataset, 2, collate_fn=collate)
        assert [type(batch), *map(type, batch)] == [list, torch.Tensor, torch.Tensor]
        assert batch[0].tolist() == [0.1, 0.1]


@pytest.mark.parametrize(
    ("samples", "error", "message"),
    [
        ([{"a": nl.ones(2)}, {"a": nl.ones(3)}], ValueError, r"\['a'\] has shapes \(2,\) and \(3,"),
        ([(0, [1]), (0, [1, 2])], ValueError, r"sample\[1\] has lengths 1 and 2"),
        ([{"a": 1}, {"a": 1, "b": 2}], ValueError, r"keys \['a'\] and \['a', 'b'\]"),
        ([{"a": 1}, 2], TypeError, "both a mapping and a int"),
        ([(1,), None], TypeError, "both a sequence and a NoneType"),
        ([(1,), (None,)], TypeError, r"sample\[0\], of NoneType and int"),
        ([object()], TypeError, "cannot join sample, of object"),
        ([], ValueError, "at least one sample"),
    ],
)
def test_collation_says_where_samples_differ(samples, error, message):
    with pytest.raises(error, match=message):
        data.Collator()(samples)
