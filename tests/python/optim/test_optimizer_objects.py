"""Optimizers against PyTorch's recorded steps; their groups, their cost and their saved state."""

import copy
import json
import pickle
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
from ndloom import optim
from numpy.testing import assert_allclose
from support import LARGE, assert_equal, random_tensor, sample_on_opencl, to_numpy

RECORDED = json.loads(Path(__file__).with_name("optimizers.json").read_text())
recorded = pytest.mark.parametrize("case", RECORDED, ids=lambda case: case[0])
# Those with settings of their own, which have the most state.
each_algorithm = pytest.mark.parametrize(
    ("name", "settings"), [pytest.param(*case[:2], id=case[0]) for case in RECORDED if case[1]]
)


def leaf(values, dtype="float64", device="cpu"):
    return nl.tensor(values, dtype, device=device, requires_grad=True)


def train(optimizer, steps):
    for step in steps:
        for group in optimizer.param_groups:
            for x in group["params"]:
                x.grad = nl.sin(3 * x.detach() + step)
        optimizer.step()


def plain(value):
    """A tree with lists in place of tensors."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value.tolist() if isinstance(value, nl.Tensor) else value


def assert_ends_as_recorded(optimizer, x, case):
    assert_allclose(to_numpy(x), case[4], rtol=1e-10)
    state = plain(optimizer.state[0])
    assert state.keys() == case[5].keys()
    for key, expected in case[5].items():
        assert_allclose(state[key], expected, rtol=1e-10, atol=1e-13, err_msg=key)


@recorded
def test_steps_are_pytorchs(case, device):
    name, settings, _, saved = case[:4]
    sample_on_opencl(device, name == "AdamW" and not settings)
    x = leaf([0.5, -1.5], device=device)
    optimizer = getattr(optim, name)([x], **settings)
    train(optimizer, range(12))
    assert_ends_as_recorded(optimizer, x, case)
    (group,) = plain(optimizer.state_dict()["param_groups"])
    assert group.items() <= saved["param_groups"][0].items()


@recorded
def test_pytorchs_state_resumes(case):
    name, _, values, saved = case[:4]
    states = {
        int(index): {key: nl.tensor(each, "float64") for key, each in state.items()}
        for index, state in saved["state"].items()
    }
    x = leaf(values)
    optimizer = getattr(optim, name)([x], lr=7)
    optimizer.load_state_dict({**saved, "state": states})
    train(optimizer, range(5, 12))
    assert_ends_as_recorded(optimizer, x, case)


@each_algorithm
@pytest.mark.parametrize(("suffix", "dtype"), [("safetensors", "float32"), ("pt", "bfloat16")])
def test_a_saved_state_resumes_bit_for_bit(name, settings, suffix, dtype, tmp_path):
    def build(values, **given):
        return getattr(optim, name)([{"params": leaf(x, dtype)} for x in values], **given)

    first = build([random_tensor(shape, dtype) for shape in [(3, 4), (), (0, 2)]], **settings)
    first.param_groups[1]["lr"] = 1 / 30
    train(first, range(4))
    weights = [group["params"][0] for group in first.param_groups]
    nl.save(tmp_path / f"run.{suffix}", [weights, first.state_dict()])
    weights, saved = nl.load(tmp_path / f"run.{suffix}")
    second = build(weights)
    second.load_state_dict(saved)
    untouched = plain(saved)
    for optimizer in (first, second):
        train(optimizer, range(4, 8))
    assert plain(second.param_groups) == plain(first.param_groups)
    assert plain(second.state) == plain(first.state)
    assert plain(saved) == untouched


@each_algorithm
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_each_parameter_takes_one_pass(name, settings, dtype):
    nl.set_engine("fused")
    sizes = [LARGE // 5 + extra for extra in range(9)]
    parameters = [leaf(nl.ones(size), dtype) for size in sizes]
    optimizer = getattr(optim, name)(parameters, **settings)
    train(optimizer, range(7))
    with nl.profile() as profile:
        optimizer.step()
    states = sum(isinstance(each, nl.Tensor) for each in optimizer.state[0].values())
    width = parameters[0].dtype.itemsize + 4 * states
    assert sorted(each.bytes_written for each in profile.kernels) == [width * n for n in sizes]


@pytest.mark.parametrize("name", ["SGD", "NAdam", "Rprop"])
def test_bits_do_not_depend_on_the_engine_the_threads_or_the_strides(name):
    results = []
    for engine, threads, transposed in [
        ("sync", 1, False),
        ("fused", 1, True),
        ("fused", 3, False),
    ]:
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        x = random_tensor((300, 200), "float32")
        x = x.T.copy().T.detach() if transposed else x
        x.requires_grad = True
        optimizer = getattr(optim, name)([x], **({"momentum": 0.9} if name == "SGD" else {}))
        train(optimizer, range(3))
        tensors = [each for each in optimizer.state[0].values() if isinstance(each, nl.Tensor)]
        assert {each.strides for each in tensors} == {x.strides}
        results.append(to_numpy(x).tobytes())
    assert len(set(results)) == 1


def test_adam_on_float16_parameters():
    x = leaf([1, 1], "float16")
    x.grad = nl.tensor([0, 1e-3], "float16")
    optimizer = optim.Adam([x], lr=0.125)
    optimizer.step()
    assert (x.tolist(), optimizer.state[0]["exp_avg_sq"].dtype) == ([1, 0.875], "float32")


def test_groups_have_their_own_settings_which_may_change():
    a, b, c, unused = (leaf([1.0]) for _ in range(4))
    groups = [{"params": iter([a, unused])}, {"params": b, "lr": 0.25, "name": "head"}]
    optimizer = optim.SGD(groups, lr=0.5)
    optimizer.add_param_group({"params": [c], "maximize": True})
    (a + b + c).backward()
    optimizer.step()
    assert plain([a, b, c, unused]) == [[0.5], [0.75], [1.5], [1]]
    optimizer.lr = np.float32(2)
    optimizer.param_groups[1]["momentum"] = 0.5
    optimizer.step()
    assert plain([a, b, c]) == [[-1.5], [-1.25], [3.5]]
    assert plain(optimizer.state_dict()["state"]) == {2: {"momentum_buffer": [1]}}
    assert "lr=0.5" not in repr(optimizer)
    optimizer.zero_grad()
    assert [x.grad for x in (a, b, c)] == [None] * 3


def test_a_parameter_without_a_gradient_keeps_its_count():
    a, b = leaf([1.0]), leaf([1.0])
    optimizer = optim.Adam([a, b])
    for loss in (lambda: a + b, lambda: 2 * a):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    assert [state["step"] for state in optimizer.state] == [2, 1]


def test_a_state_that_newer_settings_need_is_saved_too():
    optimizer = optim.Adam([leaf([1.0])])
    train(optimizer, [0])
    optimizer.param_groups[0]["amsgrad"] = True
    optimizer.load_state_dict(optimizer.state_dict())
    assert optimizer.state[0]["max_exp_avg_sq"].tolist() == [0]


def test_clipping():
    a, b = leaf([0.0, 0]), leaf([0.0, 0])
    optimizer = optim.SGD([a, b, leaf([1.0])])
    assert optimizer.clip_grad_norm(1).item() == 0
    ((a + b) * nl.tensor([3.0, -4])).sum().backward()
    assert optimizer.clip_grad_norm(7, ord=1).item() == 14
    optimizer.clip_grad_value(1.75)
    assert a.grad.tolist() == b.grad.tolist() == [1.5, -1.75]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_alone(duplicate):
    first = optim.Adam([leaf([1.0, 2])])
    train(first, range(2))
    second = duplicate(first)
    for optimizer in (first, second):
        train(optimizer, range(2))
    assert plain([second.param_groups, second.state]) == plain([first.param_groups, first.state])


X = leaf([1.0])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: optim.Adam(iter([])), ValueError, "Adam: there are no parameters"),
        (lambda: optim.Adam([X, X]), ValueError, "parameters 0 and 1 are the same tensor"),
        (lambda: optim.Adam([X * 2]), ValueError, "parameter 0 is the result of an operation"),
        (lambda: optim.Adam([X, nl.arange(2)]), TypeError, "parameter 1 must hold real floats"),
        (lambda: optim.Adam([("weight", X)]), TypeError, "must be a tensor, not tuple"),
        (lambda: optim.Adam({1.5}), TypeError, "not a set"),
        (lambda: optim.Adam([{"lr": 1}]), ValueError, "a group lacks 'params'"),
        (lambda: optim.Adam([{"params": X, "decay": 1}]), TypeError, "no setting 'decay'"),
        (lambda: optim.Adam([X], lr=-1), ValueError, "Adam: lr is -1"),
        (lambda: optim.Adam([X], lr="1e-3"), TypeError, "lr must be a number, not '1e-3'"),
        (lambda: optim.Adam([X], eps=np.nan), ValueError, "eps is nan"),
        (lambda: optim.Adam([X], betas=0.9), TypeError, "betas must be two numbers, not 0.9"),
        (lambda: optim.NAdam([X], betas=(0.9, 1)), ValueError, "one of betas is 1, .* below 1"),
        (lambda: optim.SGD([X], nesterov=True), ValueError, "nesterov needs momentum"),
        (lambda: optim.RMSprop([X], alpha=1.5), ValueError, "alpha is 1.5"),
        (lambda: optim.Rprop([X], etas=(2, 3)), ValueError, r"etas is \(2, 3\)"),
        (lambda: optim.Rprop([X], step_sizes=(2, 1)), ValueError, "the least must come first"),
        (lambda: setattr(optim.SGD([X]), "lr", np.inf), ValueError, "SGD: lr is inf"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_a_failed_step_changes_nothing():
    a, b = leaf([1.0]), leaf([1.0])
    optimizer = optim.Adam([{"params": a}, {"params": b}])
    train(optimizer, [0])
    before = plain([a, optimizer.state[0]])
    with pytest.raises(ValueError, match="parameters 0 and 2 are the same"):
        optimizer.add_param_group({"params": a})
    optimizer.param_groups[1]["lr"] = np.nan
    with pytest.raises(ValueError, match="Adam: lr is nan"):
        optimizer.step()
    optimizer.lr = 1
    optimizer.state[1]["exp_avg"] = nl.ones(2)
    with pytest.raises(ValueError, match=r"'exp_avg' of parameter 1 has shape \(2,\)"):
        optimizer.step()
    assert plain([a, optimizer.state[0]]) == before


@pytest.mark.parametrize(
    ("path", "value", "error", "message"),
    [
        (["algorithm"], "AdamW", ValueError, r"\['algorithm'\] is AdamW, but this is Adam"),
        (["state"], ..., ValueError, "the state lacks 'state'"),
        (["state"], [], TypeError, r"\['state'\] must be a dictionary, not list"),
        (["state", 2], {}, ValueError, r"\['state'\]\[2\] belongs to no parameter"),
        (["state", 1, "exp_avg"], ..., ValueError, r"\['state'\]\[1\] lacks 'exp_avg'"),
        (["state", 1, "exp_avg"], 0.5, TypeError, r"\['exp_avg'\] must be a tensor, not float"),
        (["state", 1, "exp_avg"], nl.ones(1), ValueError, r"'exp_avg' of parameter 1 has shape"),
        (["state", 1, "exp_avg"], nl.arange(2), TypeError, "must hold real floats, not int64"),
        (["state", 1, "exp_inf"], nl.ones(2), ValueError, r"\['exp_inf'\] is no part"),
        (["state", 1, "step"], -1, ValueError, "'step' of parameter 1 is -1"),
        (["state", 1, "step"], nl.ones(2), TypeError, r"\['step'\] must be a number"),
        (["param_groups"], [], ValueError, "has length 0, but must have 1"),
        (["param_groups", 0, "params"], [0], ValueError, r"\['params'\] has length 1"),
        (["param_groups", 0, "betas"], ..., ValueError, r"\[0\] lacks 'betas'"),
        (["param_groups", 0, "eps"], -1.0, ValueError, "eps is -1"),
        (["param_groups", 0, "amsgrad"], True, ValueError, "lacks 'max_exp_avg_sq'"),
    ],
)
def test_a_bad_state_is_named_and_changes_nothing(path, value, error, message):
    source, target = (optim.Adam([leaf([1.0]), leaf([2.0, 3])], lr) for lr in (0.1, 0.2))
    train(source, range(2))
    train(target, range(1))
    before = plain(target.state_dict())
    place = saved = source.state_dict()
    for key in path[:-1]:
        place = place[key]
    if value is ...:
        del place[path[-1]]
    else:
        place[path[-1]] = value
    with pytest.raises(error, match=f"load_state_dict: .*{message}"):
        target.load_state_dict(saved)
    assert plain(target.state_dict()) == before


def test_loading_drops_what_the_saved_state_lacks_and_moves_the_rest(device):
    x = leaf([1.0], "float32", device)
    optimizer, other = optim.SGD([x], momentum=0.5), optim.SGD([leaf([1.0])], momentum=0.5)
    fresh = optimizer.state_dict()
    train(other, [0])
    optimizer.load_state_dict(other.state_dict())
    velocity = optimizer.state[0]["momentum_buffer"]
    assert (velocity.dtype, velocity.device) == ("float32", device)
    assert_equal(velocity, np.float32([np.sin(3)]))
    optimizer.load_state_dict(fresh)
    assert optimizer.state == [{}]
