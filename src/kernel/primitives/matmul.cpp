#include "kernel/primitives/matmul.h"

#include <algorithm>
#include "core/geometry.h"
#include "kernel/program.h"

namespace ndloom::kernel {
namespace {

/// Multiply-adds that take about as long as one elementwise operation on one element.
constexpr double kProductsPerWork = 64;

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Matrices matrices_of(const Array& array, const Shape& batch) {
  const std::size_t rank = array.shape.size();
  return {array.storage,
          array.dtype,
          array.offset,
          batch.empty() ? Strides()
                        : broadcast_strides(batch_of(array.shape), batch_of(array.strides), batch),
          array.strides[rank - 2],
          array.strides[rank - 1]};
}

/// Many matrices times one are a single tall product, if their rows are evenly spaced.
void fold_batch_into_rows(MatmulCall& call) {
  if (call.batch.empty()) return;
  if (std::ranges::any_of(call.b.batch_strides, [](auto stride) { return stride != 0; })) return;
  Shape rows = call.batch;
  Strides strides = call.a.batch_strides;
  rows.push_back(call.m);
  strides.push_back(call.a.row_stride);
  merge_axes(rows, {&strides});
  if (rows.size() != 1) return;
  call.m = rows[0];
  call.a.row_stride = strides[0];
  call.batch = call.a.batch_strides = call.b.batch_strides = {};
}

}  // namespace

MatmulCall::MatmulCall(const Operands& operands)
    : dtype(operands.output().dtype),
      batch(batch_of(operands.output().shape)),
      m(operands.output().shape[batch.size()]),
      n(operands.output().shape.back()),
      k(operands.input(0).shape.back()),
      a(matrices_of(operands.input(0), batch)),
      b(matrices_of(operands.input(1), batch)),
      out(operands.output().storage) {
  fold_batch_into_rows(*this);
}

std::int64_t Matmul::work(const Operands& operands) {
  const Array& a = operands.input(0);
  const Array& out = operands.output();
  const double rate = kind_of(out.dtype) == DTypeKind::Float ? kProductsPerWork : 2;
  const double share = a.shape[a.shape.size() - 2] == 1 ? 1 : 0.25;
  const double work = static_cast<double>(out.size) * static_cast<double>(a.shape.back()) / rate +
                      static_cast<double>(a.size + operands.input(1).size) * share;
  return static_cast<std::int64_t>(std::min(work, 1e18));
}

Summary Matmul::summary(const Operands& operands) {
  const MatmulCall call(operands);
  Dims lengths = call.batch;
  for (const std::int64_t length : {call.m, call.k, call.n}) lengths.push_back(length);
  return summarise_whole("matmul", operands, lengths);
}

}  // namespace ndloom::kernel
