"""What is timed. Every library runs the same function on the same values."""

import math
from dataclasses import replace
from typing import Any

import library_calls
import models
import numpy as np
from case import EAGER, Case, K, M
from fourier import TRANSFORMS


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
            dropped = Case("Tiny", f"{name} {rows}x{columns}", function, shapes)
            cases += [dropped, replace(dropped, name=f"{dropped.name}, kept", keeps_all=True)]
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
            ("scatter", lambda lib, a, b: lib.scattered(a, b), [flat] * 2, "int64", 4),
            ("mask selection", lambda _, a: a[a > 0], [flat], "float32", 1.4),
            ("randn", lambda lib, a: lib.randn(len(a)), [flat], "float32", 1),
        ]
    ]


def awkward_singles() -> list[Case]:
    """Just past the size at which work goes through the engine, and lengths that are not round."""
    add, total = (next(c for c in singles(M) if c.name == f"{n} 1M") for n in ("add", "sum"))
    return [
        *(replace(add, name=f"add {n:,}", shapes=[(n,)] * 2) for n in (17_000, 50_000, 200_000)),
        replace(total, name="sum 12,000,001", shapes=[(12_000_001,)]),
        replace(sorting(M)[0], name="sort 700,001", shapes=[(700_001,)]),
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


def invert(lib: Any, a: Any) -> Any:
    return lib.linalg.inv(a)


def small_matrices(lib: Any) -> list[Any]:
    noise = np.random.default_rng(0).random((100_000, 3, 3), np.float32)
    return [lib.own(noise + 3 * np.eye(3, dtype=np.float32))]


def cholesky_gradient(lib: Any, a: Any, seed: Any) -> Any:
    leaf = a.detach()
    leaf.requires_grad = True
    lib.linalg.cholesky(leaf).backward(seed)
    return leaf.grad


def positive_matrix(lib: Any) -> list[Any]:
    noise, seed = np.random.default_rng(0).random((2, 1000, 1000), np.float32)
    return [lib.own(noise + noise.T + 1000 * np.eye(1000, dtype=np.float32)), lib.own(seed)]


def products() -> list[Case]:
    square = product("", 1024, 1024, 1024)
    return [
        *(product(f"matmul {n}", n, n, n) for n in (64, 96, 256, 1001, 1500, 2048)),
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
        Case("Matrix", "inverse of 100,000 3x3", invert, [], load=small_matrices),
        Case(
            "Matrix",
            "Cholesky and its gradient 1000",
            cholesky_gradient,
            [],
            peers=("torch",),
            load=positive_matrix,
        ),
    ]


def toy_training() -> Case:
    shapes = [(2, 1), (1,), (10, 2), (10, 1)]
    name = "linear regression on 10 rows"
    return Case("Toy training", name, regression_step, shapes, peers=("torch",), parameters=2)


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


def half_matrices(lib: Any) -> list[Any]:
    values = np.random.default_rng(0).random((2, 4096, 4096), np.float32)
    return [lib.asarray(lib.own(each), dtype=lib.bfloat16) for each in values]


def on_gpu() -> list[Case]:
    copy = Case("copy", "copy 64M", lambda _, a: a + 0, [(64 * M,)], arrays_moved=2)
    square = product("matmul 4096", 4096, 4096, 4096)
    halves = replace(square, name="matmul 4096 in bfloat16", load=half_matrices, tolerance=1e-2)
    cases = [copy, *chains(64 * M), square, halves]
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
    *awkward_singles(),
    *sorting(M),
    *sorting(16 * M),
    *products(),
    *(Case("FFT", name, lambda _, f, x: f(x), [], load=load) for name, load in TRANSFORMS),
    toy_training(),
    *library_calls.CASES,
    *models.CASES,
    *concurrent(),
    *variants(),
    *on_gpu(),
]
