"""Gradients of views, gathers and partial writes: their values and their cost."""

import hashlib
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw, project
from support import run_python, sample_on_opencl, to_numpy


def recurrence(slices):
    state = 0
    for row in slices:
        state = nl.tanh(state + row)
    return state


def steps(x):
    return range(len(x))


def write_rows(x):
    out = nl.zeros_like(x)
    for i in steps(x):
        out[i] = nl.tanh(x[i] + out[i - 1])
    return out


def update_columns(x):
    out = (x * 1).T
    for i in steps(x):
        out[:, i] += nl.sin(out[:, i - 1] * 1)
    return out


def write_a_transposed_result(x):
    out = x.T * 2
    for i in steps(x):
        out[:, i] = out[:, i - 1] + nl.sin(x[i])
    return out


def scatter_rows(x):
    out = x * 1
    for i in steps(x):
        out[[i, i]] = nl.stack([x[i], nl.tanh(out[[i - 1]][0])])
    return out


LOOPS = {
    "unstack": lambda x: recurrence(nl.unstack(x)),
    "split": lambda x: recurrence(nl.split(x, 1)),
    "iteration": recurrence,
    "windows": lambda x: recurrence(x[i : i + 2].sum(0) for i in steps(x)),
    "transposed each time": lambda x: recurrence(x.T[:, i] for i in steps(x)),
    "reshaped each time": lambda x: recurrence(x.reshape(len(x), 2, -1)[i] for i in steps(x)),
    "views of views": lambda x: recurrence(x[None][:, ::-1][0, i] for i in steps(x)),
    "diagonals": lambda x: recurrence(nl.diagonal(x[i:], 1).sum() for i in steps(x)[::2]),
    "as_strided": lambda x: recurrence(
        nl._parts.as_strided(x, x.shape[1:], (1,), i * x.shape[1]) for i in steps(x)
    ),
    "gathers": lambda x: recurrence(x[[i, 0, i]] for i in steps(x)),
    "takes": lambda x: recurrence(nl.take(x, nl.tensor([i, 1]).to(x.device)) for i in steps(x)),
    "also used whole": lambda x: recurrence(x) + x.sum() + recurrence(x[::-1]),
    "written rows": write_rows,
    "updated columns": update_columns,
    "written transposed": write_a_transposed_result,
    "scattered rows": scatter_rows,
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", LOOPS)
def test_loops_match_finite_differences(name, order, device):
    sample_on_opencl(device, order == 1 and name in ("gathers", "written rows"))
    check_derivatives(LOOPS[name], draw([(3, 4)], "float64"), device, order)


def traffic(loop, rows, order):
    """The bytes that kernels move in the backward passes."""
    x = nl.full((rows, 64), 0.01, requires_grad=True)
    y = loop(x).sum()
    with nl.profile() as profile:
        for _ in range(order - 1):
            y = (nl.gradients(y, [x], create_graph=True)[0] ** 2).sum()
        y.backward()
    return sum(run.bytes_read + run.bytes_written for run in profile.kernels)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", LOOPS)
def test_twice_the_steps_move_twice_the_bytes(name, order):
    assert 0 < traffic(LOOPS[name], 128, order) < 2.3 * traffic(LOOPS[name], 64, order)


@pytest.mark.parametrize("name", ["unstack", "gathers", "written rows"])
def test_a_loop_needs_few_gradients_of_the_whole(name):
    x = nl.random.normal((256, 4096), requires_grad=True)
    y = LOOPS[name](x).sum()
    nl.synchronize()
    nl.reset_peak_memory()
    before = nl.memory_stats()
    y.backward()
    nl.synchronize()
    after = nl.memory_stats()
    assert after["peak"] - before["in_use"] <= 3 * x.size * 4
    assert after["allocations"] - before["allocations"] < 10


VIEWS = [
    lambda x, axis: x.T,
    lambda x, axis: nl.expand_dims(x, axis),
    nl.flip,
    lambda x, axis: x[(*[slice(None)] * axis, slice(x.shape[axis] // 2, None))],
    lambda x, axis: x[(*[slice(None)] * axis, slice(None, None, 2))],
    lambda x, axis: nl.unstack(x, axis)[-1] if x.ndim > 1 else x,
    lambda x, axis: x.reshape(-1),
    lambda x, axis: nl.diagonal(x) if x.ndim > 1 else x,
]


def random_view(generator, x):
    for _ in range(generator.integers(4)):
        x = VIEWS[generator.integers(len(VIEWS))](x, int(generator.integers(x.ndim)))
    return x


def random_program(seed, a):
    """Reads and writes through views, some of which were made before other writes."""
    generator = np.random.default_rng(seed)
    views, reads = [(a.T if seed % 2 else a) * 1], []
    for _ in range(10):
        view = random_view(generator, views[generator.integers(len(views))])
        views.append(view)
        action = generator.integers(5)
        if action == 0:
            view[...] = nl.sin(views[generator.integers(len(views))].sum())
        elif action == 1:
            view *= nl.cos(random_view(generator, a).sum())
        elif action == 2:
            view[[0, -1, 0]] = nl.sin(view[[-1, 0, -1]]) * a[0, 1]
        else:
            reads.append(nl.sin(view[[0, 0]] if action == 3 else view * 1))
    return [*reads, *views[::3]]


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_match_finite_differences(seed):
    arrays = draw([(3, 4)], "float64")
    check_derivatives(lambda a: random_program(seed, a), arrays, order=1 + seed // 2 % 2)


def digest(**options):
    """Of the gradients of some programs that are large enough to be fused and shared out."""
    total = hashlib.sha256()
    for seed in range(6):
        a = nl.tensor(draw([(200, 300)], "float64")[0], "float32", requires_grad=True)
        (gradient,) = nl.gradients(project(random_program(seed, a)), [a], **options)
        total.update(to_numpy(gradient).tobytes())
    return total.hexdigest()


def test_bits_do_not_depend_on_recording_or_the_engine():
    folders = [str(folder) for folder in Path(__file__).parents[:2]]
    program = f"import sys; sys.path += {folders}; import test_parts; print(test_parts.digest())"
    assert digest() == digest(create_graph=True) == run_python(program, NDLOOM_ENGINE="sync")


def test_what_others_can_see_is_never_written():
    x = nl.ones((2, 2), requires_grad=True)
    seed, seen = nl.ones((2, 2)), []
    y = x * 1
    y[0] = 3 * x[1]
    nl._core.add_gradient_hook(y, seen.append, False)
    row = y[1]
    nl._core.add_gradient_hook(row, lambda g: 10 * g, False)
    found = nl.gradients([y, row[0]], [y, row, x], [seed, None])
    assert seed.tolist() == [[1, 1], [1, 1]]
    assert seen[0].tolist() == found[0].tolist() == [[1, 1], [11, 1]]
    assert (found[1].tolist(), found[2].tolist()) == ([10, 0], [[0, 0], [14, 4]])


def test_a_view_that_is_asked_about_has_its_own_gradient():
    x = nl.ones((2, 2), requires_grad=True)
    turned = x.T
    of_turned, of_x = nl.gradients(turned[0, 1] + 2 * x[0, 0], [turned, x])
    assert (of_turned.tolist(), of_x.tolist()) == ([[0, 1], [0, 0]], [[2, 0], [1, 0]])


def test_a_long_chain_of_views():
    x = rest = nl.ones(3000, requires_grad=True)
    for _ in range(2999):
        rest = rest[1:]
    rest.backward()
    assert x.grad.tolist() == [0] * 2999 + [1]
