"""Cycles through hooks and custom gradients are freed, and nothing that is still in use."""

import gc
import weakref

import ndloom as nl
import pytest
from ndloom import torch


def scale(base):
    class Scale(base):
        @staticmethod
        def forward(ctx, x, owner):
            ctx.owner = owner
            return x * 1, x * 1

        @staticmethod
        def backward(ctx, g, h):
            return (g + h) * ctx.owner.factor, None

    return Scale.apply


class Model:
    """Its gradient is tripled by a function that refers back to it."""

    def __init__(self, arrange):
        self.factor = 3
        self.weight = torch.nn.Parameter(torch.ones(2))
        arrange(self)

    def tripled(self, gradient):
        return gradient * self.factor

    def hooks_its_weight(self):
        self.weight.register_hook(self.tripled)
        self.output = self.weight

    def keeps_a_loss(self):
        self.hooks_its_weight()
        self.hidden = self.weight * 1
        self.output = self.hidden + 0 * self.hidden

    def keeps_a_view(self):
        self.hooks_its_weight()
        self.output = self.weight[:]

    def converts_its_weight(self):
        self.hooks_its_weight()
        self.weight.data = self.weight.data.double()

    def hooks_a_distant_result(self):
        self.output = self.weight * 1
        self.output.register_hook(self.tripled)
        for _ in range(100):
            self.output = self.output * 1

    def applies_a_function(self):
        self.output, self.other = scale(torch.autograd.Function)(self.weight, self)

    def applies_a_native_function(self):
        self.weight = nl.ones(2, requires_grad=True)
        self.output = scale(nl.Function)(self.weight, self)[0]


ARRANGEMENTS = [
    Model.hooks_its_weight,
    Model.keeps_a_loss,
    Model.keeps_a_view,
    Model.converts_its_weight,
    Model.hooks_a_distant_result,
    Model.applies_a_function,
    Model.applies_a_native_function,
]


@pytest.fixture(autouse=True)
def only_new_objects():
    """Keeps full collections quick."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.parametrize("arrange", ARRANGEMENTS)
def test_a_cycle_lives_as_long_as_a_graph_needs_it(arrange):
    model = Model(arrange)
    alive, loss = weakref.ref(model), model.output.sum()
    del model
    for generation in (0, 1, 2, 2):
        gc.collect(generation)
    loss.backward()
    assert alive().weight.grad.tolist() == [3, 3]
    del loss
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    "hold", [lambda x: x.grad_fn, lambda x: nl.to_dialect(x, "ndloom"), lambda x: x[0]]
)
def test_any_holder_keeps_the_cycle(hold):
    model = Model(Model.keeps_a_loss)
    alive, holder = weakref.ref(model), hold(model.hidden)
    del model
    gc.collect()
    assert alive().factor == 3
    del holder
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("frozen", [False, True])
def test_a_young_collection_frees_an_object_that_hooks_its_weight(frozen):
    gc.collect()
    model = Model(Model.hooks_its_weight)
    model.weight.requires_grad_(not frozen)
    alive = weakref.ref(model)
    del model
    gc.collect(1)
    assert alive() is None


def test_a_tensor_whose_hook_is_its_own_method_frees_its_memory():
    nl.synchronize()
    before = nl.memory_stats()["in_use"]
    x = torch.rand(100_000, requires_grad=True)
    x.register_hook(x.mul)
    nl.synchronize()
    del x
    gc.collect()
    assert nl.memory_stats()["in_use"] == before


def test_a_finalizer_may_start_a_new_graph():
    losses = []

    class Lingering(Model):
        def __del__(self):
            losses.append((self.weight * 2).sum())
            del self.hidden, self.output

    Lingering(Model.keeps_a_loss)
    gc.collect()
    gc.collect()
    losses[0].backward()
    (model,) = (each for each in gc.get_objects() if type(each) is Lingering)
    assert model.weight.grad.tolist() == [6, 6]


def test_collecting_during_a_backward_pass():
    model = Model(Model.keeps_a_loss)
    seen = []
    model.weight.register_hook(seen.append)
    loss = model.output.sum()

    @loss.register_hook
    def collect(_):
        gc.collect()

    del model
    loss.backward()
    assert seen[0].tolist() == [3, 3]
