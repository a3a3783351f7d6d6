import ndloom as nl
import pytest

CALLS = [
    lambda x: nl.conv(x, x[:, :, :2, :2], padding=1),
    lambda x: nl.max_pool(x, 2) + nl.interpolate(x, scale=0.5, mode="linear"),
    lambda x: nl.attention(x, x, x, causal=True),
    lambda x: nl.layer_norm(nl.softmax(x, 1).mT @ x, -1),
    lambda x: nl.embedding(nl.argmax(x, 0), x[0, 0]),
    lambda x: nl.cross_entropy(x, nl.argmax(x, -1)),
    lambda x: nl.lstm(x[0], [[x.reshape(24, 6), x.reshape(24, 6)]])[0],
    lambda x: abs(nl.fft.rfft(nl.sort(nl.cumulative_sum(x, axis=1)))),
    lambda x: nl.random.dropout(nl.concat([x, x]).astype("float16")),
]


@pytest.mark.parametrize("call", CALLS)
def test_results_and_gradients_are_shaped_as_on_the_cpu(call):
    x = nl.random.normal((2, 3, 4, 6))
    expected, leaf = call(x), x.to("meta")
    leaf.requires_grad = True
    found = call(leaf)
    assert (found.shape, found.dtype, found.device) == (expected.shape, expected.dtype, "meta")
    found.sum().backward()
    assert (leaf.grad.shape, leaf.grad.device) == (x.shape, "meta")


def test_it_takes_no_memory():
    before = nl.memory_stats()["in_use"]
    x = nl.ones((10**6, 10**6), device="meta")
    x += nl.exp(x @ x)
    assert repr(x) == "tensor(..., shape=(1000000, 1000000), device='meta')"
    assert nl.memory_stats()["in_use"] <= before


@pytest.mark.parametrize(
    "read",
    [
        bool,
        nl.nonzero,
        nl.unique_values,
        lambda x: x.tolist(),
        lambda x: x.to("cpu"),
        lambda x: x + nl.ones(1),
    ],
)
def test_what_needs_a_value_says_so(read):
    with pytest.raises(nl.DeviceError, match="meta"):
        read(nl.ones(1, device="meta"))


def test_its_memory_is_not_lent_or_saved(tmp_path):
    x = nl.ones(2, device="meta")
    for lend in (x.numpy, x.__dlpack__, lambda: nl.save(tmp_path / "x.npy", x)):
        with pytest.raises((BufferError, nl.DeviceError), match="meta"):
            lend()
    assert not list(tmp_path.iterdir())
