import copy
import pickle
import textwrap

import ndloom as nl
import numpy as np
import pytest
from ndloom import nn
from support import assert_equal, run_python, to_numpy


class Net(nn.Module):
    def __init__(self):
        self.body = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3, affine=False))
        self.seen = nn.Buffer(0)
        self.scale = nn.Parameter([2.0])
        self.offsets = nn.Buffer([1.0, 2.0, 3.0], persistent=False)
        self.head = nn.Linear(3, 1, bias=False)

    def forward(self, x):
        self.seen = self.seen + len(x)
        return self.head(self.body(x) + self.offsets) * self.scale


def tied():
    model = nn.Sequential(nn.Embedding(3, 2), nn.Linear(2, 3, bias=False))
    model[1].weight = model[0].weight
    return model


def listed(state):
    return {name: x.tolist() for name, x in state.items()}


def test_using_a_module_does_not_import_numpy():
    program = """
    import subprocess, sys
    use = "m = nl.nn.Linear(2, 2); m(nl.ones(2)); m.load_state_dict(m.state_dict())"
    check = f"import sys, ndloom as nl; {use}; print('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    """
    assert run_python(program) == "False"


def test_members_have_pytorchs_names_and_order():
    net = Net()
    parameters = ["scale", "body.0.weight", "body.0.bias", "head.weight"]
    statistics = ["body.1.running_mean", "body.1.running_var", "body.1.num_batches_tracked"]
    assert list(dict(net.named_parameters())) == parameters
    assert list(dict(net.named_buffers())) == ["seen", "offsets", *statistics]
    assert list(dict(net.named_modules())) == ["", "body", "body.0", "body.1", "head"]
    assert net.children() == [net.body, net.head]
    assert list(net.state_dict()) == ["scale", "seen", *parameters[1:3], *statistics, "head.weight"]
    visited = []
    assert net.apply(visited.append) is net
    assert visited == [*net.body, net.body, net.head, net]


def test_a_parameter_is_a_copy_and_gives_plain_tensors():
    data = nl.ones(2)
    parameter = nn.Parameter(data)
    data += 1
    assert (parameter.tolist(), parameter.requires_grad) == ([1, 1], True)
    assert type(parameter * 2) is type(nn.Dropout()(parameter)) is nl.Tensor


def test_a_buffer_stays_one_and_a_parameter_is_not_replaced_by_mistake():
    net = Net()
    net(nl.random.normal((4, 2)))
    net.offsets = nl.zeros(3)
    assert net.state_dict()["seen"].item() == 4
    assert (type(net.offsets), net.offsets.persistent) == (nn.Buffer, False)
    with pytest.raises(TypeError, match=r"Net\.scale is a parameter"):
        net.scale = net.scale * 2
    with nl.no_grad():
        net.scale *= 2
    assert net.state_dict()["scale"].tolist() == [4]
    net.scale = None
    assert "scale" not in net.state_dict()


def test_a_plain_list_may_only_repeat_members():
    net = Net()
    net.stages = [net.body[0], net.head, net.scale]
    with pytest.raises(TypeError, match=r"Net\.stages: a Linear .* use ModuleList"):
        net.stages = [nn.Linear(1, 1)]
    with pytest.raises(TypeError, match="use ParameterList or ParameterDict"):
        net.stages = {"a": nn.Parameter(1.0)}


def test_modes_freezing_and_dropping_gradients():
    net = Net()
    assert {module.training for module in net.eval().modules()} == {False}
    assert {module.training for module in net.train().modules()} == {True}
    net.body.requires_grad_(False)
    net(nl.random.normal((4, 2))).sum().backward()
    assert [x.grad is None for x in net.parameters()] == [False, True, True, False]
    net.zero_grad()
    assert [x.grad for x in net.parameters()] == [None] * 4
    with pytest.raises(TypeError, match="mode must be a bool, not 'eval'"):
        net.train("eval")


