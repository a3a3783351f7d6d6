// Products and powers of vectors and matrices, built from other operations.

#include <cmath>
#include <span>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/linalg/matrices.h"
#include "ops/support/checks.h"

namespace ndloom {
namespace {

/// Both operands with `axis`, counted in their broadcast shape, moved to the end.
Tensors aligned_vectors(const Tensor& a, const Tensor& b, std::int64_t axis,
                        std::string_view operation) {
  const std::int64_t rank = std::max(a.ndim(), b.ndim());
  const std::int64_t back = static_cast<std::int64_t>(normalize_axis(axis, rank, operation)) - rank;
  if (-back > std::min(a.ndim(), b.ndim()) || a.shape(back) != b.shape(back)) {
    fail(ErrorKind::Shape, "{}: shapes {} and {} must be equal along axis {}", operation, a.shape(),
         b.shape(), axis);
  }
  const Shape shape = broadcast(a.shape(), b.shape(), operation);
  return {moveaxis(broadcast_to(a, shape), {back}, {-1}),
          moveaxis(broadcast_to(b, shape), {back}, {-1})};
}

/// `x` with `rank` axes, each followed by a new one, or preceded by it.
Tensor interleaved(const Tensor& x, std::int64_t rank, bool leads) {
  Shape shape(2 * rank, 1);
  for (std::int64_t back = 1; back <= x.ndim(); ++back) {
    shape[2 * (rank - back) + (leads ? 0 : 1)] = x.shape(-back);
  }
  return x.reshape(shape);
}

/// How often to halve each matrix before its Taylor series converges quickly. The norms of its
/// powers can be far below its own (Al-Mohy and Higham), and needless halving loses digits.
Tensor halvings(const Tensor& a) {
  const auto size = [](const Tensor& m) { return linalg::matrix_norm(m, true, 1.0); };
  const Tensor fourth = linalg::matrix_power(a, 4);
  const Tensor of_powers =
      maximum(pow(size(fourth), 1.0 / 4), pow(size(matmul(fourth, a)), 1.0 / 5));
  const Tensor bound = where(isfinite(of_powers), of_powers, size(a));
  return where(isfinite(bound) & (bound > 1), ceil(log2(bound)), 0);
}

/// The first twenty terms of the exponential series, four at a time.
Tensor exponential_series(const Tensor& a) {
  constexpr int kBlock = 4;
  Tensors powers{eye(a.shape(-1), a.shape(-1), 0, a.dtype(), a.device()), a};
  while (powers.size() <= kBlock) powers.push_back(matmul(powers.back(), a));
  Tensor total = zeros_like(a);
  for (int term = 5 * kBlock - 1; term >= 0; --term) {
    total = total + powers[term % kBlock] / std::tgamma(term + 1);
    if (term % kBlock == 0 && term > 0) total = matmul(total, powers[kBlock]);
  }
  return total;
}

/// A chain of matrices, and for each run of them where it is cheapest to cut it in two.
class Chain {
 public:
  explicit Chain(Tensors matrices)
      : matrices_(std::move(matrices)),
        plans_(matrices_.size(), std::vector<Plan>(matrices_.size())) {
    for (std::size_t last = 1; last < matrices_.size(); ++last) {
      for (std::size_t first = last; first-- > 0;) plans_[first][last] = cheapest(first, last);
    }
  }

  Tensor product(std::size_t first, std::size_t last) const {
    if (first == last) return matrices_[first];
    const std::size_t cut = plans_[first][last].cut;
    return matmul(product(first, cut - 1), product(cut, last));
  }

 private:
  struct Plan {
    double cost = 0;
    std::size_t cut = 0;
  };

