#include "kernel/program_builder.h"

#include <cstdlib>

#include "core/promotion.h"

namespace ndloom::kernel {
namespace {

/// Below these lengths a strided walk stays in cache without tiles.
constexpr std::int64_t kLeastTiledColumns = 64;
constexpr std::int64_t kLeastTiledRows = 4;

/// The dtype that a reduction's kernels take.
DType reduced_dtype(ReduceOp op, DType dtype) {
  return accumulates(op) && !is_inexact(dtype) ? DType::Int64 : compute_dtype(dtype);
}

}  // namespace

void merge_axes(Shape& shape, const SmallVector<Strides*, 8>& strides) {
  std::size_t kept = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t length = shape[axis];
    if (length == 1) continue;
    const bool merges = kept > 0 && std::ranges::all_of(strides, [&](const Strides* each) {
                          return (*each)[kept - 1] == (*each)[axis] * length;
                        });
    if (merges) {
      shape[kept - 1] *= length;
    } else {
      shape[kept++] = length;
    }
    for (Strides* each : strides) (*each)[kept - 1] = (*each)[axis];
  }
  shape.resize(kept);
  for (Strides* each : strides) each->resize(kept);
}

ProgramBuilder::ProgramBuilder(Program& program, const Shape& shape) : program_(program) {
  program.shape = shape;
  program.size = product(shape);
}

void ProgramBuilder::add(const Operation& operation, bool store) {
  const Value result = apply(operation);
  if (operation.reduction != nullptr) {
    reduce(operation, result);
  } else {
    write(*operation.out, cast(result, operation.out->dtype), store);
  }
}

Value ProgramBuilder::append(const Step& step) {
  program_.steps.push_back(step);
  return static_cast<Value>(program_.steps.size() - 1);
}

ProgramBuilder::Known* ProgramBuilder::find(const Array& array) {
  if (array.storage == nullptr) return nullptr;
  for (Known& known : known_) {
    if (known.array->storage == array.storage && same_elements(*known.array, array)) return &known;
  }
  return nullptr;
}

Access ProgramBuilder::access_to(const Array& array) const {
  return {array.storage, array.dtype, array.offset,
          broadcast_strides(array.shape, array.strides, program_.shape)};
}

Value ProgramBuilder::read(const Argument& argument) {
  const DType dtype = argument.dtype();
  if (argument.array == nullptr) {
    const auto index = static_cast<Value>(program_.constants.size());
    program_.constants.push_back(argument.constant);
    return append({Step::Kind::Constant, Op::Positive, dtype, dtype, {index}});
  }
  if (const Known* known = find(*argument.array)) return known->value;
  const auto index = static_cast<Value>(program_.inputs.size());
  program_.inputs.emplace_back(access_to(*argument.array));
  const Value value = append({Step::Kind::Load, Op::Positive, dtype, dtype, {index}});
  known_.push_back({argument.array, value, -1});
  return value;
}

Value ProgramBuilder::cast(Value value, DType dtype) {
  const DType source = program_.steps[value].dtype;
  if (source == dtype) return value;
  return append({Step::Kind::Cast, Op::Positive, dtype, source, {value}});
}

Value ProgramBuilder::apply(const Operation& operation) {
  const Op op = operation.op;
  if (op == Op::Positive) return cast(read(operation.arguments[0]), operation.dtype);
  const DType computed = compute_dtype(operation.dtype);
  Step step{Step::Kind::Apply, op, info(op).result_dtype(computed), computed, {}};
  for (std::size_t i = 0; i < operation.arity(); ++i) {
    const DType dtype = argument_dtype(op, i, operation.dtype);
    step.arguments[i] = cast(cast(read(operation.arguments[i]), dtype), compute_dtype(dtype));
  }
  // Rounding a half type after every operation keeps fused and unfused results the same.
  return cast(append(step), info(op).result_dtype(operation.dtype));
}

