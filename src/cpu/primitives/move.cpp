#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <functional>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/kernels.h"
#include "cpu/primitives/registration.h"
#include "kernel/primitives/move.h"
#include "kernel/primitives/scatter_fold.h"

namespace ndloom::cpu {
namespace {

using kernel::Direction;

constexpr std::int64_t kGrain = 32 << 10;
constexpr std::int64_t kLeastStrip = 256;
/// Adjacent elements repay a call to a vector loop from this many on.
constexpr std::int64_t kLongRun = 16;
/// Scattered elements are asked for this early, so that many cache misses overlap.
constexpr std::int64_t kAhead = 64;

std::int64_t offset_at(std::int64_t position, const Shape& shape, const Strides& strides,
                       std::size_t rank) {
  std::int64_t offset = 0;
  for (std::size_t axis = rank; axis-- > 0;) {
    offset += position % shape[axis] * strides[axis];
    position /= shape[axis];
  }
  return offset;
}

template <Direction kDirection, class Join, class T>
void move_element(T& packed, T& strided) {
  if constexpr (kDirection == Direction::Gather) {
    packed = strided;
  } else if constexpr (kDirection == Direction::Scatter) {
    strided = packed;
  } else {
    strided = static_cast<T>(Join()(strided, packed));
  }
}

template <Direction kDirection, class Join, class T>
void move_run(T* packed, T* strided, std::int64_t length, std::int64_t step) {
  if (step == 1 && length >= kLongRun) {
    if constexpr (kDirection == Direction::Gather) {
      std::copy_n(strided, length, packed);
      return;
    } else if constexpr (kDirection == Direction::Scatter) {
      std::copy_n(packed, length, strided);
      return;
    } else if constexpr (std::is_floating_point_v<T> && std::is_same_v<Join, std::plus<>>) {
      const std::array<Stream, 2> terms{
          {{strided, Stream::kAdvancing}, {packed, Stream::kAdvancing}}};
      kernels().loop(kernel::Op::Add, dtype_of<T>())(strided, terms.data(), length);
      return;
    }
  }
  for (std::int64_t i = 0; i < length; ++i) {
    move_element<kDirection, Join>(packed[i], strided[i * step]);
  }
}

/// A piece is one outer index, a strip of the last inner axis at one index of the others, and a
/// span of the list. Repeated offsets must be visited in order, so then the span is the whole list.
template <Direction kDirection, class T, class Join = std::plus<>>
void move_all(const kernel::MoveCall& call) {
  T* const packed = static_cast<T*>(call.packed->data()) + call.packed_offset;
  T* const strided = static_cast<T*>(call.strided->data()) + call.strided_offset;
  const auto* offsets = static_cast<const std::int64_t*>(call.offsets->data());
  const std::int64_t inner = product(call.inner);
  const std::int64_t run = call.inner.empty() ? 1 : call.inner.back();
  const std::int64_t step = call.inner.empty() ? 1 : call.inner_strides.back();
  const std::size_t slower_axes = call.inner.empty() ? 0 : call.inner.size() - 1;
  const bool any_order = kDirection == Direction::Gather || call.distinct;
  const std::int64_t strip =
      std::min(run, any_order ? kGrain : std::max(kLeastStrip, kGrain / call.count));
  const std::int64_t span = any_order ? std::min(call.count, ceil_div(kGrain, strip)) : call.count;
  const std::int64_t strips = ceil_div(run, strip);
  const std::int64_t spans = ceil_div(call.count, span);
  const std::int64_t runs = inner / run;

  const auto move_pieces = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t piece = begin; piece < end; ++piece) {
      const std::int64_t column = piece % strips * strip;
      const std::int64_t line = piece / strips % runs;
      const std::int64_t first = piece / strips / runs % spans * span;
      const std::int64_t outer = piece / strips / runs / spans;
      const std::int64_t last = std::min(call.count, first + span);
      const std::int64_t width = std::min(strip, run - column);
      T* near = packed + outer * call.count * inner + line * run + column;
      T* far = strided + offset_at(outer, call.outer, call.outer_strides, call.outer.size()) +
               offset_at(line, call.inner, call.inner_strides, slower_axes) + column * step;
      if (inner == 1) {
        for (std::int64_t i = first; i < last; ++i) {
          __builtin_prefetch(far + offsets[std::min(i + kAhead, last - 1)], 0, 1);
          move_element<kDirection, Join>(near[i], far[offsets[i]]);
        }
        continue;
      }
      for (std::int64_t i = first; i < last; ++i) {
        __builtin_prefetch(far + offsets[std::min(i + 2, last - 1)]);
        move_run<kDirection, Join>(near + i * inner, far + offsets[i], width, step);
      }
    }
  };
  parallel_for(product(call.outer) * spans * runs * strips, ceil_div(kGrain, span * strip),
               move_pieces);
}