  Plan cheapest(std::size_t first, std::size_t last) const {
    const double area = static_cast<double>(matrices_[first].shape(0)) *
                        static_cast<double>(matrices_[last].shape(1));
    Plan best{HUGE_VAL, last};
    for (std::size_t cut = first + 1; cut <= last; ++cut) {
      const double cost = plans_[first][cut - 1].cost + plans_[cut][last].cost +
                          area * static_cast<double>(matrices_[cut].shape(0));
      if (cost < best.cost) best = {cost, cut};
    }
    return best;
  }

  Tensors matrices_;
  std::vector<std::vector<Plan>> plans_;
};

bool is_number(const Operand& factor, double number) {
  return !factor.is_tensor() && factor.scalar().to<std::complex<double>>() == number;
}

}  // namespace

Tensor vecdot(const Tensor& a, const Tensor& b, std::int64_t axis) {
  const DType dtype = promote(a.dtype(), b.dtype(), "vecdot");
  const DType computed = compute_dtype(dtype);
  const Tensors vectors = aligned_vectors(is_complex(a.dtype()) ? conj(a) : a, b, axis, "vecdot");
  return sum(vectors[0].astype(computed) * vectors[1], -1, false, computed).astype(dtype);
}

Tensor kron(const Tensor& a, const Tensor& b) {
  const std::int64_t rank = std::max(a.ndim(), b.ndim());
  const Tensor blocks = interleaved(a, rank, true) * interleaved(b, rank, false);
  Shape shape;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    shape.push_back(blocks.shape(2 * axis) * blocks.shape(2 * axis + 1));
  }
  return blocks.reshape(shape);
}

Tensor khatri_rao(const Tensors& matrices) {
  if (matrices.empty()) fail(ErrorKind::Value, "khatri_rao: there must be at least one matrix");
  DType dtype = DType::Bool;
  for (const Tensor& x : matrices) {
    if (x.ndim() != 2 || x.shape(1) != matrices[0].shape(-1)) {
      fail(ErrorKind::Shape, "khatri_rao: shapes {} and {} are not matrices of equal width",
           matrices[0].shape(), x.shape());
    }
    dtype = promote(dtype, x.dtype(), "khatri_rao");
  }
  Tensor result = astype(matrices[0], compute_dtype(dtype), matrices.size() == 1);
  for (const Tensor& x : std::span(matrices).subspan(1)) {
    result = (expand_dims(result, 1) * x).reshape({result.shape(0) * x.shape(0), x.shape(1)});
  }
  return result.astype(dtype);
}

Tensor axpby(const Operand& alpha, const Tensor& x, const Operand& beta, const Tensor& y) {
  ops::require_fits(y, x.shape(), "addend", "axpby");
  DType dtype = promote(x.dtype(), y.dtype(), "axpby");
  for (const Operand& factor : {alpha, beta}) {
    if (is_number(factor, 1) && factor.scalar().is_exact()) continue;
    dtype = promote_with_number(
        dtype, factor.is_tensor() ? kind_of(factor.tensor().dtype()) : factor.scalar().kind());
  }
  if (is_number(alpha, 1) && is_number(beta, 1)) return x.astype(dtype) + y;
  const auto scaled = [&](const Tensor& term, const Operand& factor) {
    const Tensor wide = term.astype(compute_dtype(dtype));
    if (is_number(factor, 1)) return Tensor(wide);
    if (!factor.is_tensor()) return multiply(wide, factor);
    return wide * factor.tensor().astype(wide.dtype()).to(wide.device());
  };
  if (is_number(beta, 0) && !y.requires_grad())
    return astype(scaled(x, alpha), dtype, is_number(alpha, 1));
  Tensor shown = y;
  if (is_number(beta, 0)) shown = where(false, y, false);
  if (beta.is_tensor()) shown = where(beta.tensor().to(y.device()), y, false);
  return (scaled(x, alpha) + scaled(shown, beta)).astype(dtype);
}

