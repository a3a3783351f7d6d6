"""Calls from other libraries' habits get an error that names the right one."""

import inspect
import re

import ndloom as nl
import pytest
from ndloom._foundation import near_misses


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.permute(1, 0), AttributeError, r"use ndloom.permute_dims\(x, axes\)"),
        (lambda x: x.clone(), AttributeError, r"use x.copy\(\)"),
        (lambda x: nl.concatenate([x, x]), AttributeError, "use ndloom.concat"),
        (lambda x: nl.linalg.norm(x), AttributeError, "use ndloom.norm"),
        (lambda x: nl.softmx(x), AttributeError, "did you mean ndloom.softmax"),
        (lambda x: nl.random.randn(3), AttributeError, r"use ndloom.random.normal\(shape\)"),
        (lambda x: x.sum(dim=1), TypeError, "^sum: there is no argument 'dim'; use axis=$"),
        (lambda x: nl.mean(x, 0, keepdim=True), TypeError, "use keepdims=$"),
        (lambda x: x.sum(0, True), TypeError, "give keepdims, dtype by name"),
        (lambda x: nl.sort(x, 0.5), TypeError, "^sort: axis must be int, not float$"),
        (lambda x: nl.tril(), TypeError, "^tril: missing a required argument: 'x'$"),
        (lambda x: nl.random.normal(0, 1, (3,)), TypeError, r"call normal\(\(3,\), 0, 1\)"),
        (lambda x: nl.random.integers(0, 9, [3]), TypeError, "the shape comes first"),
        (lambda x: nl.random.normal(3, std="1"), TypeError, "^normal: std must be float, not str$"),
    ],
)
def test_the_right_call_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(nl.ones((2, 3)))


def test_every_suggestion_exists_and_hides_nothing():
    x = nl.ones((1, 1))
    for call in [*near_misses.METHODS.values(), *near_misses.FUNCTIONS.values()]:
        for root, path in re.findall(r"\b(ndloom|x)\.([\w.]+)", call):
            found = nl if root == "ndloom" else x
            for name in path.split("."):
                assert hasattr(found, name), call
                found = getattr(found, name, None)
    assert not near_misses.METHODS.keys() & set(dir(x))
    assert [name for name in near_misses.FUNCTIONS if hasattr(nl, name)] == ["norm"]


def test_no_message_shows_a_bindings_signature():
    x, seen = nl.ones((2, 2)), 0
    for scope in (nl, nl.linalg, nl.random, nl.fft, x):
        for name, function in inspect.getmembers(scope, callable):
            if name.startswith(("_", "set_", "install", "save")):
                continue
            for arguments in ([{}], [x, {}], [x, x, {}], [2, 2, {}], [x, 2**70]):
                try:
                    function(*arguments)
                except Exception as error:
                    seen += 1
                    assert not re.search("incompatible function|_core|_parts", str(error)), name  # noqa: PT017
    assert seen > 1000


def test_round_gives_a_number_for_a_number():
    loss = nl.tensor(0.34567, requires_grad=True) * 1
    assert (round(loss, 2), round(nl.tensor(2.5))) == (0.35, 2)
    assert round(nl.tensor([0.26, 1.5], "float64"), 1).tolist() == [0.3, 1.5]
