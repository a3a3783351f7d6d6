// The members of `Tensor` that are other names for functions.

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/elementwise.h"
#include "ndloom/manipulation.h"
#include "ndloom/reduction.h"
#include "ndloom/statistics.h"

namespace ndloom {

Tensor Tensor::mT() const { return matrix_transpose(*this); }
Tensor Tensor::copy() const { return ndloom::copy(*this); }
Tensor Tensor::contiguous() const { return ndloom::contiguous(*this); }
Tensor Tensor::squeeze(const Axes& axes) const { return ndloom::squeeze(*this, axes); }
Tensor Tensor::ravel() const { return reshape({size()}); }
Tensor Tensor::flatten(std::int64_t first, std::int64_t last) const {
  const Shape own = ndim() == 0 ? Shape{1} : shape();
  const auto* const begin = own.begin() + normalize_axis(first, own.size(), "flatten");
  const auto* const end = own.begin() + normalize_axis(last, own.size(), "flatten") + 1;
  if (begin >= end) fail(ErrorKind::Axis, "flatten: axis {} comes after axis {}", first, last);
  Shape merged(own.begin(), begin);
  merged.push_back(product(Shape(begin, end)));
  for (const std::int64_t length : std::span(end, own.end())) merged.push_back(length);
  return reshape(merged);
}

Tensor Tensor::sum(const Axes& axes, bool keepdims, std::optional<DType> dtype) const {
  return ndloom::sum(*this, axes, keepdims, dtype);
}
Tensor Tensor::prod(const Axes& axes, bool keepdims, std::optional<DType> dtype) const {
  return ndloom::prod(*this, axes, keepdims, dtype);
}
Tensor Tensor::var(const Axes& axes, bool keepdims, double correction) const {
  return ndloom::var(*this, axes, keepdims, correction);
}
Tensor Tensor::std(const Axes& axes, bool keepdims, double correction) const {
  return stddev(*this, axes, keepdims, correction);
}
Tensor Tensor::norm(const Axes& axes, bool keepdims, double ord) const {
  return ndloom::norm(*this, axes, keepdims, ord);
}

#define NDLOOM_REDUCING_METHOD(name)                           \
  Tensor Tensor::name(const Axes& axes, bool keepdims) const { \
    return ndloom::name(*this, axes, keepdims);                \
  }
NDLOOM_REDUCING_METHOD(mean)
NDLOOM_REDUCING_METHOD(max)
NDLOOM_REDUCING_METHOD(min)
NDLOOM_REDUCING_METHOD(argmax)
NDLOOM_REDUCING_METHOD(argmin)
NDLOOM_REDUCING_METHOD(all)
NDLOOM_REDUCING_METHOD(any)
#undef NDLOOM_REDUCING_METHOD

#define NDLOOM_UNARY_METHOD(name) \
  Tensor Tensor::name() const { return ndloom::name(*this); }
NDLOOM_UNARY_METHOD(abs)
NDLOOM_UNARY_METHOD(conj)
NDLOOM_UNARY_METHOD(square)
NDLOOM_UNARY_METHOD(sqrt)
NDLOOM_UNARY_METHOD(exp)
NDLOOM_UNARY_METHOD(log)
NDLOOM_UNARY_METHOD(sin)
NDLOOM_UNARY_METHOD(cos)
NDLOOM_UNARY_METHOD(tanh)
#undef NDLOOM_UNARY_METHOD

}  // namespace ndloom
