from concurrent.futures import ThreadPoolExecutor

import ndloom as nl
import pytest
from support import LARGE


@pytest.fixture
def x():
    return nl.tensor([1.0, 2.0], requires_grad=True)


def test_gradients_add_up_until_cleared(x):
    assert x.grad is None
    for _ in range(2):
        (x * x).sum().backward()
    assert x.grad.tolist() == [4, 8]
    x.grad = None
    (x * 3).backward(nl.tensor([1.0, 10.0]))
    assert x.grad.tolist() == [3, 30]


def test_each_leaf_owns_its_gradient(x):
    y, seed = nl.ones(2, requires_grad=True), nl.ones(2)
    (x + y).backward(seed)
    x.grad[0] = 7
    assert y.grad.tolist() == seed.tolist() == [1, 1]
    (x + y).backward(x.grad)
    assert (x.grad.tolist(), y.grad.tolist()) == ([14, 2], [8, 2])


def test_a_second_backward_needs_the_graph_retained(x):
    y = (x * x).sum()
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(nl.AutogradError, match="multiply saved were freed"):
        y.backward()
    assert x.grad.tolist() == [4, 8]


@pytest.mark.parametrize("alias", [lambda y: y, lambda y: y[:1], lambda y: y.detach()])
@pytest.mark.parametrize("size", [2, LARGE])
def test_overwriting_a_saved_value_is_detected(alias, size):
    x = nl.ones(size, requires_grad=True)
    y = nl.exp(x)
    loss = y.sum() + x.sum()
    alias(y)[...] = 0
    with pytest.raises(
        nl.AutogradError, match="exp needs for its gradient has since been overwritten"
    ):
        loss.backward()
    assert x.grad is None


def test_values_that_no_gradient_needs_may_change(x):
    constant = nl.ones(2)
    y = x * 2
    loss = (y * nl.tensor([3.0, 4.0]) + constant).sum()
    constant += 1
    y += 1
    loss.backward()
    assert x.grad.tolist() == [6, 8]


def test_a_leaf_is_written_only_without_recording(x):
    for target in (x, x[:1]):
        with pytest.raises(nl.AutogradError, match="a leaf that requires a gradient"):
            target -= 1
    with nl.no_grad():
        x -= 1
        x[0] = 5
    assert (x.tolist(), x.requires_grad, x.is_leaf) == ([5, 1], True, True)


def test_scopes_nest_and_belong_to_their_thread(x):
    with nl.no_grad(), ThreadPoolExecutor(1) as pool:
        assert not (x * 2).requires_grad
        assert not x[0].requires_grad
        assert pool.submit(lambda: (x * 2).requires_grad).result()
        with nl.enable_grad():
            assert (x * 2).requires_grad
        assert not nl.is_grad_enabled()
    assert not nl.no_grad()(lambda: x * 2)().requires_grad
    assert nl.is_grad_enabled()


def test_a_view_can_become_a_leaf():
    part = nl.arange(4.0)[2:]
    part.requires_grad = True
    (part[0] * part[1]).backward()
    assert part.grad.tolist() == [3, 2]


def test_gradients_of_intermediate_and_unused_inputs(x):
    y, unused = x * 2, nl.ones(1, requires_grad=True)
    results = nl.gradients((y * y).sum(), [y, x, unused])
    assert [result.tolist() for result in results] == [[4, 8], [8, 16], [0]]
    assert x.grad is None


def test_misuse(x):
    with pytest.raises(nl.AutogradError, match=r"shape \(2,\) needs its gradient"):
        (x * 2).backward()
    with pytest.raises(ValueError, match="does not match its output"):
        (x * 2).backward(nl.ones(3))
    with pytest.raises(nl.AutogradError, match="was not recorded"):
        (x > 1).sum().backward()
    with pytest.raises(TypeError, match="only floating-point tensors have gradients, not int64"):
        nl.tensor([1], requires_grad=True)
    with pytest.raises(nl.AutogradError, match="use detach"):
        (x * 2).requires_grad = False
    with pytest.raises(nl.AutogradError, match="must match its tensor"):
        x.grad = nl.ones(3)


def test_the_tape_frees_its_memory():
    nl.synchronize()
    before = nl.memory_stats()["in_use"]
    x = nl.ones(LARGE, requires_grad=True)
    y = nl.exp(x) * 1
    y[:] = y * y
    nl.synchronize()
    del x, y
    assert nl.memory_stats()["in_use"] == before
