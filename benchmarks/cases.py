"""What is timed. Every library runs the same function on the same values."""

import math
import runpy
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from fourier import TRANSFORMS

K, M = 1 << 10, 1 << 20
EAGER = ("numpy", "torch")


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    function: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    dtype: str = "float32"
    peers: tuple[str, ...] = EAGER
    # The least work: arrays like the first input that must be read or written, or multiply-adds.
    arrays_moved: float = 0
    multiply_adds: int = 0
    # How many of the inputs, from the first, are parameters to train.
    parameters: int = 0
    shared: bool = False
    threads: int | None = None
    # Whether ndloom may share one operation between threads.
    split: bool = True
    device: str = "cpu"
    # Makes the inputs for a library, in place of random ones of `shapes`.
    load: Callable[[Any], list[Any]] | None = None

    @property
    def key(self) -> str:
        return f"{self.group}: {self.name}"

    @property
    def array_bytes(self) -> int:
        return math.prod(self.shapes[0]) * int(self.dtype[-2:]) // 8


def polynomial(lib: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return a * b + c * d - a


def gelu(lib: Any, x: Any) -> Any:
    return 0.5 * x * (1 + lib.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def squared_error(lib: Any, a: Any, b: Any) -> Any:
    return ((a - b) ** 2).mean()


def softmax(lib: Any, x: Any) -> Any:
    e = lib.exp(x - lib.row_max(x))
    return e / e.sum(-1, keepdims=True)


def layer_norm(lib: Any, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred / lib.sqrt(variance + 1e-5) * gain + bias


def adam(lib: Any, p: Any, g: Any, m: Any, v: Any) -> Any:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return p - 0.001 * (m / 0.65) / (lib.sqrt(v / 0.01) + 1e-8), m, v


def regression_step(lib: Any, w: Any, b: Any, x: Any, y: Any) -> Any:
    lib.descend(((x @ w + b - y) ** 2).mean(), [w, b], 0.03)
    return w


def mlp_step(lib: Any, w1: Any, b1: Any, w2: Any, b2: Any, x: Any, targets: Any) -> Any:
    logits = lib.relu((x - 0.6) @ w1 * 0.1 + b1) @ w2 * 0.01 + b2
    shifted = logits - lib.row_max(logits.detach())
    log_probabilities = shifted - lib.log(lib.exp(shifted).sum(-1, keepdims=True))
    lib.descend(-(targets * log_probabilities).mean(), [w1, b1, w2, b2], 0.1)
    return w2


def label(size: int) -> str:
    return f"{size // M}M" if size >= M else f"{size // K}K"


def tiny() -> list[Case]:
    cases = []
    for rows, columns in [(3, 4), (100, 50)]:
        shape = (rows, columns)
        for name, function, shapes in [
            ("add", lambda _, a, b: a + b, [shape, shape]),
            ("scalar multiply", lambda _, a: a * 2.5, [shape]),
            ("broadcast", lambda _, a, b: a + b, [shape, (columns,)]),
            ("sum", lambda _, a: a.sum(), [shape]),
            ("slice", lambda _, a: a[1:, :2], [shape]),
            ("matmul", lambda _, a, b: a @ b, [shape, (columns, rows)]),
        ]:
            cases.append(Case("Tiny", f"{name} {rows}x{columns}", function, shapes))
    return cases


def chains(size: int) -> list[Case]:
    flat, rows = (size,), (size // K, K)
    return [
        Case(
            "Chains",
            f"{name} {label(size)}",
            function,
            shapes,
            peers=(*EAGER, "jax"),
            arrays_moved=moved,
        )
        for name, function, shapes, moved in [
            ("GELU", gelu, [flat], 2),
            ("a*b+c*d-a", polynomial, [flat] * 4, 5),
            ("squared error", squared_error, [flat] * 2, 2),
            ("softmax", softmax, [rows], 2),
            ("layer norm", layer_norm, [rows, (K,), (K,)], 2),
            ("Adam", adam, [flat] * 4, 7),
        ]
    ]


def singles(size: int) -> list[Case]:
    flat, square = (size,), (math.isqrt(size),) * 2
    return [
        Case("Single", f"{name} {label(size)}", function, shapes, dtype, arrays_moved=moved)
        for name, function, shapes, dtype, moved in [
            ("add", lambda _, a, b: a + b, [flat] * 2, "float32", 3),
            ("add int32", lambda _, a, b: a + b, [flat] * 2, "int32", 3),
            ("exp", lambda lib, a: lib.exp(a), [flat], "float32", 2),
            ("exp float64", lambda lib, a: lib.exp(a), [flat], "float64", 2),
            ("sin", lambda lib, a: lib.sin(a), [flat], "float32", 2),
            ("sum", lambda _, a: a.sum(), [flat], "float32", 1),
            ("sum axis 0", lambda _, a: a.sum(0), [square], "float32", 1),
            ("sum axis 1", lambda _, a: a.sum(1), [square], "float32", 1),
            ("argmax axis 0", lambda _, a: a.argmax(0), [square], "float32", 1),
            ("argmax axis 1", lambda _, a: a.argmax(1), [square], "float32", 1),
            ("a + a.T", lambda _, a: a + a.T, [square], "float32", 2),
            ("concat", lambda lib, a, b: lib.concat([a, b], axis=1), [square] * 2, "float32", 4),
            ("std", lambda lib, a: lib.deviation(a), [flat], "float32", 1),
            ("cumsum", lambda lib, a: lib.running_sums(a), [square], "float32", 2),
            ("gather", lambda _, a, b: a[b], [flat] * 2, "int64", 3),
            ("randn", lambda lib, a: lib.randn(len(a)), [flat], "float32", 1),
        ]
    ]


def sorting(size: int) -> list[Case]:
    """A group apart, since their large gains would carry the mean of the single operations."""
    return [
        Case("Sorting", f"{name} {label(size)}", function, [(size,)], arrays_moved=moved)
        for name, function, moved in [
            ("sort", lambda lib, a: lib.sorted(a), 2),
            ("argsort and read", lambda lib, a: a[lib.argsort(a)], 3),
            ("topk", lambda lib, a: lib.largest(a, 100), 1),
            ("median", lambda lib, a: lib.median(a[1:]), 1),
        ]
    ]


def product(name: str, m: int, k: int, n: int, batch: tuple[int, ...] = ()) -> Case:
    shapes = [(*batch, m, k), (*batch, k, n)]
    work = math.prod(batch) * m * k * n
    return Case("Matrix", name, lambda _, a, b: a @ b, shapes, multiply_adds=work)


def products() -> list[Case]:
    square = product("", 1024, 1024, 1024)
    return [
        *(product(f"matmul {n}", n, n, n) for n in (64, 256, 1001, 2048)),
        product("skinny 4096x1024x16", 4096, 1024, 16),
        replace(square, name="a.T @ b 1024", function=lambda _, a, b: a.T @ b),
        replace(square, name="a @ b.T 1024", function=lambda _, a, b: a @ b.T),
        product("batched 64 x 128", 128, 128, 128, (64,)),
        *(
            Case("Matrix", f"{name} 512", function, [(512, 512)])
            for name, function in [
                ("inverse", lambda lib, a: lib.linalg.inv(a + 100 * lib.eye(512, dtype=a.dtype))),
                ("svd", lambda lib, a: lib.linalg.svd(a)[1]),
                ("eig", lambda lib, a: lib.sorted(abs(lib.linalg.eig(a)[0]))),
            ]
        ),
    ]


def training() -> list[Case]:
    linear = [(2, 1), (1,), (10, 2), (10, 1)]
    mlp = [(784, 256), (256,), (256, 10), (10,), (256, 784), (256, 10)]
    return [
        Case(group, name, step, shapes, peers=("torch",), parameters=parameters)
        for group, name, step, shapes, parameters in [
            ("Toy training", "linear regression on 10 rows", regression_step, linear, 2),
            ("Training", "784-256-10 MLP", mlp_step, mlp, 4),
        ]
    ]


def library_call(
    name: str, function: Any, *shapes: tuple[int, ...], dtype: str = "float32"
) -> Case:
    """`function` gets `torch.nn.functional`, which ndloom's PyTorch dialect stands in for."""

    def load(lib: Any) -> list[Any]:
        lib.stand_in_for_torch()
        import torch

        generator = np.random.default_rng(0)
        values = (generator.standard_normal(shape, np.float32) for shape in shapes)
        return [torch.nn.functional, *(torch.tensor(x).to(getattr(torch, dtype)) for x in values)]

    return Case("Library calls", name, function, [], dtype, peers=("torch",), load=load)


def and_gradient(function: Any) -> Any:
    """The same call and its backward pass, from a seed that is one more input."""

    def both(lib: Any, functional: Any, *inputs: Any) -> Any:
        leaves = [each.detach().requires_grad_() for each in inputs[:-1]]
        function(lib, functional, *leaves).backward(inputs[-1])
        return tuple(leaf.grad for leaf in leaves)

    return both


def library_calls() -> list[Case]:
    def norm(_: Any, functional: Any, x: Any, gain: Any, bias: Any) -> Any:
        return functional.layer_norm(x, gain.shape, gain, bias)

    def batch_norm(_: Any, functional: Any, x: Any, gain: Any, bias: Any) -> Any:
        return functional.batch_norm(x, None, None, gain, bias, training=True)

    def loss(_: Any, functional: Any, x: Any) -> Any:
        return functional.cross_entropy(x, x.detach()[:, :10].argmax(1), reduction="sum")

    def attention(_: Any, functional: Any, *operands: Any) -> Any:
        return functional.scaled_dot_product_attention(*operands, is_causal=True)

    def linear(_: Any, functional: Any, x: Any, weight: Any) -> Any:
        return functional.linear(x, weight).float()

    def convolution(lib: Any, _: Any, x: Any, weight: Any) -> Any:
        return lib.convolve(x, weight)

    rows, gains, heads = (4096, 768), [(768,)] * 2, (1, 12, 900, 64)
    images, dense, depthwise = (8, 64, 56, 56), (64, 64, 3, 3), (64, 1, 3, 3)
    calls = [
        ("gelu 3M", lambda _, f, x: f.gelu(x), rows),
        ("softmax 3M", lambda _, f, x: f.softmax(x, -1), rows),
        ("layer_norm, one row of 640", norm, (1, 640), (640,), (640,)),
        ("layer_norm and its gradient 3M", and_gradient(norm), rows, *gains, rows),
        ("batch_norm and its gradient", and_gradient(batch_norm), images, (64,), (64,), images),
        ("cross_entropy and its gradient 3M", and_gradient(loss), rows, ()),
        ("causal attention, length 900", attention, *[heads] * 3),
        ("attention and its gradient", and_gradient(attention), *[heads] * 4),
        ("linear, 16 rows by 3,072x768", linear, (16, 768), (3072, 768)),
        ("3x3 convolution 8x64x56x56", convolution, images, dense),
        ("convolution and its gradient", and_gradient(convolution), images, dense, images),
        ("depthwise convolution", convolution, images, depthwise),
        ("3x3 max pooling", lambda lib, _, x: lib.pool(x), images),
        ("bilinear interpolation to twice the size", lambda lib, _, x: lib.magnify(x), images),
    ]
    one_row = ("linear, one row by 50,000x768 in bfloat16", linear, (1, 768), (50000, 768))
    return [*(library_call(*call) for call in calls), library_call(*one_row, dtype="bfloat16")]


def real_model() -> Case:
    """The example's own code, which ndloom runs through its PyTorch dialect."""

    def load(lib: Any) -> list[Any]:
        lib.stand_in_for_torch()
        example = runpy.run_path(str(Path(__file__).parents[1] / "examples/distilgpt2.py"))
        weights = example["read_weights"](example["find_file"]("model.safetensors"))
        return [example["logits_of"], example["torch"].arange(128) * 391, weights]

    def forward(lib: Any, logits_of: Any, tokens: Any, weights: Any) -> Any:
        return logits_of(tokens, weights)

    return Case("Real model", "distilgpt2, 128 tokens", forward, [], peers=("torch",), load=load)


def concurrent() -> list[Case]:
    def products(lib: Any, a: Any, b: Any) -> Any:
        return lib.cumulative_prod(a), lib.cumulative_prod(b)

    def sorts(lib: Any, a: Any, b: Any) -> Any:
        return lib.sort(a), lib.sort(b)

    def load(lib: Any) -> list[Any]:
        return [1 + 1e-3 * lib.sin(lib.arange(4.0 * M) + phase) for phase in (0, 1)]

    return [
        Case("Concurrency", name, function, [], peers=("sync",), load=load, split=False)
        for name, function in [("two cumulative products 4M", products), ("two sorts 4M", sorts)]
    ]


def variants() -> list[Case]:
    pair = [replace(case, peers=EAGER) for case in chains(16 * M)[:2]]
    larger = [replace(case, peers=EAGER) for case in chains(160 * M)[:2]]
    into = Case(
        "Variants",
        "add 16M with out=",
        lambda lib, a, b, c: lib.add(a, b, out=c),
        [(16 * M,)] * 3,
        arrays_moved=3,
    )
    return [
        *(
            replace(c, group="Variants", name=f"{c.name}, NumPy's memory", shared=True)
            for c in pair
        ),
        *(replace(c, group="Variants", name=f"{c.name}, one thread", threads=1) for c in pair),
        *(replace(case, group="Variants") for case in larger),
        into,
    ]


def on_gpu() -> list[Case]:
    copy = Case("copy", "copy 64M", lambda _, a: a + 0, [(64 * M,)], arrays_moved=2)
    cases = [copy, *chains(64 * M), product("matmul 4096", 4096, 4096, 4096)]
    return [
        replace(c, group=f"GPU {c.group.lower()}", device="gpu", peers=("torch",)) for c in cases
    ]


ALL = [
    *tiny(),
    chains(64 * K)[0],
    *chains(M),
    *chains(16 * M),
    *singles(M),
    *singles(16 * M),
    *sorting(M),
    *sorting(16 * M),
    *products(),
    *(Case("FFT", name, lambda _, f, x: f(x), [], load=load) for name, load in TRANSFORMS),
    *training(),
    *library_calls(),
    real_model(),
    *concurrent(),
    *variants(),
    *on_gpu(),
]