namespace linalg {

Tensor multi_dot(const Tensors& factors) {
  if (factors.empty()) fail(ErrorKind::Value, "multi_dot: there must be at least one factor");
  Tensors matrices = factors;
  Shape shape;
  if (factors.size() > 1 && factors.front().ndim() == 1) matrices.front() = factors[0][newaxis];
  if (factors.size() > 1 && factors.back().ndim() == 1)
    matrices.back() = expand_dims(factors.back(), 1);
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    if (matrices[i].ndim() != 2)
      fail(ErrorKind::Shape, "multi_dot: shape {} is no matrix", factors[i].shape());
    if (i == 0 || matrices[i - 1].shape(1) == matrices[i].shape(0)) continue;
    fail(ErrorKind::Shape, "multi_dot: shapes {} and {} do not share an inner length",
         factors[i - 1].shape(), factors[i].shape());
  }
  if (factors.size() == 1) return copy(factors[0]);
  if (factors.front().ndim() == 2) shape.push_back(factors.front().shape(0));
  if (factors.back().ndim() == 2) shape.push_back(factors.back().shape(1));
  const Tensor result = Chain(std::move(matrices)).product(0, factors.size() - 1);
  return shape.size() == 2 ? result : result.reshape(shape);
}

Tensor mirror_lower(const Tensor& x) {
  if (x.ndim() < 2 || x.shape(-1) != x.shape(-2))
    fail(ErrorKind::LinAlg, "mirror_lower: shape {} is no square matrix", x.shape());
  return tril(x) + ops::adjoint(tril(x, -1));
}

Tensor outer(const Tensor& a, const Tensor& b) {
  if (a.ndim() != 1 || b.ndim() != 1)
    fail(ErrorKind::Shape, "outer: shapes {} and {} must be vectors", a.shape(), b.shape());
  return expand_dims(a, 1) * b;
}

Tensor cross(const Tensor& a, const Tensor& b, std::int64_t axis) {
  const Tensors vectors = aligned_vectors(a, b, axis, "cross");
  if (vectors[0].shape(-1) != 3)
    fail(ErrorKind::Shape, "cross: axis {} of shape {} must have length 3", axis, a.shape());
  const auto term = [&](int i, int j) { return vectors[0](ellipsis, i) * vectors[1](ellipsis, j); };
  return stack({term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)}, axis);
}

Tensor trace(const Tensor& x, std::int64_t offset, std::optional<DType> dtype) {
  if (x.ndim() < 2) fail(ErrorKind::Shape, "trace: shape {} is no matrix", x.shape());
  return sum(diagonal(x, offset), -1, false, dtype);
}

Tensor matrix_power(const Tensor& x, std::int64_t n) {
  if (x.ndim() < 2 || x.shape(-1) != x.shape(-2))
    fail(ErrorKind::LinAlg, "matrix_power: shape {} is no square matrix", x.shape());
  if (n == 0)
    return copy(broadcast_to(eye(x.shape(-1), x.shape(-1), 0, x.dtype(), x.device()), x.shape()));
  Tensor factor = n < 0 ? inv(x) : copy(x);
  Tensor result;
  for (; n != 0; n /= 2) {
    if (n % 2 != 0) result = result.defined() ? matmul(result, factor) : factor;
    if (n / 2 != 0) factor = matmul(factor, factor);
  }
  return result;
}

Tensor matrix_exp(const Tensor& x) {
  const Tensor given = ops::lapack_input(x, true, "matrix_exp");
  if (given.size() == 0) return copy(given);
  const Tensor a = given.astype(promote_types(given.dtype(), DType::Float64));
  const Tensor steps = halvings(a.detach());
  Tensor result = exponential_series(a * exp2(-steps));
  const auto most = max(steps).item<std::int64_t>();
  for (std::int64_t step = 0; step < most; ++step) {
    const Tensor unfinished = where(steps > step, result, 0);
    result = where(steps > step, matmul(unfinished, unfinished), result);
  }
  return result.astype(given.dtype());
}

}  // namespace linalg
}  // namespace ndloom
