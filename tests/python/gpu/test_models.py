"""Whole programs on a device."""

import ndloom as nl
import numpy as np
import pytest
from gpu.checks import assert_compiles_with_nvrtc, assert_trains_as_on_the_cpu, nvrtc_releases
from support import assert_close, random_tensor, to_numpy

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("name", ["convolutional", "transformer", "recurrent"])
def test_a_model_trains_to_the_cpus_losses(name, tmp_path):
    assert_trains_as_on_the_cpu(name, NDLOOM_CACHE_DIR=str(tmp_path))
    if nvrtc_releases():
        assert_compiles_with_nvrtc(tmp_path)


@pytest.mark.parametrize(("heads", "queries", "keys"), [(4, 1100, 4101), (2, 4200, 4101)])
def test_long_attention_gives_the_cpus_values(heads, queries, keys):
    def step(device):
        shapes = [(heads, queries, 2), (heads // 2, keys, 2), (heads // 2, keys, 3), (keys,)]
        inputs = [random_tensor(shape, "float32", device, i) / 2 for i, shape in enumerate(shapes)]
        for x in inputs:
            x.requires_grad = True
        nl.random.seed(1)
        y = nl.attention(*inputs, causal=True, causal_offset=keys - queries, dropout=0.25)
        return [y, *nl.gradients((y * y).sum(), inputs)]

    for found, expected in zip(step("gpu"), map(to_numpy, step("cpu")), strict=True):
        assert_close(found, expected, 200, np.abs(expected).max())


@pytest.mark.exclusive
def test_attention_holds_a_bounded_number_of_scores():
    def peak(heads):
        x = nl.ones((heads, 4096, 1), device="gpu", requires_grad=True)
        nl.synchronize()
        nl.reset_peak_memory("gpu")
        nl.attention(x, x, x).sum().backward()
        assert x.grad.mean().item() == pytest.approx(1)
        return nl.memory_stats("gpu")["peak"]

    assert peak(5) < 1.1 * peak(2)
