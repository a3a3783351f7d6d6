// Linear algebra. Python's `linalg` module gives these their defaults and names their results.

#include "ndloom/linalg.h"
#include "adapter.h"
#include "module.h"
#include "ndloom/autograd.h"
#include "ndloom/elementwise.h"
#include "ndloom/sorting.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

template <linalg::Eigensystem (*kSolve)(const Tensor&)>
Tensors as_pair(const Tensor& x) {
  const auto [values, vectors] = kSolve(x);
  return {values, vectors};
}

using Tolerance = std::optional<Operand>;

template <Tensor (*kRelative)(const Tensor&, const Tolerance&),
          Tensor (*kAbsolute)(const Tensor&, const Tolerance&, const Operand&)>
Tensor within(const Tensor& x, const Tolerance& rtol, const Tolerance& atol) {
  return atol ? kAbsolute(x, rtol, *atol) : kRelative(x, rtol);
}

}  // namespace

void bind_linalg(nb::module_& module, nb::module_& parts) {
  using namespace linalg;
  define(module, "vecdot", vecdot, "a"_a, "b"_a, "axis"_a = -1,
         "The sum along `axis` of conj(a) * b.");
  define(module, "trace", trace, "x"_a, "offset"_a = 0, nb::kw_only(), "dtype"_a = nb::none(),
         "The sum of a diagonal of the last two axes.");
  define(parts, "einsum", einsum);
  define(
      parts, "tensordot",
      +[](const Tensor& a, const Tensor& b, std::int64_t count) { return tensordot(a, b, count); });
  define(
      parts, "tensordot_pairs",
      +[](const Tensor& a, const Tensor& b, const Dims& a_axes, const Dims& b_axes) {
        return tensordot(a, b, a_axes, b_axes);
      });
  define(parts, "outer", outer);
  define(parts, "cross", cross);
  define(parts, "matrix_power", matrix_power);
  define(parts, "matrix_norm", matrix_norm);
  define(parts, "inv", inv);
  define(parts, "solve", solve);
  define(parts, "det", det);
  define(parts, "cholesky", cholesky);
  define(parts, "svdvals", svdvals);
  define(parts, "eigvals", eigvals);
  define(parts, "eigvalsh", eigvalsh);
  define(parts, "pinv", within<pinv, pinv_with_atol>, "x"_a, "rtol"_a.none(),
         "atol"_a = nb::none());
  define(parts, "matrix_rank", within<matrix_rank, matrix_rank_with_atol>, "x"_a, "rtol"_a.none(),
         "atol"_a = nb::none());
  define(parts, "eig", as_pair<eig>);
  define(parts, "eigh", as_pair<eigh>);
  define(
      parts, "slogdet", +[](const Tensor& x) {
        const auto [sign, logabsdet] = slogdet(x);
        return Tensors{sign, logabsdet};
      });
  define(
      parts, "qr", +[](const Tensor& x, std::string_view mode) {
        const auto [q, r] = qr(x, mode);
        return Tensors{q, r};
      });
  define(
      parts, "svd", +[](const Tensor& x, bool full_matrices) {
        const auto [u, s, vh] = svd(x, full_matrices);
        return Tensors{u, s, vh};
      });
}

}  // namespace ndloom::python