/// Copies need only the size, and integers add alike whatever their sign.
template <Direction kDirection>
void move_by_size(const kernel::MoveCall& call) {
  switch (itemsize(call.dtype)) {
    case 1: move_all<kDirection, std::uint8_t>(call); break;
    case 2: move_all<kDirection, std::uint16_t>(call); break;
    case 4: move_all<kDirection, std::uint32_t>(call); break;
    case 8: move_all<kDirection, std::uint64_t>(call); break;
    default: move_all<kDirection, std::complex<double>>(call);
  }
}

void scatter_add(const kernel::MoveCall& call) {
  switch (call.dtype) {
    case DType::Bool: move_all<Direction::ScatterAdd, bool>(call); break;
    case DType::Float32: move_all<Direction::ScatterAdd, float>(call); break;
    case DType::Float64: move_all<Direction::ScatterAdd, double>(call); break;
    case DType::Complex64: move_all<Direction::ScatterAdd, std::complex<float>>(call); break;
    default: move_by_size<Direction::ScatterAdd>(call);
  }
}

/// A NaN wins, and of two equals the earlier stays.
template <class Beats>
struct Winner {
  template <class T>
  T operator()(T old, T value) const {
    return Beats()(value, old) || std::isnan(value) ? value : old;
  }
};

/// Integers multiply without their sign, so that they wrap.
template <class T, class Factor = T>
void fold_all(kernel::Fold fold, const kernel::MoveCall& call) {
  constexpr Direction kJoins = Direction::ScatterAdd;
  switch (fold) {
    case kernel::Fold::Product: move_all<kJoins, Factor, std::multiplies<>>(call); break;
    case kernel::Fold::Maximum: move_all<kJoins, T, Winner<std::greater<>>>(call); break;
    case kernel::Fold::Minimum: move_all<kJoins, T, Winner<std::less<>>>(call); break;
  }
}

void run_fold(const kernel::ScatterFold& scatter, const kernel::Operands& operands) {
  const kernel::MoveCall call(scatter, operands);
  switch (call.dtype) {
    case DType::Float32: fold_all<float>(scatter.fold, call); break;
    case DType::Float64: fold_all<double>(scatter.fold, call); break;
    case DType::Int32: fold_all<std::int32_t, std::uint32_t>(scatter.fold, call); break;
    default: fold_all<std::int64_t, std::uint64_t>(scatter.fold, call);
  }
}

void run_move(const kernel::MoveCall& call) {
  switch (call.direction) {
    case Direction::Gather: move_by_size<Direction::Gather>(call); break;
    case Direction::Scatter: move_by_size<Direction::Scatter>(call); break;
    case Direction::ScatterAdd: scatter_add(call); break;
  }
}

}  // namespace

void add_move(kernel::Backend& backend) {
  backend.add_kernel<kernel::Move>([](const kernel::Move& move, const kernel::Operands& operands) {
    run_move({move, operands});
  });
  backend.add_kernel<kernel::ScatterFold>(run_fold);
}

}  // namespace ndloom::cpu
