"""Operator classes for arithmetic, comparisons, reductions and linear algebra."""
# ruff: noqa: N802

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .... import _functions as fn
from .... import _parts
from ..._arguments import (
    Axes,
    Operand,
    Pair,
    as_axes,
    as_number,
    as_operand,
    converted,
    require_rank,
    require_tensor,
)
from ...common import dtype as mstype
from ...common.tensor import Tensor
from .. import function as f
from ..primitive import plain, primitive

__all__ = [
    "ACos", "Abs", "AccumulateNV2", "Acosh", "Add", "AddN", "Addcdiv", "Addcmul", "Angle",
    "ApproximateEqual", "ArgMaxWithValue", "ArgMinWithValue", "Argmax", "Argmin", "Asin", "Asinh",
    "AssignAdd", "AssignSub", "Atan", "Atan2", "Atanh", "BatchMatMul", "BitwiseAnd", "BitwiseOr",
    "BitwiseXor", "Cdist", "Ceil", "Cholesky", "ComplexAbs", "Conj", "Cos", "Cosh", "CountNonZero",
    "Cross", "CumProd", "CumSum", "Cummax", "Cummin", "Digamma", "Div", "DivNoNan", "Einsum", "Eps",
    "Equal", "EqualCount", "Erf", "Erfc", "Erfinv", "EuclideanNorm", "Exp", "Expm1", "Floor",
    "FloorDiv", "FloorMod", "Fmax", "Fmin", "Gcd", "Ger", "Greater", "GreaterEqual", "Heaviside",
    "Hypot", "Imag", "Inv", "Invert", "IsClose", "IsFinite", "IsInf", "IsNan", "Lcm", "LeftShift",
    "Lerp", "Less", "LessEqual", "Lgamma", "LinSpace", "Log", "Log1p", "LogMatrixDeterminant",
    "LogicalAnd", "LogicalNot", "LogicalOr", "LogicalXor", "Logit", "LpNorm", "MatMul",
    "MatrixDeterminant", "MatrixExp", "MatrixInverse", "MatrixPower", "MatrixSolve",
    "MatrixTriangularSolve", "Maximum", "Minimum", "Mod", "Mul", "MulNoNan", "NanToNum", "Neg",
    "NextAfter", "NotEqual", "Polar", "Pow", "Qr", "Real", "RealDiv", "Reciprocal", "ReduceAll",
    "ReduceAny", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceStd", "ReduceSum",
    "RightShift", "Rint", "Round", "Rsqrt", "Sign", "Sin", "Sinc", "Sinh", "Sqrt", "Square",
    "SquaredDifference", "Sub", "Svd", "Tan", "TensorAdd", "Trace", "Trunc", "TruncateDiv",
    "TruncateMod", "Xdivy", "Xlogy",
]  # fmt: skip

