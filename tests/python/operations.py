"""Every operation on one square matrix, beside what NumPy makes of it."""

from collections.abc import Callable
from dataclasses import dataclass

import ndloom as nl
import numpy as np
import scipy.linalg
from scipy import special, stats


@dataclass
class Operation:
    ours: Callable
    theirs: Callable
    # NumPy's letters for the kinds of dtype that it takes.
    kinds: str = "biufc"
    needs_elements: bool = False
    takes_any_rank: bool = False


def same(function, kinds="biufc", **options):
    """For what both libraries spell alike."""
    return Operation(lambda x: function(nl, x), lambda x: function(np, x), kinds, **options)


def reduction(name, theirs=None, kinds="biufc", **options):
    theirs = theirs or getattr(np, name)

    def over_axes(function):
        return lambda x: [function(x, axis=axis) for axis in (None, *range(x.ndim))]

    return Operation(
        over_axes(getattr(nl, name)), over_axes(theirs), kinds, takes_any_rank=True, **options
    )


def picks(x):
    """Indices of the shape of `x` into its rows, with repeats and negatives."""
    return np.random.default_rng(0).integers(-len(x), max(len(x), 1), x.shape)


def points(x):
    return np.stack([picks(x), picks(x).T], -1)


def written(x, key, values, add=False):
    result = x.copy()
    if add:
        np.add.at(result, key, values)
    else:
        result[key] = values
    return result


def descending(x, axis):
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def chosen(x, positions, axis=0):
    return np.take_along_axis(x, positions, axis), positions


def mode(x):
    values = stats.mode(x.astype(float) if x.dtype == bool else x, 0).mode.astype(x.dtype)
    if x.dtype.kind in "iu":  # SciPy passes large integers through floats.
        values = np.array([max(sorted(line), key=list(line).count) for line in x.T])
    return values, np.argmax(x == values, 0)


