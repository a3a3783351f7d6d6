"""Objects in files: inert records natively, and instances where `torch.load` is told to trust."""

import argparse
import collections
import copy
import dataclasses
import enum
import io
import pathlib
import pickle
import sys
import types
import zipfile

import ndloom as nl
import numpy as np
import pytest
from files.helpers import FIXTURES, SPECIAL, summarise
from ndloom import torch
from ndloom.torch.serialization import safe_globals

Point = collections.namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True, slots=True)
class Settings:
    rate: float
    colour: Colour


class Counted:
    made = 0

    class Inner:
        __slots__ = ("size",)

    def __new__(cls, *arguments, **options):
        Counted.made += 1
        return super().__new__(cls)


class WithKeywords(Counted):
    def __getnewargs_ex__(self):
        return (1,), {"size": 2}


class Steps(list):
    pass


class Calls:
    """Pickles as the call that it is given."""

    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def pickled(value, protocol=2):
    return io.BytesIO(pickle.dumps([value], protocol))


def saved(value):
    file = io.BytesIO()
    torch.save(value, file)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("through", [None, ".pth", ".safetensors"])
def test_a_checkpoint_of_whole_objects(through, tmp_path):
    found = nl.load(SPECIAL / "objects.pth")
    if through:
        nl.save(tmp_path / f"a{through}", found)
        found = nl.load(tmp_path / f"a{through}")
    model, optimizer, tree = found["model"], found["optimizer"], found["tree"]
    assert repr(model) == "<record of 'torch.nn.modules.container.Sequential'>"
    layer = model["_modules"]["0"]
    assert layer is model._modules["2"]
    assert summarise(layer._parameters["weight"]) == summarise(found["weights"]["0.weight"])
    assert found["scheduler"].optimizer is optimizer
    momenta = [x["momentum_buffer"].tolist() for x in optimizer["state"].entries.values()]
    assert momenta == [[[1, 2]], [1]]
    assert (found["hyper_parameters"].rate, list(found["hyper_parameters"])) == (
        0.5,
        ["rate", "mean"],
    )
    assert tree.children[0].parent is tree
    path, queue, _ = found["others"]
    assert (path.form, path.class_module, path.arguments) == ("call", "pathlib", ("/", "a"))
    assert queue.elements == [1]


def test_inspect_lists_their_tensors_and_the_names_asked_for():
    listing = nl.inspect(SPECIAL / "objects.pth")
    names = {"model/_modules/0/_parameters/bias", "hyper_parameters/mean", "tree/children/0/weight"}
    assert names < {entry.name for entry in listing.tensors}
    asked = {"torch.optim.sgd.SGD", "__main__.AttributeDict", "argparse.Namespace"}
    assert asked < set(listing.unknown_names)
    assert len(set(listing.unknown_names)) == len(listing.unknown_names)
    assert len(listing) == 5
    assert nl.inspect(FIXTURES / "torch/checkpoint.pth").unknown_names == ()


def test_a_whole_module_in_the_legacy_format():
    layer = nl.load(SPECIAL / "module_legacy.pth")._modules["0"]
    assert layer.class_name == "torch.nn.modules.linear.Linear"
    assert layer._parameters["weight"].shape == (1, 2)


def test_the_states_of_gluons_trainer():
    states, optimizer = nl.load(FIXTURES / "mxnet_special/trainer.states")
    # Adam's moments after one gradient of [2, 4], with betas of 0.5 and 0.75.
    assert [x.tolist() for x in states[0]] == [[[1, 2]], [[1, 4]]]
    assert (optimizer.class_name, optimizer.num_update) == ("mxnet.optimizer.optimizer.Adam", 1)
    assert optimizer.lr_scheduler.factor == 0.5


@pytest.mark.parametrize("protocol", range(6))
def test_every_protocol_gives_records_and_builds_nothing(protocol):
    plain = Counted()
    plain.weight, plain.me = np.arange(3), plain
    value = [
        plain,
        Counted.Inner,
        Steps([np.ones(1)]),
        WithKeywords(),
        np.array([None]),
        np.dtype("f4"),
    ]
    file, made = pickled(value, protocol), Counted.made
    record, inner, *_ = nl.load(file)[0]
    assert (record.class_name, record.form) == (f"{__name__}.Counted", "instance")
    assert (record.weight.tolist(), record.me) == ([0, 1, 2], record)
    assert (inner.class_name, inner.form) == (f"{__name__}.Counted.Inner", "name")
    file.seek(0)
    assert [entry.shape for entry in nl.inspect(file).tensors] == [(3,), (1,)]
    assert Counted.made == made


