// Fourier transforms: their arguments, their gradients, and the way to the kernel.

#include "kernel/primitives/fft.h"

#include <cmath>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/creation.h"
#include "ndloom/fft.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/fft/composed.h"
#include "ops/support/axes.h"
#include "ops/support/primitive.h"
#include "tensor/node.h"

namespace ndloom::fft {
namespace {

using kernel::Fft;
using ops::along;

/// Which side of a transform is real. The other then holds half of the frequencies.
enum class RealSide : std::uint8_t { Neither, Input, Output };

DType complex_dtype_for(DType dtype) {
  return real_dtype(dtype) == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

/// The lowest frequencies of a real line of this length, of which the outermost are real.
Tensor with_real_ends(const Tensor& spectra, std::size_t axis, std::int64_t length) {
  const std::int64_t paired = (length + 1) / 2;
  return concat(
      {real(along(spectra, axis, Slice{.stop = 1})), along(spectra, axis, Slice{1, paired}),
       real(along(spectra, axis, Slice{paired, length / 2 + 1}))},
      static_cast<std::int64_t>(axis));
}

/// Records no gradient, so `x` must need none. The result is row-major and nobody's view.
Tensor run_transform(const Tensor& x, const Fft& call, RealSide side, std::string_view operation) {
  const auto axis = static_cast<std::int64_t>(call.axis);
  const DType complex = complex_dtype_for(x.dtype());
  const DType dtype = side == RealSide::Output ? real_dtype(complex) : complex;
  Shape shape = x.shape();
  shape[axis] = side == RealSide::Input ? call.length / 2 + 1 : call.length;
  if (x.size() == 0) return new_tensor(shape, dtype, x.device(), operation);

  const bool has_kernel = ops::has_kernel<Fft>(x.device());
  const std::int64_t lines = product({shape.begin() + axis + 1, shape.end()});
  if (axis + 1 < x.ndim() &&
      !(has_kernel && side == RealSide::Neither && Fft::runs_across(call.length, lines))) {
    const Fft last{shape.size() - 1, call.length, call.inverse, call.scale};
    return copy(
        moveaxis(run_transform(moveaxis(x, {axis}, {-1}), last, side, operation), {-1}, {axis}));
  }
  if (has_kernel && (side == RealSide::Neither || call.length % 2 == 0)) {
    const Tensor packed = contiguous(x);
    Tensor result = new_tensor(shape, dtype, x.device(), operation);
    ops::submit(call, {&packed}, {&result});
    return result;
  }
  if (side == RealSide::Input) {
    const Tensor whole = run_transform(x.astype(complex), call, RealSide::Neither, operation);
    return with_real_ends(whole, call.axis, call.length);
  }
  if (side == RealSide::Output) {
    const Tensor mirrored = conj(flip(along(x, call.axis, Slice{1, (call.length + 1) / 2}), axis));
    const Tensor whole = concat({with_real_ends(x, call.axis, call.length), mirrored}, axis);
    return copy(real(run_transform(whole, call, RealSide::Neither, operation)));
  }
  const Tensor rows =
      reshape(ops::composed_fft(reshape(x, {-1, call.length}), call.inverse), shape);
  // A complex product with the scale would turn an infinity into NaN.
  const Tensor parts = reinterpret(contiguous(rows), real_dtype(complex));
  return reinterpret(contiguous(parts * call.scale), complex);
}

/// Scales, in place, the frequencies that have no mirror image: zero, and half an even length.
Tensor with_scaled_ends(Tensor spectra, const Fft& call, double factor) {
  const Tensor ends = along(spectra, call.axis, Slice{.step = (call.length + 1) / 2});
  multiply(ends, factor, ends);
  return spectra;
}

/// `x` has the dtype and the length that the call needs.
Tensor transform_axis(const Tensor& x, const Fft& call, RealSide side, std::string_view operation) {
  if (!is_tracked(x)) return run_transform(x, call, side, operation);
  Tensor result = run_transform(x.detach(), call, side, operation);
  record(operation, result, {&x}, [call, side](Node& node, std::size_t, const Tensor& g) {
    Fft adjoint{call.axis, call.length, !call.inverse, call.scale};
    if (side == RealSide::Neither) return transform_axis(g, adjoint, side, node.name());
    // A real output counts each frequency twice, but for those at the ends.
    if (side == RealSide::Input) {
      adjoint.scale /= 2;
      return transform_axis(with_scaled_ends(copy(g), call, 2), adjoint, RealSide::Output,
                            node.name());
    }
    adjoint.scale *= 2;
    return with_scaled_ends(transform_axis(g, adjoint, RealSide::Input, node.name()), call, 0.5);
  });
  return result;
}

Tensor cut_or_padded(const Tensor& x, std::size_t axis, std::int64_t length,
                     std::string_view operation) {
  Shape shape = x.shape();
  const std::int64_t given = std::exchange(shape[axis], length);
  if (length <= given) return length == given ? x : along(x, axis, Slice{.stop = length});
  checked_size(shape, operation);
  shape[axis] -= given;
  return concat({x, zeros(shape, x.dtype(), x.device())}, static_cast<std::int64_t>(axis));
}

/// One of the public transforms.
struct Variant {
  std::string_view name;
  bool inverse;
  RealSide side;

  double scale(std::int64_t length, std::string_view norm) const {
    if (norm == "ortho") return 1 / std::sqrt(static_cast<double>(length));
    return (norm == "backward") == inverse ? 1 / static_cast<double>(length) : 1;
  }

  /// A call for each axis, in the order that they are named.
  SmallVector<Fft, 4> checked_calls(const Shape& shape, const std::optional<Dims>& lengths,
                                    const Axes& axes, std::string_view norm) const {
    if (norm != "backward" && norm != "ortho" && norm != "forward") {
      fail(ErrorKind::Value, "{}: norm '{}' is not 'backward', 'ortho' or 'forward'", name, norm);
    }
    Dims listed = axes.listed();
    if (axes.all()) {
      const std::int64_t count = std::ssize(lengths ? *lengths : shape);
      for (std::int64_t axis = -count; axis < 0; ++axis) listed.push_back(axis);
    }
    if (lengths && lengths->size() != listed.size()) {
      fail(ErrorKind::Value, "{}: the lengths {} do not match the axes {}", name, *lengths, listed);
    }
    if (listed.empty() && side != RealSide::Neither) {
      fail(ErrorKind::Axis, "{}: there is no axis of shape {} to transform", name, shape);
    }
    normalize_axes(listed, shape.size(), name);
    SmallVector<Fft, 4> calls;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      const std::size_t axis = normalize_axis(listed[i], shape.size(), name);
      const bool doubles = side == RealSide::Output && i + 1 == listed.size();
      const std::int64_t whole = doubles ? 2 * (shape[axis] - 1) : shape[axis];
      const std::int64_t length = lengths && (*lengths)[i] != -1 ? (*lengths)[i] : whole;
      check_length(length, shape);
      calls.push_back({axis, length, inverse, scale(length, norm)});
    }
    return calls;
  }

  void check_length(std::int64_t length, const Shape& shape) const {
    if (length >= 1) return;
    fail(ErrorKind::Value, "{}: the length {} of a transform of shape {} is not positive", name,
         length, shape);
  }

  /// The real kernels run one way each; conjugating the complex side gives the other.
  Tensor apply(const Tensor& x, Fft call, RealSide own) const {
    const std::int64_t length = own == RealSide::Output ? call.length / 2 + 1 : call.length;
    const DType complex = complex_dtype_for(x.dtype());
    const Tensor fitted = cut_or_padded(x, call.axis, length, name)
                              .astype(own == RealSide::Input ? real_dtype(complex) : complex);
    if (own == RealSide::Neither || inverse == (own == RealSide::Output)) {
      return transform_axis(fitted, call, own, name);
    }
    call.inverse = !inverse;
    return own == RealSide::Input ? conj(transform_axis(fitted, call, own, name))
                                  : transform_axis(conj(fitted), call, own, name);
  }

  Tensor over(const Tensor& x, const std::optional<Dims>& lengths, const Axes& axes,
              std::string_view norm) const {
    if (side == RealSide::Input && is_complex(x.dtype())) {
      fail(ErrorKind::DType, "{}: takes a real signal, not {}", name, x.dtype());
    }
    const SmallVector<Fft, 4> calls = checked_calls(x.shape(), lengths, axes, norm);
    if (calls.empty()) return astype(x, complex_dtype_for(x.dtype()));
    Tensor result = side == RealSide::Output ? x : apply(x, calls.back(), side);
    for (std::size_t i = calls.size() - 1; i-- > 0;) {
      result = apply(result, calls[i], RealSide::Neither);
    }
    return side == RealSide::Output ? apply(result, calls.back(), side) : result;
  }

  Tensor over_one(const Tensor& x, std::optional<std::int64_t> n, std::int64_t axis,
                  std::string_view norm) const {
    if (n) check_length(*n, x.shape());
    return over(x, Dims{n.value_or(-1)}, axis, norm);
  }
};

}  // namespace

#define NDLOOM_TRANSFORM(name, inverse, side)                                           \
  Tensor name(const Tensor& x, std::optional<std::int64_t> n, std::int64_t axis,        \
              std::string_view norm) {                                                  \
    return Variant{#name, inverse, RealSide::side}.over_one(x, n, axis, norm);          \
  }                                                                                     \
  Tensor name##n(const Tensor& x, const std::optional<Dims>& lengths, const Axes& axes, \
                 std::string_view norm) {                                               \
    return Variant{#name "n", inverse, RealSide::side}.over(x, lengths, axes, norm);    \
  }
NDLOOM_TRANSFORM(fft, false, Neither)
NDLOOM_TRANSFORM(ifft, true, Neither)
NDLOOM_TRANSFORM(rfft, false, Input)
NDLOOM_TRANSFORM(irfft, true, Output)
NDLOOM_TRANSFORM(hfft, false, Output)
NDLOOM_TRANSFORM(ihfft, true, Input)
#undef NDLOOM_TRANSFORM

}  // namespace ndloom::fft
