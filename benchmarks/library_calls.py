"""Single calls of `torch.nn.functional`, which ndloom's PyTorch dialect stands in for."""

import functools
from typing import Any

import numpy as np
from case import Case

Shape = tuple[int, ...]


def load(shapes: tuple[Shape, ...], dtype: str, lib: Any) -> list[Any]:
    lib.stand_in_for_torch()
    import torch

    generator = np.random.default_rng(0)
    values = (generator.standard_normal(shape, np.float32) for shape in shapes)
    return [torch.nn.functional, *(torch.tensor(x).to(getattr(torch, dtype)) for x in values)]


def call(name: str, function: Any, *shapes: Shape, dtype: str = "float32", **work: float) -> Case:
    return Case(
        "Library calls",
        name,
        lambda _, *inputs: function(*inputs),
        list(shapes),
        dtype,
        peers=("torch",),
        load=functools.partial(load, shapes, dtype),
        tolerance=1e-2 if dtype == "bfloat16" else 1e-4,
        **work,
    )


def both_ways(name: str, function: Any, *shapes: Shape, result: Shape, **work: float) -> list[Case]:
    """The call, and the call with its backward pass, whose seed is one more input."""

    def with_gradient(functional: Any, *inputs: Any) -> Any:
        leaves = [each.detach().requires_grad_() for each in inputs[:-1]]
        output = function(functional, *leaves)
        output.backward(inputs[-1])
        return output.detach(), *(leaf.grad for leaf in leaves)

    # A gradient takes twice the products, and at least as much traffic again.
    more = {key: value * (3 if key == "multiply_adds" else 2) for key, value in work.items()}
    return [
        call(name, function, *shapes, **work),
        call(f"{name}, with backward", with_gradient, *shapes, result, **more),
    ]


@functools.cache
def places(count: int, below: int) -> Any:
    import torch

    return torch.tensor(np.random.default_rng(0).integers(below, size=count))


def on_rows() -> list[Case]:
    cases = []
    for size, (rows, width) in [("one row", (1, 640)), ("3M", (4096, 768))]:
        x, gain = (rows, width), (width,)
        for name, function, shapes, result, moved in [
            ("gelu", lambda f, x: f.gelu(x), [x], x, 2),
            ("silu", lambda f, x: f.silu(x), [x], x, 2),
            ("softmax", lambda f, x: f.softmax(x, -1), [x], x, 2),
            (
                "layer_norm",
                lambda f, x, w, b: f.layer_norm(x, w.shape, w, b),
                [x, gain, gain],
                x,
                2,
            ),
            ("cross_entropy", lambda f, x: f.cross_entropy(x, places(*x.shape)), [x], (), 1),
        ]:
            work = {"arrays_moved": moved} if rows > 1 else {}
            cases += both_ways(f"{name} {size}", function, *shapes, result=result, **work)
        cases += both_ways(
            f"embedding {size}",
            lambda f, table, rows=rows: f.embedding(places(rows, len(table)), table),
            (5000, width),
            result=x,
        )
    return cases


def attention() -> list[Case]:
    def causal(f: Any, *operands: Any) -> Any:
        return f.scaled_dot_product_attention(*operands, is_causal=True)

    def plain(f: Any, *operands: Any) -> Any:
        return f.scaled_dot_product_attention(*operands)

    heads, one = (1, 12, 900, 64), (1, 12, 1, 64)
    work = 12 * 900 * 900 * 64
    return [
        *both_ways("causal attention 900", causal, *[heads] * 3, result=heads, multiply_adds=work),
        call("attention, one query on 900", plain, one, heads, heads),
    ]


def on_images() -> list[Case]:
    def batch_norm(f: Any, x: Any, gain: Any, bias: Any) -> Any:
        return f.batch_norm(x, None, None, gain, bias, training=True)

    def convolution(f: Any, x: Any, weight: Any) -> Any:
        return f.conv2d(x, weight, padding=1, groups=x.shape[1] // weight.shape[1])

    def magnify(f: Any, x: Any) -> Any:
        return f.interpolate(x, scale_factor=2.0, mode="bilinear")

    x, halved, doubled = ((8, 64, side, side) for side in (56, 28, 112))
    # Winograd's method needs a quarter of the products.
    work = 8 * 64 * 56 * 56 * 64 * 9 / 4
    return [
        *both_ways("batch_norm", batch_norm, x, (64,), (64,), result=x, arrays_moved=2),
        *both_ways("3x3 convolution", convolution, x, (64, 64, 3, 3), result=x, multiply_adds=work),
        *both_ways("depthwise", convolution, x, (64, 1, 3, 3), result=x, arrays_moved=2),
        *both_ways(
            "max_pool2d", lambda f, x: f.max_pool2d(x, 3, 2, 1), x, result=halved, arrays_moved=1.25
        ),
        *both_ways("interpolate", magnify, x, result=doubled, arrays_moved=5),
    ]


def linear() -> list[Case]:
    def product(f: Any, weight: Any, x: Any) -> Any:
        return f.linear(x, weight).float()

    def on(rows: int, outputs: int, dtype: str) -> Case:
        name = f"linear {rows}x768x{outputs}, {dtype}"
        work = {"arrays_moved": 1, "multiply_adds": rows * outputs * 768}
        return call(name, product, (outputs, 768), (rows, 768), dtype=dtype, **work)

    sizes = [(1, 3072), (2, 3072), (16, 3072), (64, 3072), (1, 50000)]
    trained = both_ways(
        "linear 64x768x3072",
        product,
        (3072, 768),
        (64, 768),
        result=(64, 3072),
        multiply_adds=64 * 3072 * 768,
    )
    return [*(on(*size, dtype) for dtype in ("float32", "bfloat16") for size in sizes), trained[1]]


CASES = [*on_rows(), *attention(), *on_images(), *linear()]
