import gc
import importlib
import weakref

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw


def test_derivatives_of_any_order():
    function, x = nl.sin, nl.tensor(0.5, "float64")
    for expected in (np.cos(0.5), -np.sin(0.5), -np.cos(0.5), np.sin(0.5)):
        function = nl.grad(function)
        assert function(x).item() == pytest.approx(expected)
    assert not function(x).requires_grad
    assert not x.requires_grad


def test_an_inner_function_may_capture_an_outer_variable():
    assert nl.grad(lambda x: x * nl.grad(lambda y: x * y)(1.0))(3.0).item() == 6
    assert nl.grad(lambda x: x * nl.grad(lambda y: x + y)(x))(3.0).item() == 1


def test_structures_argnums_and_auxiliary_results():
    def loss(parameters, label, x):
        return (parameters["w"] * x + parameters["rest"][0]).sum(), label

    parameters = {"w": nl.tensor([1.0, 2.0]), "rest": [0.5, nl.ones(1)]}
    with nl.no_grad():
        (value, label), (of_parameters, of_x) = nl.value_and_grad(loss, (0, 2), has_aux=True)(
            parameters, "kept", nl.tensor([3.0, 4.0])
        )
    assert (value.item(), label, of_x.tolist()) == (12, "kept", [1, 2])
    assert of_parameters["w"].tolist() == [3, 4]
    assert [x.tolist() for x in of_parameters["rest"]] == [2, [0]]


def test_a_transform_joins_a_graph_and_leaves_grad_alone():
    x = nl.tensor(2.0, requires_grad=True)
    slope = nl.grad(lambda t: t**3)(x)
    assert x.grad is None
    slope.backward()
    assert x.grad.item() == 12


def test_a_captured_parameter_gets_its_share_through_the_gradient():
    w = nl.tensor(2.0, requires_grad=True)
    (w + nl.grad(lambda x: w * w * x)(1.0)).backward()
    assert w.grad.item() == 5


def test_misuse_of_a_transform():
    with pytest.raises(nl.AutogradError, match=r"one number, not shape \(2,\)"):
        nl.grad(nl.exp)(nl.ones(2))
    with pytest.raises(TypeError, match="must return a tensor"):
        nl.grad(lambda x: 1)(1.0)
    with pytest.raises(ValueError, match="names an argument twice"):
        nl.grad(nl.exp, (0, -1))(1.0)


class ScaledExp(nl.Function):
    calls = 0

    @staticmethod
    def forward(ctx, x, factor, y):
        power = nl.tensor(np.exp(factor * x.numpy()))
        ctx.factor = factor
        ctx.save_for_backward(power, x, y)
        return power, x * y, x > 1

    @staticmethod
    def backward(ctx, of_power, of_product, _):
        ScaledExp.calls += 1
        power, x, y = ctx.saved_tensors
        return of_power * ctx.factor * power + of_product * y, None, of_product * x


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("used", [slice(None), slice(1), slice(1, 2)])
def test_a_function_with_its_own_gradient(used, order):
    check_derivatives(
        lambda x, y: ScaledExp.apply(x, 0.5, y)[used], draw([(2, 3), (3,)], "float64"), order=order
    )


def test_backward_runs_once_for_all_outputs_and_checks_what_was_saved():
    x = nl.ones(2, requires_grad=True)
    power, product, mask = ScaledExp.apply(x, 1, x)
    before = ScaledExp.calls
    (power + product).sum().backward(retain_graph=True)
    assert (ScaledExp.calls - before, mask.requires_grad) == (1, False)
    power.detach()[0] = 0
    with pytest.raises(nl.AutogradError, match="ScaledExp needs for its gradient"):
        product.sum().backward()


def identity_with(rule):
    members = {"forward": staticmethod(lambda ctx, x: x), "backward": staticmethod(rule)}
    return type("Identity", (nl.Function,), members).apply


def test_what_backward_returns_is_checked():
    x = nl.ones(2, requires_grad=True)
    for rule, error, message in [
        (lambda ctx, g: (g, g), nl.AutogradError, "Identity must give 1 tensors"),
        (lambda ctx, g: nl.ones(3), nl.AutogradError, r"shape \(3,\) for an input of shape \(2,\)"),
        (lambda ctx, g: 1 / 0, ZeroDivisionError, "division"),
    ]:
        with pytest.raises(error, match=message):
            identity_with(rule)(x).sum().backward()
    identity_with(lambda ctx, g: None)(x).sum().backward()
    assert x.grad is None
    assert x.is_leaf


def test_a_functions_context_is_freed():
    contexts = []

    class Watched(nl.Function):
        @staticmethod
        def forward(ctx, x):
            contexts.append(weakref.ref(ctx))
            y = x * 2
            ctx.save_for_backward(y)
            return y

    Watched.apply(nl.ones(1, requires_grad=True))
    gc.collect()
    assert contexts[0]() is None


@pytest.mark.parametrize("dialect", ["torch", "mindspore"])
def test_the_dialects_share_one_vmap(dialect):
    vmap = importlib.import_module(f"ndloom.{dialect}").vmap
    empty, full = (nl.to_dialect(x, dialect) for x in (nl.zeros((0, 3)), nl.eye(2)))
    assert vmap(lambda row: row * 2)(empty).shape == (0, 3)
    assert vmap(lambda row, m: row[:2] @ m, (0, None), -1)(empty, full).shape == (2, 0)
    with pytest.raises(ValueError, match="differs between slices"):
        vmap(lambda row: row, 0, None)(full)