def test_to_keeps_the_parameters_and_takes_their_gradients_along(device):
    net = Net()
    net(nl.random.normal((4, 2))).sum().backward()
    net.head.requires_grad_(False)
    scale, gradient, state = net.scale, net.scale.grad.tolist(), listed(net.state_dict())
    assert net.to(nl.float64).to(device) is net
    assert net.scale is scale
    assert (scale.grad.tolist(), listed(net.state_dict())) == (gradient, state)
    assert [x.requires_grad for x in net.parameters()] == [True, True, True, False]
    assert {x.device for x in [scale.grad, *net.parameters(), *net.buffers()]} == {scale.device}
    assert (scale.device, net.offsets.dtype, net.seen.dtype) == (device, nl.float64, nl.int64)
    net.to("cpu").requires_grad_()(nl.random.normal((4, 2), dtype="float64")).sum().backward()
    assert {x.grad.dtype for x in net.parameters()} == {nl.float64}


def test_a_failed_move_changes_nothing():
    net = Net()
    with pytest.raises(TypeError, match=r"Net\.to: int8 is not a float dtype"):
        net.to(dtype="int8")
    with pytest.raises(nl.DeviceError):
        net.to("gpu:99", "float64")
    assert {x.dtype for x in net.parameters()} == {nl.float32}


@pytest.mark.parametrize("suffix", ["safetensors", "pth", "npz"])
def test_a_checkpoint_loads_in_one_call(suffix, tmp_path):
    trained, fresh, x = Net(), Net(), nl.random.normal((4, 2))
    trained(x)
    nl.save(tmp_path / f"net.{suffix}", trained.state_dict())
    fresh.eval()(x), fresh(x)  # Weights that are used twice are kept packed.
    assert fresh.load_state_dict(nl.load(tmp_path / f"net.{suffix}")) == ([], [])
    assert listed(fresh.state_dict()) == listed(trained.state_dict())
    assert_equal(fresh(x), to_numpy(trained.eval()(x)))


def test_loading_converts_and_shares_nothing(device):
    layer, weight = nn.Linear(1, 2).to(device), np.array([[1.5], [2.5]])
    layer.load_state_dict({"weight": weight, "bias": nl.to_dialect(nl.tensor([3, 4]), "torch")})
    weight += 1
    assert listed(layer.state_dict()) == {"weight": [[1.5], [2.5]], "bias": [3, 4]}
    assert (layer.bias.dtype, layer.bias.device, layer.bias.is_leaf) == (nl.float32, device, True)
    assert not nl._core.is_shared(layer.weight)


def test_every_misfit_is_named_and_nothing_changes():
    net, state = Net(), Net().state_dict()
    before = listed(net.state_dict())
    del state["body.0.bias"], state["body.1.running_var"]
    state |= {"head.weight": nl.ones(3), "extra": 1, "scale": "big", "seen": nl.tensor(0.5)}
    with pytest.raises(ValueError, match="does not fit") as caught:
        net.load_state_dict(state)
    assert str(caught.value) == textwrap.dedent("""\
        Net: the state dictionary does not fit
          missing: body.0.bias, body.1.running_var
          unexpected: extra
          scale is a str, not a tensor
          seen is float32, which int64 cannot hold
          head.weight has shape (3,), not (1, 3)""")
    with pytest.raises(ValueError, match=r"head\.weight has shape"):
        net.load_state_dict(state, strict=False)
    with pytest.raises(TypeError, match="expected a dictionary of tensors, not a str"):
        net.load_state_dict("net.pth")
    assert listed(net.state_dict()) == before


def test_a_lenient_load_returns_what_did_not_match():
    layer = nn.Linear(1, 1)
    unmatched = layer.load_state_dict({"bias": nl.ones(1), "other": None}, strict=False)
    assert (unmatched.missing, unmatched.unexpected) == (["weight"], ["other"])
    assert layer.bias.tolist() == [1]


def test_a_checkpoint_may_lack_a_tied_weight_or_the_count_of_batches():
    model = tied()
    assert (len(model.parameters()), list(model.state_dict())) == (1, ["0.weight", "1.weight"])
    model.load_state_dict({"0.weight": nl.ones((3, 2))})
    assert_equal(model[1].weight, np.ones((3, 2)))
    state = Net().state_dict()
    del state["body.1.num_batches_tracked"]
    assert Net().load_state_dict(state) == ([], [])