void ProgramBuilder::write(const Array& array, Value value, bool store) {
  Known* known = find(array);
  if (known == nullptr) known = &known_.emplace_back(Known{&array, value, -1});
  known->value = value;
  if (!store) return;
  if (known->output >= 0) {
    program_.outputs[known->output].value = value;
    return;
  }
  known->output = static_cast<int>(program_.outputs.size());
  program_.outputs.emplace_back(Output{access_to(array), value});
}

void ProgramBuilder::reduce(const Operation& operation, Value value) {
  const Reduction& reduction = *operation.reduction;
  const Array& out = *operation.out;
  const Shape& shape = program_.shape;
  ReducedOutput& reduced = program_.reduced.emplace(
      ReducedOutput{reduction.op, cast(value, reduced_dtype(reduction.op, operation.dtype)), 1, 1,
                    1, Shape(), Access{out.storage, out.dtype, out.offset, Strides()}});

  // Kept axes that are faster than every reduced one stay innermost; the others go first.
  std::size_t inner_start = shape.size();
  while (inner_start > 0 && !contains(reduction.axes, reduction.order[inner_start - 1])) {
    --inner_start;
  }
  const auto keep = [&](std::int64_t axis, std::int64_t& count) {
    reduction_order_.push_back(axis);
    count *= shape[axis];
    reduced.shape.push_back(shape[axis]);
    reduced.access.strides.push_back(out.strides[axis]);
  };
  for (std::size_t i = 0; i < inner_start; ++i) {
    if (!contains(reduction.axes, reduction.order[i])) keep(reduction.order[i], reduced.outer);
  }
  for (std::size_t i = 0; i < shape.size(); ++i) {
    // Positions are counted in row-major order, however the input lies in memory.
    const std::int64_t axis =
        finds_position(reduction.op) ? static_cast<std::int64_t>(i) : reduction.order[i];
    if (!contains(reduction.axes, axis)) continue;
    reduction_order_.push_back(axis);
    reduced.length *= shape[axis];
  }
  for (std::size_t i = inner_start; i < shape.size(); ++i) keep(reduction.order[i], reduced.inner);
  if (reduced.length <= 1) reduced.outer *= std::exchange(reduced.inner, 1);
  merge_axes(reduced.shape, {&reduced.access.strides});
}

void ProgramBuilder::reorder(const Dims& order, const SmallVector<Strides*, 8>& strides) {
  if (std::ranges::is_sorted(order)) return;
  program_.shape = permuted(program_.shape, order);
  for (Strides* each : strides) *each = permuted(*each, order);
}

void ProgramBuilder::arrange_tiles(const SmallVector<Strides*, 8>& strides) {
  const std::int64_t rank = std::ssize(program_.shape);
  if (rank < 2 || program_.shape.back() < kLeastTiledColumns) return;
  for (const Access& input : program_.inputs) {
    if (input.storage == nullptr || std::abs(input.strides.back()) <= 1) continue;
    for (std::int64_t fastest = 0; fastest < rank - 1; ++fastest) {
      if (std::abs(input.strides[fastest]) != 1 || program_.shape[fastest] < kLeastTiledRows) {
        continue;
      }
      Dims order;
      for (std::int64_t axis = 0; axis < rank; ++axis) {
        if (axis == rank - 1) order.push_back(fastest);
        if (axis != fastest) order.push_back(axis);
      }
      reorder(order, strides);
      program_.transposes = true;
      return;
    }
  }
}

void ProgramBuilder::finish() {
  SmallVector<Strides*, 8> strides;
  for (Output& output : program_.outputs) strides.push_back(&output.access.strides);
  for (Access& input : program_.inputs) strides.push_back(&input.strides);
  if (program_.reduced) {
    reorder(reduction_order_, strides);
  } else if (!program_.outputs.empty() && program_.shape.size() > 1) {
    reorder(memory_order(program_.shape, *strides[0]), strides);
  }
  merge_axes(program_.shape, strides);
  if (!program_.reduced) arrange_tiles(strides);
}

}  // namespace ndloom::kernel
