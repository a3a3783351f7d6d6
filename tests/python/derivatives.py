"""Checks gradients against central finite differences."""

import ndloom as nl
import numpy as np
from support import to_numpy

STEP = 1e-6


def draw(shapes, dtype, seed=3):
    generator = np.random.default_rng(seed)
    arrays = [generator.uniform(0.3, 2.2, shape) for shape in shapes]
    if dtype == "complex128":
        arrays = [array + 1j * generator.uniform(-1, 1, array.shape) for array in arrays]
    return [np.asarray(array) for array in arrays]


def project(results):
    """A real number that depends differently on every element of the inexact results."""
    total = 0
    for y in results if isinstance(results, tuple | list) else [results]:
        if nl.isdtype(y.dtype, ("real floating", "complex floating")):
            (weights,) = draw([y.shape], y.dtype.name, y.size)
            total = total + nl.real(y * nl.tensor(weights, device=y.device)).sum()
    return total


def leaves(arrays, device="cpu"):
    return [nl.tensor(array, device=device, requires_grad=True) for array in arrays]


def numerical_gradient(function, arrays, which):
    gradient = np.zeros_like(arrays[which])
    for position in np.ndindex(gradient.shape):
        for direction in (1, 1j) if gradient.dtype.kind == "c" else (1,):
            ends = []
            for step in (STEP, -STEP):
                moved = [array.copy() for array in arrays]
                moved[which][position] += step * direction
                ends.append(function(*leaves(moved)).item())
            gradient[position] += direction * (ends[0] - ends[1]) / (2 * STEP)
    return gradient


def check_derivatives(function, arrays, device="cpu", order=1):
    def value(*inputs):
        output = project(function(*inputs))
        if order == 1:
            return output
        first = nl.gradients(output, inputs, create_graph=True)
        return project([gradient * x for gradient, x in zip(first, inputs, strict=True)])

    inputs = leaves(arrays, device)
    output = value(*inputs)
    for which, gradient in enumerate(nl.gradients(output, inputs)):
        assert (gradient.dtype, gradient.device) == (arrays[which].dtype, device)
        expected = numerical_gradient(value, arrays, which)
        tolerance = 1e-6 * max(1, abs(output.item()))
        np.testing.assert_allclose(to_numpy(gradient), expected, rtol=1e-5, atol=tolerance)