def test_entries_may_be_the_modules_own_tensors():
    layer = nn.LayerNorm(2)
    layer.load_state_dict({"weight": layer.bias, "bias": layer.weight})
    assert listed(layer.state_dict()) == {"weight": [0, 0], "bias": [1, 1]}


@pytest.mark.parametrize("protocol", [None, 2, 5])
def test_a_copy_is_independent_and_keeps_its_ties(protocol):
    model = nn.ModuleDict({"tied": tied().eval(), "norm": nn.BatchNorm1d(2).requires_grad_(False)})
    model.mask = nn.Buffer([True], persistent=False)
    twin = pickle.loads(pickle.dumps(model, protocol)) if protocol else copy.deepcopy(model)
    assert listed(twin.state_dict()) == listed(model.state_dict())
    assert twin.tied[0].weight is twin.tied[1].weight
    assert [x.requires_grad for x in twin.parameters()] == [True, False, False]
    assert (twin.training, twin.tied.training, twin.mask.tolist()) == (True, False, [True])
    assert not nl._core.is_shared(twin.tied[0].weight), "shared memory is not fused or packed"
    nn.init.constant(twin.norm.weight, 5)
    assert model.norm.weight.tolist() == [1, 1]


def test_pickles_hold_public_names_alone():
    stored = pickle.dumps(nn.Sequential(nn.LSTM(1, 1), nn.TransformerEncoderLayer(2, 1, 1)), 2)
    assert b"ndloom.nn\nLSTM" in stored
    assert b"ndloom.nn." not in stored


def test_an_error_notes_the_innermost_layer():
    with pytest.raises(ValueError, match=r"linear: .*\(3, 2\).*\(4, 5\)") as caught:
        Net()(nl.ones((4, 5)))
    assert caught.value.__notes__ == ["In the layer Net.body.0 = Linear(2, 3)"]
    with pytest.raises(NotImplementedError, match="ModuleList does not define forward"):
        nn.ModuleList()()


def test_printing():
    model = nn.Sequential(nn.Conv2d(1, 2, 3, 1, 1, bias=False), rest=nn.Sequential(nn.GELU("tanh")))
    assert repr(model) == textwrap.dedent("""\
        Sequential(
          0: Conv2d(1, 2, (3, 3), padding=(1, 1), bias=False)
          rest: Sequential(
            0: GELU(approximate='tanh')
          )
        )""")
    assert repr(nn.LSTM(1, 2, bidirectional=True)) == "LSTM(1, 2, bidirectional=True)"


def test_a_sequence_is_a_list_that_renumbers_its_members():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.Sigmoid()
    model = nn.Sequential(a, last=b)
    model.insert(0, c)
    assert dict(model.named_children()) == {"0": c, "1": a, "last": b}
    assert (len(model), model[-1], model.last) == (3, b, b)
    assert dict(model[1:].named_children()) == {"0": a, "last": b}
    assert model[1:](nl.tensor([-1.0, 99.0])).tolist() == [0, 1]
    model[0] = a
    del model[2]
    model += [c]
    assert (list(model), model.children()) == ([a, a, c], [a, c])
    with pytest.raises(IndexError, match="Sequential: index 3 is not among 3"):
        model[3]
    with pytest.raises(TypeError, match=r"Sequential: .* is not a Module"):
        model.append(nl.relu)
    assert list(model) == [a, a, c]


def test_dictionaries_and_collections_of_parameters():
    model = nn.ModuleDict({"z": nn.ParameterList([nn.Parameter(1.0), nn.Parameter(2.0)])})
    model["a"] = nn.ParameterDict({"w": nn.Parameter(3.0)})
    assert listed(model.eval().state_dict()) == {"z.0": 1, "z.1": 2, "a.w": 3}
    assert (list(model), "training" in model, model in {model}) == (["z", "a"], False, True)
    assert len(model.pop("z")) == 2
    assert list(model.state_dict()) == ["a.w"]
    for name in ("keys", "a.b", ""):
        with pytest.raises(ValueError, match=f"ModuleDict: '{name}' cannot name a member"):
            model[name] = nn.ReLU()