ACos = plain("ACos", f.acos)
Abs = plain("Abs", f.abs)
AccumulateNV2 = plain("AccumulateNV2", f.addn)
Acosh = plain("Acosh", f.acosh)
Add = plain("Add", f.add)
AddN = plain("AddN", f.addn)
Addcdiv = plain("Addcdiv", f.addcdiv)
Addcmul = plain("Addcmul", f.addcmul)
Angle = plain("Angle", f.angle)
Asin = plain("Asin", f.asin)
Asinh = plain("Asinh", f.asinh)
AssignAdd = plain("AssignAdd", f.assign_add)
AssignSub = plain("AssignSub", f.assign_sub)
Atan = plain("Atan", f.atan)
Atan2 = plain("Atan2", f.atan2)
Atanh = plain("Atanh", f.atanh)
BitwiseAnd = plain("BitwiseAnd", f.bitwise_and)
BitwiseOr = plain("BitwiseOr", f.bitwise_or)
BitwiseXor = plain("BitwiseXor", f.bitwise_xor)
Ceil = plain("Ceil", f.ceil)
ComplexAbs = plain("ComplexAbs", f.abs)
Conj = plain("Conj", f.conj)
Cos = plain("Cos", f.cos)
Cosh = plain("Cosh", f.cosh)
Digamma = plain("Digamma", f.digamma)
Div = plain("Div", f.true_divide)
Eps = plain("Eps", f.eps)
Equal = plain("Equal", f.equal)
Erf = plain("Erf", f.erf)
Erfc = plain("Erfc", f.erfc)
Erfinv = plain("Erfinv", f.erfinv)
Exp = plain("Exp", f.exp)
Expm1 = plain("Expm1", f.expm1)
Floor = plain("Floor", f.floor)
FloorDiv = plain("FloorDiv", f.floor_div)
FloorMod = plain("FloorMod", f.floor_mod)
Fmax = plain("Fmax", f.fmax)
Fmin = plain("Fmin", f.fmin)
Gcd = plain("Gcd", f.gcd)
Ger = plain("Ger", f.ger)
Greater = plain("Greater", f.greater)
GreaterEqual = plain("GreaterEqual", f.greater_equal)
Heaviside = plain("Heaviside", f.heaviside)
Hypot = plain("Hypot", f.hypot)
Imag = plain("Imag", f.imag)
Inv = plain("Inv", f.inv)
Invert = plain("Invert", f.invert)
IsFinite = plain("IsFinite", f.isfinite)
IsInf = plain("IsInf", f.isinf)
IsNan = plain("IsNan", f.isnan)
Lcm = plain("Lcm", f.lcm)
LeftShift = plain("LeftShift", f.bitwise_left_shift)
Lerp = plain("Lerp", f.lerp)
Less = plain("Less", f.less)
LessEqual = plain("LessEqual", f.less_equal)
Lgamma = plain("Lgamma", f.lgamma)
LinSpace = plain("LinSpace", f.linspace)
Log = plain("Log", f.log)
Log1p = plain("Log1p", f.log1p)
LogMatrixDeterminant = plain("LogMatrixDeterminant", f.slogdet)
LogicalAnd = plain("LogicalAnd", f.logical_and)
LogicalNot = plain("LogicalNot", f.logical_not)
LogicalOr = plain("LogicalOr", f.logical_or)
LogicalXor = plain("LogicalXor", f.logical_xor)
MatrixDeterminant = plain("MatrixDeterminant", f.det)
MatrixExp = plain("MatrixExp", f.matrix_exp)
Maximum = plain("Maximum", f.maximum)
Minimum = plain("Minimum", f.minimum)
Mod = plain("Mod", f.fmod)
Mul = plain("Mul", f.mul)
Neg = plain("Neg", f.neg)
NextAfter = plain("NextAfter", f.nextafter)
NotEqual = plain("NotEqual", f.not_equal)
Polar = plain("Polar", f.polar)
Pow = plain("Pow", f.pow)
Real = plain("Real", f.real)
RealDiv = plain("RealDiv", f.tensor_div)
Reciprocal = plain("Reciprocal", f.reciprocal)
RightShift = plain("RightShift", f.bitwise_right_shift)
Rint = plain("Rint", f.round)
Round = plain("Round", f.round)
Rsqrt = plain("Rsqrt", f.rsqrt)
Sign = plain("Sign", f.sign)
Sin = plain("Sin", f.sin)
Sinc = plain("Sinc", f.sinc)
Sinh = plain("Sinh", f.sinh)
Sqrt = plain("Sqrt", f.sqrt)
Square = plain("Square", f.square)
Sub = plain("Sub", f.sub)
Tan = plain("Tan", f.tan)
TensorAdd = plain("TensorAdd", f.add)
Trace = plain("Trace", f.trace)
Trunc = plain("Trunc", f.trunc)
TruncateDiv = plain("TruncateDiv", f.truncate_div)
TruncateMod = plain("TruncateMod", f.truncate_mod)
Xdivy = plain("Xdivy", f.xdivy)
Xlogy = plain("Xlogy", f.xlogy)


@primitive
def SquaredDifference(x: Operand, y: Operand) -> Tensor:
    """The square of `x - y`."""
    return fn.square(f.sub(x, y))


@primitive
def DivNoNan(x1: Operand, x2: Operand) -> Tensor:
    """The quotient, or zero where the divisor is."""
    return fn.divide_no_nan(x1 if isinstance(x2, Tensor) else as_operand(x1), x2)


@primitive
def MulNoNan(x: Operand, y: Operand) -> Tensor:
    """The product, or zero where `y` is, even if `x` is not finite."""
    return fn.multiply_no_nan(x if isinstance(y, Tensor) else as_operand(x), y)


@primitive
def EqualCount(x: Tensor, y: Tensor) -> Tensor:
    """How many elements are equal, as a vector of one number in their dtype."""
    return fn.sum(x == y, dtype=x.dtype)[None]


