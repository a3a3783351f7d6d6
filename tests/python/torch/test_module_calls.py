"""Modules are looked into and called natively, and behave as their Python methods say."""

import ndloom.torch as torch
import pytest
from ndloom.torch import nn


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(2.0))
        self.register_buffer("absent", None)

    @property
    def broken(self):
        return self.missing

    def forward(self, x, *, shift=0):
        return x * self.gain + shift


def test_members_attributes_and_properties():
    module = Scaled()
    assert module.gain is module._parameters["gain"]
    assert module.absent is None
    module._parameters["gain"] = 5
    assert module.gain == 5
    vars(module)["gain"] = 6
    assert module.gain == 6
    for name in ("missing", "broken"):
        with pytest.raises(AttributeError, match=f"'Scaled' object has no attribute '{name}'"):
            getattr(module, name)
    with pytest.raises(AttributeError, match="gain"):
        Scaled.__new__(Scaled).gain  # noqa: B018


def test_a_subclass_may_replace_lookups_and_calls():
    class Hiding(Scaled):
        def __getattr__(self, name):
            return 3 if name == "gain" and self._parameters else super().__getattr__(name)

        def __call__(self, x):
            return -super().__call__(x)

    class Child(Hiding):
        pass

    assert Child()(1) == -3


def test_methods_that_are_replaced_later_take_effect(monkeypatch):
    class Late(Scaled):
        pass

    module = Late()
    assert module(1, shift=1) == 3
    module.forward = abs
    assert module(-4) == 4
    monkeypatch.setattr(nn.Module, "__call__", lambda self, x: "replaced")
    monkeypatch.setattr(Scaled, "__getattr__", lambda self, name: name, raising=False)
    assert (module(1), module.gain) == ("replaced", "gain")


@pytest.mark.parametrize("shared", [False, True])
def test_hooks_come_and_go(shared):
    module = Scaled()
    register = (
        nn.modules.module.register_module_forward_hook if shared else module.register_forward_hook
    )
    with register(lambda module, args, output: output * 10):
        assert module(1, shift=1) == 30
    assert module(1) == 2


@pytest.mark.parametrize("inplace", [False, True])
def test_relu_has_one_gradient_in_place_or_not(inplace):
    x = torch.tensor([-1, 0, 2, float("nan")], requires_grad=True)
    y = nn.ReLU(inplace)(x * 1)
    y.sum().backward()
    assert str(y.tolist()) == "[0.0, 0.0, 2.0, nan]"
    assert x.grad.tolist() == [0, 0, 1, 0]


def test_slices_of_a_shape_are_shapes():
    shape = torch.zeros(2, 3, 4).shape
    assert (shape[-1], shape[torch.tensor(1)]) == (4, 3)
    for part, expected in [(shape[::-1], (4, 3, 2)), (shape[:], (2, 3, 4)), (shape[3:], ())]:
        assert (type(part), part) == (torch.Size, expected)
    assert torch.Size([2**70, *range(99)])[:80] == (2**70, *range(79))
    with pytest.raises(IndexError):
        shape[3]
    with pytest.raises(TypeError):
        shape[None]
