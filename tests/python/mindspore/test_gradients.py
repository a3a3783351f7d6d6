"""What the recorded cases cannot reach: Jacobians, and the state that a transform leaves."""

import ndloom as nl
import ndloom.mindspore as ms
import numpy as np
import pytest
from ndloom.mindspore import Parameter, Tensor, ops

X = np.array([0.3, -1.2, 2.0])
Y = np.array([[1.0, 0.5, -0.7], [0.2, 2.0, 1.1]])


def model(x, y):
    return ops.tanh(y @ x), (x * x).sum() * y[0]


def difference_quotients(position, output):
    """The Jacobian of one output of `model` with respect to one argument."""
    point = (X, Y)[position]

    def value_at(shift):
        arguments = [Tensor(X), Tensor(Y)]
        arguments[position] = Tensor(point + shift.reshape(point.shape))
        return model(*arguments)[output].asnumpy()

    slopes = [(value_at(step) - value_at(-step)) / 2e-6 for step in 1e-6 * np.eye(point.size)]
    return np.stack(slopes, -1).reshape(-1, *point.shape)


@pytest.mark.parametrize("transform", [ms.jacrev, ms.jacfwd])
def test_jacobians_match_finite_differences(transform):
    jacobians = transform(model, (0, 1))(Tensor(X), Tensor(Y))
    for output, position in np.ndindex(2, 2):
        expected = difference_quotients(position, output)
        np.testing.assert_allclose(jacobians[output][position].asnumpy(), expected, atol=1e-8)
    first, extra = transform(model, has_aux=True)(Tensor(X), Tensor(Y))
    assert first.tolist() == jacobians[0][0].tolist()
    np.testing.assert_allclose(extra.asnumpy(), X @ X * Y[0])


def test_jvp_is_the_jacobian_times_a_direction():
    values, slopes = ms.jvp(model, (Tensor(X), Tensor(Y)), (Tensor(Y[0]), Tensor(Y * Y)))
    np.testing.assert_allclose(values[0].asnumpy(), np.tanh(Y @ X))
    for output, slope in enumerate(slopes):
        expected = difference_quotients(0, output) @ Y[0]
        expected += np.tensordot(difference_quotients(1, output), Y * Y)
        np.testing.assert_allclose(slope.asnumpy(), expected, atol=1e-8)


def test_a_hessian_is_the_jacobian_of_a_gradient():
    hessian = ms.jacrev(ms.grad(lambda x: (x**3).sum()))(Tensor(X))
    np.testing.assert_allclose(hessian.asnumpy(), np.diag(6 * X))


def test_vjp_reaches_weights():
    weight = Parameter(X, name="weight")
    value, pull_back = ms.vjp(lambda y: y @ weight, Tensor(Y), weights=[weight])
    (of_input,), (of_weight,) = pull_back(Tensor([1.0, 2.0], ms.float64))
    np.testing.assert_allclose(value.asnumpy(), Y @ X)
    np.testing.assert_allclose(of_input.asnumpy(), np.outer([1, 2], X))
    np.testing.assert_allclose(of_weight.asnumpy(), [1, 2] @ Y)


def is_recorded(x):
    return nl.Tensor.requires_grad.__get__(x)


def test_nothing_is_recorded_once_a_transform_has_returned_or_failed():
    weight = Parameter(X, name="weight")
    (loss, extra), (slope,) = ms.value_and_grad(
        lambda: ((weight**2).sum(), weight), None, [weight], has_aux=True
    )()
    assert not any(map(is_recorded, (loss, extra, slope, weight, weight * 2)))
    with pytest.raises(ValueError, match="reshape"):
        ms.grad(lambda: weight.reshape(2), None, [weight])()
    assert not is_recorded(weight)
    assert not is_recorded(ms.grad(ops.square)(weight))


def test_a_tensor_that_escaped_one_call_is_a_constant_in_the_next():
    weight = Parameter([2.0], name="weight")
    states = [Tensor([1.0])]

    def step():
        states.append(states[-1] * weight * weight)
        return states[-1]

    for expected in (4, 4 * 6):
        assert ms.grad(step, None, weight)().item() == expected
        ops.assign_add(weight, Tensor([1.0]))


def test_overwriting_what_a_gradient_needs_is_an_error():
    weight = Parameter(X, name="weight")

    def loss():
        squares = weight * weight
        ops.assign(weight, squares)
        return squares

    with pytest.raises(RuntimeError, match="overwritten"):
        ms.grad(loss, None, weight)()


def test_methods_that_write_in_place_have_gradients():
    slope = ms.grad(lambda x: (x * 2).tanh_().mul_(x))(Tensor(X))
    np.testing.assert_allclose(slope.asnumpy(), np.tanh(2 * X) + 2 * X / np.cosh(2 * X) ** 2)


@pytest.mark.parametrize("mode", [ms.GRAPH_MODE, ms.PYNATIVE_MODE])
def test_a_compiled_training_step_fits_a_line(mode):
    ms.context.set_context(mode=mode, device_target="CPU")
    inputs = ops.randn(64, 2)
    targets = inputs @ Tensor([2.0, -3.0]) + 1
    weights = ms.ParameterTuple([Parameter(ops.zeros(2), "w"), Parameter(0.0, "b")])
    slopes_of = ms.value_and_grad(
        lambda x, y: ops.mse_loss(x @ weights[0] + weights[1], y), None, weights
    )

    @ms.jit(jit_level="O1")
    def step(x, y):
        loss, slopes = slopes_of(x, y)
        updates = [ops.assign_sub(w, 0.3 * slope) for w, slope in zip(weights, slopes, strict=True)]
        return ops.depend(loss, updates)

    losses = [step(ms.mutable(inputs), targets).item() for _ in range(40)]
    assert ms.get_context("mode") == mode
    assert losses[-1] < 1e-8 < losses[0]
    assert [*weights[0].tolist(), weights[1].item()] == pytest.approx([2, -3, 1], abs=1e-4)
