#include "kernel/primitives/softmax.h"

#include <algorithm>
#include <cmath>

#include "core/thread_pool.h"
#include "cpu/primitives/registration.h"
#include "cpu/primitives/row_loops.h"

namespace ndloom::cpu {
namespace {

/// Calls `body(loops, row, at)`, where `at(array)` is that row of an array like the input.
template <class Body>
void for_each_row(std::int64_t length, const kernel::Operands& operands, const Body& body) {
  with_row_loops(operands.input().dtype, [&]<class T>(const RowLoops<T>& loops) {
    parallel_for(operands.input().size / length, row_grain(2 * length),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     body(loops, row, [&](const Array& array) {
                       return reinterpret_cast<T*>(array.data()) + row * length;
                     });
                   }
                 });
  });
}

void run_softmax(const kernel::Softmax& call, const kernel::Operands& operands) {
  const bool keeps_shares = operands.outputs.size() > 1;
  const auto of_row = [&]<class T>(const RowLoops<T>& loops, std::int64_t /*row*/, auto at) {
    const T* x = at(operands.input());
    T* out = at(operands.output());
    T* shares = keeps_shares ? at(operands.output(1)) : call.logarithms ? nullptr : out;
    const auto [peak, total] = loops.softmax(x, shares, call.length);
    if (call.logarithms) {
      loops.lower(x, out, call.length, static_cast<T>(peak), static_cast<T>(std::log(total)));
    } else if (keeps_shares) {
      std::copy_n(shares, call.length, out);
    }
  };
  for_each_row(call.length, operands, of_row);
}

void run_softmax_gradient(const kernel::SoftmaxGradient& call, const kernel::Operands& operands) {
  for_each_row(call.length, operands, [&](const auto& loops, std::int64_t /*row*/, auto at) {
    (call.logarithms ? loops.log_softmax_gradient : loops.softmax_gradient)(
        at(operands.input()), at(operands.input(1)), at(operands.output()), call.length);
  });
}

void run_cross_entropy(const kernel::CrossEntropy& call, const kernel::Operands& operands) {
  const auto* classes = reinterpret_cast<const std::int64_t*>(operands.input(1).data());
  const auto of_row = [&]<class T>(const RowLoops<T>& loops, std::int64_t row, auto at) {
    T& loss = reinterpret_cast<T*>(operands.output().data())[row];
    T* slopes = operands.outputs.size() > 1 ? at(operands.output(1)) : nullptr;
    const std::int64_t chosen = classes[row];
    if (chosen == call.ignored || chosen < 0 || chosen >= call.length) {
      loss = 0;
      if (slopes != nullptr) std::fill_n(slopes, call.length, T{0});
      return;
    }
    const T* x = at(operands.input());
    const auto [peak, total] = loops.softmax(x, slopes, call.length);
    loss = static_cast<T>(peak - x[chosen] + std::log(total));
    if (slopes != nullptr) slopes[chosen] -= 1;
  };
  for_each_row(call.length, operands, of_row);
}

}  // namespace

void add_softmax(kernel::Backend& backend) {
  backend.add_kernel<kernel::Softmax>(run_softmax);
  backend.add_kernel<kernel::SoftmaxGradient>(run_softmax_gradient);
  backend.add_kernel<kernel::CrossEntropy>(run_cross_entropy);
}

}  // namespace ndloom::cpu