def lower_median(x):
    return [part[0] for part in chosen(x, np.argsort(x, 0, kind="stable")[[(len(x) - 1) // 2]])]


def extremes(name):
    return lambda x: (getattr(np, name)(x, 1), getattr(np, "arg" + name)(x, 1))


def inexact(function):
    return lambda x, **options: function(x.astype(np.result_type(x, float)), **options)


def norm(x, axis):
    return np.sqrt(np.sum(abs(x) ** 2, axis))


def dominant(xp, x):
    """A matrix that is far from singular."""
    return x / 8 + 3 * xp.eye(len(x), dtype=x.dtype, device=x.device)


def gram(xp, x):
    return xp.conj(dominant(xp, x)).T @ dominant(xp, x)


def linalg(name, prepare=dominant, *arguments, **options):
    return same(lambda xp, x: getattr(xp.linalg, name)(prepare(xp, x), *arguments, **options), "fc")


def pairwise(name, kinds="biuf"):
    return same(lambda xp, x: getattr(xp, name)(x, x.T), kinds, takes_any_rank=True)


def running(accumulate):
    """The running extremes down each column, and the last row at which each occurred."""

    def with_indices(x):
        values = accumulate(x, 0)
        rows = np.where(x == values, np.arange(len(x))[:, None], 0)
        return values, np.maximum.accumulate(rows, 0)

    return with_indices


def quantiles(interpolation):
    shares = [[0, 0.3], [0.625, 1]]
    return Operation(
        lambda x: nl.quantile(x, np.array(shares), 0, interpolation=interpolation),
        lambda x: np.quantile(x.astype(float), shares, 0, method=interpolation).astype(float),
        "biuf",
        needs_elements=True,
    )


def scatter_reduction(name, include_self):
    def mean(values):
        return np.mean(values) if values.dtype.kind in "fc" else np.sum(values) // len(values)

    def theirs(x):
        result = x.copy()
        for row, column in np.ndindex(x.shape):
            values = x.T[picks(x)[:, column] % len(x) == row, column]
            if len(values):
                values = np.append(values, x[row, column]) if include_self else values
                reduced = (mean if name == "mean" else getattr(np, name))(values)
                result[row, column] = reduced.astype(x.dtype)
        return result

    def ours(x):
        return nl.scatter_reduce(x, 0, picks(x), x.T, name, include_self=include_self)

    return Operation(
        ours, theirs, {"mean": "iufc", "amax": "biuf", "amin": "biuf"}.get(name, "biufc")
    )


def standardized(x, centre):
    x = x.astype(float)
    errors = x - x.mean(0) if centre else x
    return errors / np.sqrt(np.mean(errors**2, 0) + 0.01) * x[0]


def triangular(upper, unit_diagonal):
    return Operation(
        lambda x: nl.linalg.solve_triangular(
            dominant(nl, x), x[:, :2], upper=upper, unit_diagonal=unit_diagonal
        ),
        lambda x: scipy.linalg.solve_triangular(
            dominant(np, x), x[:, :2], lower=not upper, unit_diagonal=unit_diagonal
        ),
        "fc",
    )


def factored(rows, columns):
    def cut(xp, x):
        """Rolled, so that rows have to be exchanged."""
        return xp.roll(dominant(xp, x)[:rows, :columns], 1, axis=0)

    return Operation(
        lambda x: nl.linalg.lu(cut(nl, x)), lambda x: scipy.linalg.lu(cut(np, x)), "fc", True
    )


def exponential_series(x):
    """In long double, as SciPy's exponential is not accurate enough to judge by."""
    total = term = np.eye(len(x), dtype=np.result_type(x, np.longdouble))
    for power in range(1, 60):
        term = term @ x / power
        total = total + term
    return total.astype(x.dtype)


OPERATIONS = {
    **{name: reduction(name) for name in ("sum", "prod", "all", "any", "count_nonzero")},
    **{name: reduction(name, inexact(getattr(np, name))) for name in ("mean", "var", "std")},
    **{
        name: reduction(name, kinds="biuf", needs_elements=True)
        for name in ("max", "min", "argmax", "argmin")
    },
    "norm": reduction("norm", inexact(norm)),
    "median": reduction("median", inexact(np.median), "biuf"),
    "logsumexp": reduction("logsumexp", special.logsumexp, "f", needs_elements=True),
    "softmax": reduction("softmax", special.softmax, "f", needs_elements=True),
    "log_softmax": reduction("log_softmax", special.log_softmax, "f", needs_elements=True),
    "corrected var": same(lambda xp, x: xp.var(x, axis=1, correction=1), "fc"),
    "cumulative_sum": same(
        lambda xp, x: [xp.cumulative_sum(x, axis=i, include_initial=i == 0) for i in (0, 1)]
    ),
    "cumulative_prod": same(
        lambda xp, x: [xp.cumulative_prod(x, axis=i, include_initial=i == 0) for i in (0, 1)]
    ),
    "diff": same(lambda xp, x: xp.diff(x, axis=0, n=2, append=x[:1]), needs_elements=True),
    "clip": same(lambda xp, x: xp.clip(x, 1, 2), "iuf", takes_any_rank=True),
    "sort": same(lambda xp, x: (xp.sort(x, axis=0), xp.argsort(x, stable=True)), "biuf"),
    "descending": Operation(
        lambda x: (nl.sort(x, 0, descending=True), nl.argsort(x, 0, descending=True)),
        lambda x: chosen(x, descending(x, 0)),
        "biuf",
    ),
    "topk": Operation(
        lambda x: nl.topk(x, 2), lambda x: chosen(x, descending(x, 1)[:, :2], 1), "biuf", True
    ),
    "mode": Operation(lambda x: nl.mode(x, 0), mode, "biuf", True),
    "median_with_indices": Operation(
        lambda x: nl.median_with_indices(x, 0), lower_median, "biuf", True
    ),
    "max_with_indices": Operation(
        lambda x: nl.max_with_indices(x, 1), extremes("max"), "biuf", True
    ),
    "min_with_indices": Operation(
        lambda x: nl.min_with_indices(x, 1), extremes("min"), "biuf", True
    ),
    "searchsorted": same(
        lambda xp, x: [xp.searchsorted(xp.sort(x[0]), x, side=s) for s in ("left", "right")],
        "biuf",
        needs_elements=True,
    ),
    "unique_all": same(lambda xp, x: xp.unique_all(x), takes_any_rank=True),
    "unique_values": Operation(nl.unique_values, np.unique, takes_any_rank=True),
    "isin": same(lambda xp, x: xp.isin(x, x[:1])),
    "nonzero": same(lambda xp, x: xp.nonzero(x == x.T)),
    "index": same(lambda xp, x: (x[picks(x)], x[:, picks(x)], x[picks(x) > 0])),
    "assign": same(lambda xp, x: written(x, (picks(x), picks(x).T), x.T)),
    "take": same(
        lambda xp, x: (xp.take(x, picks(x), axis=1), xp.take_along_axis(x, picks(x)[:1], axis=0))
    ),
    "gather": Operation(
        lambda x: nl.gather(x, 1, picks(x)[:2]),
        lambda x: np.take_along_axis(x[:2], picks(x)[:2], 1),
    ),
    "scatter": Operation(
        lambda x: nl.scatter(x, 0, picks(x), x),
        lambda x: written(x, (picks(x), np.arange(len(x))), x),
    ),
    "scatter_add": Operation(
        lambda x: nl.scatter_add(x, 0, picks(x), x),
        lambda x: written(x, (picks(x), np.arange(len(x))), x, add=True),
    ),
    "gather_nd": Operation(lambda x: nl.gather_nd(x, points(x)), lambda x: x[picks(x), picks(x).T]),
    "scatter_nd": Operation(
        lambda x: nl.scatter_nd(x, points(x), x), lambda x: written(x, (picks(x), picks(x).T), x)
    ),
    "scatter_nd_add": Operation(
        lambda x: nl.scatter_nd_add(x, picks(x)[:, :1], x),
        lambda x: written(x, picks(x)[:, 0], x, add=True),
        needs_elements=True,
    ),
    "flip": same(lambda xp, x: xp.flip(x), takes_any_rank=True),
    "roll": same(lambda xp, x: (xp.roll(x, 3), xp.roll(x, (-1, 7), axis=(0, 1)))),
    "moveaxis": same(lambda xp, x: xp.moveaxis(x[None], (0, 1), (-1, 0))),
    "stack": same(lambda xp, x: xp.stack([x, x.T], axis=-1), takes_any_rank=True),
    "concat": same(lambda xp, x: xp.concat([x, x.T], axis=1)),
    "unstack": same(lambda xp, x: xp.unstack(x, axis=1)),
    "split": Operation(
        lambda x: nl.split(x, (1, 0, 4)) + nl.chunk(x, 2, 1),
        lambda x: np.split(x, [1, 1]) + np.split(x, [3], 1),
        needs_elements=True,
    ),
    "tile": same(lambda xp, x: xp.tile(x, (2, 1, 3)), takes_any_rank=True),
    "repeat": same(lambda xp, x: (xp.repeat(x, 2), xp.repeat(x, np.arange(len(x)) % 3, axis=1))),
    "pad": same(lambda xp, x: xp.pad(x, [(1, 2)] * x.ndim)),
    **{
        f"pad {m}": same(
            lambda xp, x, m=m: xp.pad(x, [(7, 0), (1, 9)], mode=m), needs_elements=True
        )
        for m in ("edge", "reflect", "wrap")
    },
    "resize": Operation(
        lambda x: (nl.resize(x, 30), nl.resize(x, x.size // 2)),
        lambda x: (np.pad(x.ravel(), (0, 30 - x.size)), x.ravel()[: x.size // 2]),
        takes_any_rank=True,
    ),
    "diag": same(lambda xp, x: xp.diag(xp.diag(x, 1), -2)),
    "triangles": same(
        lambda xp, x: (xp.tril(x, 1), xp.triu(x, 2), xp.linalg.diagonal(x, offset=-1), xp.trace(x))
    ),
    "meshgrid": same(lambda xp, x: xp.meshgrid(x[0], x[1:, 1]), needs_elements=True),
    "broadcast_arrays": same(lambda xp, x: xp.broadcast_arrays(x, x[None]), takes_any_rank=True),
    "matmul": same(lambda xp, x: x @ x.T, "iufc"),
    "vecdot": same(lambda xp, x: xp.vecdot(x, x[::-1], axis=0), "iufc"),
    "tensordot": same(
        lambda xp, x: (xp.tensordot(x, x), xp.tensordot(x, x[None], axes=([0], [2]))), "iufc"
    ),
    "einsum": same(lambda xp, x: xp.einsum("ij,jj,...jk->ki...", x, x, x[None]), "iufc"),
    "outer": same(lambda xp, x: xp.linalg.outer(x[0], x[:, 1]), needs_elements=True),
    "cross": same(
        lambda xp, x: xp.linalg.cross(x[:3], x[2:, :1], axis=0), "iufc", needs_elements=True
    ),
    **{name: linalg(name) for name in ("inv", "det", "slogdet", "svdvals", "qr", "matrix_rank")},
    "pinv": linalg("pinv", lambda xp, x: dominant(xp, x)[:3]),
    "cholesky": linalg("cholesky", gram),
    "upper cholesky": linalg("cholesky", gram, upper=True),
    "eigvalsh": linalg("eigvalsh", gram),
    "matrix_power": linalg("matrix_power", dominant, -3),
    "solve": same(
        lambda xp, x: xp.linalg.solve(dominant(xp, x), xp.stack([x, x.T])[..., :2]), "fc"
    ),
    **{f"matrix_norm {o}": linalg("matrix_norm", ord=o) for o in ("fro", "nuc", 1, 2, np.inf)},
    **{name: reduction(name) for name in ("nansum", "nanprod")},
    "nanmean": reduction("nanmean", inexact(np.nanmean)),
    "cumulative_max": Operation(
        lambda x: nl.cumulative_max_with_indices(x, 0), running(np.maximum.accumulate), "biuf"
    ),
    "cumulative_min": Operation(
        lambda x: nl.cumulative_min_with_indices(x, 0), running(np.minimum.accumulate), "biuf"
    ),
    **{f"quantile {m}": quantiles(m) for m in ("linear", "lower", "higher", "nearest", "midpoint")},
    **{
        f"scatter_reduce {name} {include_self}": scatter_reduction(name, include_self)
        for name in ("sum", "prod", "mean", "amax", "amin")
        for include_self in (True, False)
    },
    "bincount": same(
        lambda xp, x: xp.bincount(abs(picks(x)[0]), x[1], 7), "f", needs_elements=True
    ),
    "kron": same(lambda xp, x: (xp.kron(x, x.T[None]), xp.kron(x, x)), takes_any_rank=True),
    "layer_norm": Operation(
        lambda x: nl.layer_norm(x, 0, x[0], x.T, 0.01),
        lambda x: standardized(x, centre=True) + x.T,
        "biuf",
        needs_elements=True,
    ),
    "rms_norm": Operation(
        lambda x: nl.rms_norm(x, 0, x[0], 0.01),
        lambda x: standardized(x, centre=False),
        "biuf",
        needs_elements=True,
    ),
    "lerp": Operation(
        lambda x: nl.lerp(x, x.T, x / 2), lambda x: x + x / 2 * (x.T - x), "fc", takes_any_rank=True
    ),
    **{name: pairwise(name) for name in ("fmax", "fmin")},
    "logaddexp2": pairwise("logaddexp2", "f"),
    "ldexp": Operation(lambda x: nl.ldexp(x, nl.real(x.T)), lambda x: x * np.exp2(x.T.real), "fc"),
    "renorm": Operation(
        lambda x: nl.renorm(x, 1, 2, eps=0.5),
        lambda x: x * np.where(norm(x, 0) > 2, 2 / (norm(x, 0) + 0.5), 1),
        "fc",
    ),
    "cov": Operation(
        lambda x: (nl.cov(x[0]), nl.cov(x[:3], frequencies=np.arange(5), weights=abs(x[4]))),
        lambda x: (np.cov(x[0]).real, np.cov(x[:3], fweights=np.arange(5), aweights=abs(x[4]))),
        "iufc",
        needs_elements=True,
    ),
    "cholesky_solve": Operation(
        lambda x: [nl.linalg.cholesky_solve(dominant(nl, x), x, upper=u) for u in (False, True)],
        lambda x: [scipy.linalg.cho_solve((dominant(np, x), low), x) for low in (True, False)],
        "fc",
    ),
    "solve_triangular": triangular(upper=True, unit_diagonal=False),
    "solve_triangular unit": triangular(upper=False, unit_diagonal=True),
    "lstsq": Operation(
        lambda x: nl.linalg.lstsq(dominant(nl, x)[:, :3], x[:, 3:]),
        lambda x: [
            part.astype(int) if i == 2 else part
            for i, part in enumerate(np.linalg.lstsq(dominant(np, x)[:, :3], x[:, 3:]))
        ],
        "fc",
        needs_elements=True,
    ),
    "matrix_exp": Operation(nl.linalg.matrix_exp, exponential_series, "fc"),
    **{f"lu {m}x{n}": factored(m, n) for m, n in [(5, 5), (3, 5), (5, 3)]},
}
OPERATIONS["matrix_rank"].needs_elements = True