def test_nothing_is_imported(tmp_path, monkeypatch):
    (tmp_path / "unimported.py").write_text("class Model: pass")
    monkeypatch.syspath_prepend(tmp_path)
    lazy = types.ModuleType("lazy")
    lazy.__getattr__ = pytest.fail
    monkeypatch.setitem(sys.modules, "lazy", lazy)
    file = saved([nl.Record(module, f"{module}.Model") for module in ("unimported", "lazy")])
    assert list(map(type, torch.load(file, weights_only=False))) == [nl.Record] * 2
    assert "unimported" not in sys.modules


def test_a_record_says_what_it_lacks_and_can_be_copied():
    record = nl.load(FIXTURES / "torch/refused_module.pth")
    with pytest.raises(AttributeError, match=r"Linear has no 'forward'"):
        record.forward()
    with pytest.raises(KeyError, match="forward"):
        record["forward"]
    for twin in (copy.deepcopy(record), pickle.loads(pickle.dumps(record))):
        assert summarise(twin.state) == summarise(record.state)


def among_its_arguments():
    record = nl.Record("a", "a.B")
    record.arguments = (record,)
    return record


@pytest.mark.parametrize(
    ("record", "format", "words"),
    [
        (nl.Record("a", "b.C"), "pytorch", "malformed name"),
        (nl.Record("a", "a.B\n"), "pytorch", "malformed name"),
        (nl.Record("a", "a.B", "reference"), "pytorch", "form"),
        (nl.Record("a", "a.B", "name", state=1), "pytorch", "only a name"),
        (among_its_arguments(), "safetensors", "among its arguments"),
        (nl.Record("a", "a.B"), "mindspore", "cannot hold a record"),
    ],
)
def test_a_record_that_could_not_be_read_back_is_refused(record, format, words):
    with pytest.raises(ValueError, match=words):
        nl.save(io.BytesIO(), record, format)


def test_torch_load_builds_a_class_only_once_it_is_listed():
    path = FIXTURES / "torch/refused_namespace.pth"
    unsafe = torch.serialization.get_unsafe_globals_in_checkpoint
    for entry in (argparse.Namespace, (types.SimpleNamespace, "argparse.Namespace")):
        with safe_globals([entry]):
            assert vars(torch.load(path)["arguments"]) == {"rate": 0.1}
            assert unsafe(path) == []
        with pytest.raises(pickle.UnpicklingError, match=r"argparse\.Namespace.*safe_globals"):
            torch.load(path)
    assert unsafe(path) == ["argparse.Namespace"]


def test_one_name_that_is_not_listed_stops_the_load_before_anything_is_built(tmp_path):
    file = saved([Counted(), Point(1, 2)])
    nl.save(tmp_path / "a.safetensors", nl.load(io.BytesIO(file.getvalue())))
    made = Counted.made
    for source in (file, tmp_path / "a.safetensors"):
        with safe_globals([Counted]), pytest.raises(pickle.UnpicklingError, match="Point"):
            torch.load(source)
    assert Counted.made == made


def test_listed_classes_come_back_with_their_state_and_identity():
    steps, inner = Steps([torch.ones(1)]), Counted.Inner()
    steps.inner, inner.size = inner, steps
    file = saved([steps, steps])
    with safe_globals([Steps, Counted, Counted.Inner, getattr]):
        first, second = torch.load(file)
    assert (type(first), type(first[0]), type(first.inner)) == (Steps, torch.Tensor, Counted.Inner)
    assert first is second is first.inner.size


PLAIN = [
    argparse.Namespace(lr=0.5, folder=pathlib.Path("a/b")),
    types.SimpleNamespace(steps=range(1, 9, 2), part=slice(3)),
    {Settings(0.5, Colour.RED): Point(1, [2])},
    collections.defaultdict(list, a=[1]),
    collections.deque([1, 2], 5),
]


def test_weights_only_false_builds_plain_data_and_leaves_the_rest_inert():
    for file in (saved(PLAIN), io.BytesIO(pickle.dumps(PLAIN, 2))):
        assert repr(torch.load(file, weights_only=False)) == repr(PLAIN)
    rest = [
        Counted(),
        collections.defaultdict(print),
        Calls(Settings, (1, 2)),
        Calls(Colour, ("Other", "A B")),
        Calls(list, (range(3),)),
    ]
    assert set(map(type, torch.load(saved(rest), weights_only=False))) == {nl.Record}


def test_a_file_cannot_change_a_member_of_an_enumeration():
    with pytest.raises(pickle.UnpicklingError, match="shared"):
        torch.load(saved(Calls(Colour, (1,), {"_value_": 2})), weights_only=False)
    assert Colour.RED.value == 1


def test_pythons_pickle_reads_the_objects_that_torch_save_writes():
    value = [*PLAIN, Counted.Inner, np.array(["cat"]), np.dtype(">i2"), collections.OrderedDict]
    assert repr(pickle.loads(zipfile.ZipFile(saved(value)).read("archive/data.pkl"))) == repr(value)