@primitive
def ApproximateEqual(x: Tensor, y: Tensor, *, tolerance: float = 1e-05) -> Tensor:
    """Whether the two differ by less than `tolerance`."""
    return f.approximate_equal(x, y, tolerance)


@primitive
def IsClose(
    x: Tensor, y: Tensor, *, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether the two differ by at most `atol + rtol * abs(y)`."""
    return f.isclose(x, y, rtol, atol, equal_nan)


@primitive
def Logit(x: Tensor, *, eps: float = -1.0) -> Tensor:
    """The inverse of the sigmoid; a positive `eps` keeps `x` that far from zero and one."""
    return f.logit(x, eps)


@primitive
def NanToNum(
    x: Tensor, *, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """NaN and the infinities replaced."""
    return f.nan_to_num(x, nan, posinf, neginf)


@primitive
def ReduceSum(
    x: Tensor, axis: Axes = (), *, keep_dims: bool = False, skip_mode: bool = False
) -> Tensor:
    """The sum along `axis`, in the dtype of `x`. No axes means all, or with `skip_mode` none."""
    if skip_mode and as_axes(x, axis) is None:
        return fn.copy(x)
    return f.sum(x, axis, keep_dims, dtype=require_tensor("ReduceSum", x).dtype)


@primitive
def ReduceProd(x: Tensor, axis: Axes = (), *, keep_dims: bool = False) -> Tensor:
    """The product along `axis`, or of everything, in the dtype of `x`."""
    return f.prod(x, axis, keep_dims, require_tensor("ReduceProd", x).dtype)


def _reduction(name: str, reduce: Callable[..., Tensor]) -> Any:
    def call(x: Tensor, axis: Axes = (), *, keep_dims: bool = False) -> Tensor:
        return reduce(x, axis, keep_dims)

    call.__name__ = name
    call.__doc__ = f"`ops.{reduce.__name__}` along `axis`, or over everything."
    return primitive(call)


ReduceAll = _reduction("ReduceAll", f.all)
ReduceAny = _reduction("ReduceAny", f.any)
ReduceMax = _reduction("ReduceMax", f.amax)
ReduceMean = _reduction("ReduceMean", f.mean)
ReduceMin = _reduction("ReduceMin", f.amin)


@primitive
def ReduceStd(
    x: Tensor, *, axis: Axes = (), unbiased: bool = True, keep_dims: bool = False
) -> Pair:
    """The standard deviation and the mean."""
    return f.std_mean(x, axis, unbiased, keep_dims)


@primitive
def EuclideanNorm(x: Tensor, axes: Axes, *, keep_dims: bool = False) -> Tensor:
    """The root of the sum of squares along `axes`."""
    return converted(f.vector_norm(x, 2, axes, keep_dims), x.dtype)


@primitive
def LpNorm(
    x: Tensor, *, axis: Axes, p: int = 2, keep_dims: bool = False, epsilon: float = 1e-12
) -> Tensor:
    """The `p`-norm along `axis`, but at least `epsilon`."""
    return fn.maximum(f.vector_norm(x, p, axis, keep_dims), epsilon)


@primitive
def CountNonZero(x: Tensor, *, dims: Axes = None) -> Tensor:
    """How many elements along `dims` are not zero, as int64."""
    return f.count_nonzero(x, dims, dtype=mstype.int64)


@primitive
def Argmax(x: Tensor, *, axis: int = -1, output_type: mstype.Type = mstype.int32) -> Tensor:
    """Where along `axis` the largest element first occurs."""
    return converted(fn.argmax(x, as_axes(x, axis)), output_type)


@primitive
def Argmin(x: Tensor, *, axis: int = -1, output_type: mstype.Type = mstype.int32) -> Tensor:
    """Where along `axis` the smallest element first occurs."""
    return converted(fn.argmin(x, as_axes(x, axis)), output_type)


@primitive
def ArgMaxWithValue(x: Tensor, *, axis: int = 0, keep_dims: bool = False) -> tuple[Tensor, ...]:
    """The index of the largest element along `axis`, and then its value."""
    return f.max(x, axis, keep_dims)[::-1]


@primitive
def ArgMinWithValue(x: Tensor, *, axis: int = 0, keep_dims: bool = False) -> tuple[Tensor, ...]:
    """The index of the smallest element along `axis`, and then its value."""
    return f.min(x, axis, keep_dims)[::-1]


def _scanned(
    scan: Callable[..., Tensor], x: Tensor, axis: int, exclusive: bool, reverse: bool
) -> Tensor:
    axis = as_number(axis)
    source = fn.flip(x, axis) if reverse else x
    running = scan(source, axis, dtype=x.dtype, include_initial=exclusive)
    running = f.narrow(running, axis, 0, x.shape[axis])
    return f.flip(running, axis) if reverse else running


@primitive
def CumSum(x: Tensor, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Tensor:
    """The running sum; `exclusive` stops before each element, and `reverse` starts at the end."""
    return _scanned(fn.cumulative_sum, x, axis, exclusive, reverse)


@primitive
def CumProd(x: Tensor, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Tensor:
    """The running product, with the attributes of `CumSum`."""
    return _scanned(fn.cumulative_prod, x, axis, exclusive, reverse)


@primitive
def Cummax(x: Tensor, *, axis: int) -> tuple[Tensor, ...]:
    """The running maximum along `axis`, and its indices."""
    return f.cummax(x, axis)


@primitive
def Cummin(x: Tensor, *, axis: int) -> Pair:
    """The running minimum along `axis`, and its indices."""
    return f.cummin(x, axis)


@primitive
def MatMul(a: Tensor, b: Tensor, *, transpose_a: bool = False, transpose_b: bool = False) -> Tensor:
    """The product of two matrices, either of which may be transposed first."""
    return f.mm(a.T if transpose_a else a, b.T if transpose_b else b)


@primitive
def BatchMatMul(
    a: Tensor, b: Tensor, *, transpose_a: bool = False, transpose_b: bool = False
) -> Tensor:
    """The products of batches of matrices, either of which may be transposed first."""
    return f.bmm(a.mT if transpose_a else a, b.mT if transpose_b else b)


@primitive
def Einsum(operands: Sequence[Tensor], *, equation: str) -> Tensor:
    """The sum of products that `equation` describes."""
    return f.einsum(equation, *operands)


@primitive
def Cross(x: Tensor, y: Tensor, *, dim: int | None = None) -> Tensor:
    """The cross product along `dim`, or along the first axis of length three."""
    return f.cross(x, y, dim)


@primitive
def Cdist(x: Tensor, y: Tensor, *, p: float = 2.0) -> Tensor:
    """The distance from each row of `x` to each of `y`."""
    return f.cdist(x, y, p)


@primitive
def MatrixInverse(x: Tensor, *, adjoint: bool = False) -> Tensor:
    """The inverse of each matrix, or of its adjoint."""
    return f.inverse(f.adjoint(x) if adjoint else x)


@primitive
def MatrixPower(x: Tensor, *, n: int) -> Tensor:
    """The `n`-th power of each matrix."""
    return f.matrix_power(x, n)


@primitive
def MatrixSolve(matrix: Tensor, rhs: Tensor, *, adjoint: bool = False) -> Tensor:
    """The solution of a linear system, or of its adjoint."""
    return f.matrix_solve(matrix, rhs, adjoint)


@primitive
def MatrixTriangularSolve(
    matrix: Tensor, rhs: Tensor, *, lower: bool = True, adjoint: bool = False
) -> Tensor:
    """The solution of a triangular system, or of its adjoint."""
    system = f.adjoint(matrix) if adjoint else require_rank("MatrixTriangularSolve", matrix, 2)
    return _parts.solve_triangular(system, rhs, lower == adjoint, False)


@primitive
def Cholesky(x: Tensor, *, upper: bool = False) -> Tensor:
    """The triangular factor of each positive definite matrix."""
    return f.cholesky(x, upper)


@primitive
def Qr(x: Tensor, *, full_matrices: bool = False) -> tuple[Tensor, ...]:
    """Orthonormal columns and an upper triangle."""
    return f.qr(x, "complete" if full_matrices else "reduced")


@primitive
def Svd(x: Tensor, *, full_matrices: bool = False, compute_uv: bool = True) -> Any:
    """The singular values and both sets of vectors; without `compute_uv`, those two are zeros."""
    factors = f.svd(x, full_matrices, compute_uv)
    return factors if compute_uv else (factors, f.zeros(1, x.dtype), f.zeros(1, x.dtype))
