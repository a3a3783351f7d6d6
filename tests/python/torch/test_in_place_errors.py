"""An in-place form names itself in its errors, whichever of its steps fails."""

import pytest
from ndloom import torch

ARGUMENTS = {
    **dict.fromkeys(("sin_", "sqrt_", "sigmoid_", "deg2rad_", "logit_", "erfinv_"), ()),
    **dict.fromkeys(("pow_", "clamp_min_", "xlogy_", "true_divide_", "fmod_"), (0.5,)),
    "mvlgamma_": (2,),
    "polygamma_": (1,),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_message_starts_with_the_name(name):
    whole = torch.tensor([1, 2])
    for target in (whole, torch.ones(2, requires_grad=True), torch.ones(1).expand(2)):
        with pytest.raises(RuntimeError, match=f"^{name}: "):
            getattr(target, name)(*ARGUMENTS[name])
    assert whole.tolist() == [1, 2]


def test_a_step_before_the_write_does_not_lend_its_name():
    with pytest.raises(RuntimeError, match=r"^eq_: .*\(2,\)"):
        torch.ones(2).eq_(torch.ones(3))


def test_an_activation_in_place_names_itself():
    with pytest.raises(RuntimeError, match=r"^relu_?: "):
        torch.nn.functional.relu(torch.ones(2, requires_grad=True), inplace=True)


FILLERS = {
    **dict.fromkeys(("zero_", "normal_", "uniform_", "random_", "cauchy_", "log_normal_"), ()),
    **dict.fromkeys(("fill_", "copy_", "bernoulli_", "exponential_", "geometric_"), (0.5,)),
}


@pytest.mark.parametrize("name", FILLERS)
def test_a_filling_method_names_itself(name):
    with pytest.raises(RuntimeError, match=f"^{name}: "):
        getattr(torch.ones(2, requires_grad=True), name)(*FILLERS[name])
