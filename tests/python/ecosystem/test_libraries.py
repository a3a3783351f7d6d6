import subprocess
import sys
from pathlib import Path

import einops
import einops.array_api
import ndloom as nl
import numpy as np
import pytest
from against_numpy import assert_same, evaluate, on_numpy
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from support import run_python

HERE = Path(__file__).parent


def test_scipy_and_scikit_learn_compute_on_tensors():
    program = f"""
        import runpy, sys
        sys.path.append({str(HERE.parent)!r})
        runpy.run_path({str(HERE / "array_api_dispatch.py")!r})
    """
    assert len(run_python(program, SCIPY_ARRAY_API="1").splitlines()) == 4


def test_the_order_of_imports_changes_nothing():
    use = {
        "ndloom": "import ndloom as nl; a = nl.random.Generator(0).normal((90, 90))\n"
        "print('ndloom', nl.linalg.svdvals(a @ a).tolist(), nl.get_num_threads())",
        "scipy": "import scipy.linalg as sl; b = sl.hilbert(90)\n"
        "print('scipy', sl.svdvals(b @ b).tolist(), (b[0, 0] * 5e-324).hex())",
    }

    def run(*names):
        program = "\n".join(use[name] for name in names)
        return sorted(subprocess.check_output([sys.executable, "-c", program]).splitlines())

    assert run("ndloom", "scipy") == run("scipy", "ndloom") == run("ndloom") + run("scipy")


@pytest.mark.parametrize(
    "expression",
    [
        "ein.rearrange(t, 'a b (c d) -> (d a) c b', d=2)",
        "ein.rearrange([x, y], 'n a b -> a (n b)')",
        "ein.reduce(t, 'a b (c 2) -> c a', 'mean')",
        "ein.reduce(k, 'a b -> b', 'max')",
        "ein.repeat(v, 'a -> 2 (a 3)')",
        "ein.pack([x, q, x[:, 0]], 'a *')[0]",
        "ein.unpack(x, [(2, 2), (), (-1,)], 'a *')",
    ],
)
@pytest.mark.parametrize("interface", [einops, einops.array_api], ids=["plain", "array_api"])
def test_einops(expression, interface):
    result = evaluate(expression, nl.tensor, ein=interface)
    assert_same(result, on_numpy(expression, ein=einops))


@pytest.mark.parametrize("imports", ["einops, ndloom", "ndloom, einops"])
def test_einops_carries_gradients_whichever_is_imported_first(imports):
    program = f"""import {imports}
x = ndloom.ones((2, 3), requires_grad=True)
einops.einsum(einops.rearrange(x, "a b -> b a"), x, "b a, a b ->").backward()
print(x.grad.sum().item())"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "12.0\n"


def picture(drawing, convert):
    figure = Figure(figsize=(1, 1), dpi=60)
    evaluate(drawing, convert, axes=figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[]))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


@pytest.mark.parametrize(
    "drawing",
    [
        "axes.plot(v)",
        "axes.plot(v, x.T)",
        "axes.scatter(x[0], v, c=y[0], s=9 * abs(v))",
        "axes.imshow(f)",
        "axes.hist(v)",
        "axes.hist2d(x[0], v)",
        "axes.bar(k[0], v)",
        "axes.errorbar(x[0], v, abs(y[0]))",
        "axes.fill_between(x[0], v, y[0])",
        "axes.contourf(x)",
        "axes.pcolormesh(x)",
        "axes.boxplot(v)",
    ],
)
def test_matplotlib_draws_what_it_does_for_an_array(drawing):
    expected = picture(drawing, np.asarray)
    assert expected[5:-5, 5:-5].min() < 255
    np.testing.assert_array_equal(picture(drawing, nl.tensor), expected)
