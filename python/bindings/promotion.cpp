// The dtype and device in which operands meet, for a dialect with rules of its own.

#include <algorithm>

#include "core/element.h"
#include "core/fail.h"
#include "operands.h"
#include "tensor/impl.h"

namespace ndloom::python {
namespace {

using kernel::Op;

constexpr std::array<std::string_view, 4> kKindNames{"bool", "int", "float", "complex"};

DType meet(const Promotion& table, DType a, DType b, Op op) {
  const auto found = table.of_tensors[static_cast<std::size_t>(a)][static_cast<std::size_t>(b)];
  if (!found) fail(ErrorKind::DType, "{}: {} and {} do not meet", kernel::info(op).name, a, b);
  return *found;
}

DType meet(const Promotion& table, DType a, DTypeKind number, Op op) {
  const auto kind = static_cast<std::size_t>(number);
  const auto found = table.with_number[static_cast<std::size_t>(a)][kind];
  if (!found) {
    fail(ErrorKind::DType, "{}: {} does not meet a Python {}", kernel::info(op).name, a,
         kKindNames[kind]);
  }
  return *found;
}

/// Empty if there is no tensor among the operands.
std::optional<DType> common_dtype(const Promotion& table, bool weak_rank_zero, Op op,
                                  std::span<Operand> operands) {
  std::optional<DType> strong;
  std::optional<DType> weak;
  std::optional<DTypeKind> number;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) {
      number = std::max(number.value_or(DTypeKind::Bool), operand.scalar().kind());
      continue;
    }
    const Tensor& x = operand.tensor();
    std::optional<DType>& group = weak_rank_zero && x.ndim() == 0 ? weak : strong;
    group = group && *group != x.dtype() ? meet(table, *group, x.dtype(), op) : x.dtype();
  }
  if (!strong && !weak) return std::nullopt;
  DType dtype = strong ? *strong : *weak;
  if (weak && kind_of(*weak) > kind_of(dtype)) {
    dtype = is_float(dtype) ? meet(table, dtype, DTypeKind::Complex, op) : *weak;
  }
  if (number) dtype = meet(table, dtype, *number, op);
  const bool needs_floats = (kernel::info(op).accepted & kernel::kExact) == 0;
  return needs_floats && !is_inexact(dtype) ? meet(table, dtype, DTypeKind::Float, op) : dtype;
}

/// Whether operands that are equal modulo the dtype's range give equal results.
constexpr bool is_modular(Op op) {
  return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::BitwiseAnd ||
         op == Op::BitwiseOr || op == Op::BitwiseXor;
}

/// The usual case: tensors of one device and one full-width float dtype, which real numbers keep.
bool is_settled(const Promotion& table, std::span<const Operand> operands) {
  const Array* first = nullptr;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) {
      if (operand.scalar().kind() == DTypeKind::Complex) return false;
      continue;
    }
    const Array& array = array_of(operand.tensor());
    if (first == nullptr) first = &array;
    if (array.dtype != first->dtype || array.device() != first->device()) return false;
  }
  if (first == nullptr || !is_float(first->dtype) || is_half(first->dtype)) return false;
  const auto& with_number = table.with_number[static_cast<std::size_t>(first->dtype)];
  return std::all_of(with_number.begin(), with_number.end() - 1,
                     [&](const auto& dtype) { return dtype == first->dtype; });
}

bool is_scaling(Op op, std::span<Operand> operands) {
  return (op == Op::Multiply || op == Op::Divide) &&
         std::ranges::any_of(operands, [](const Operand& operand) {
           return !operand.is_tensor() || operand.tensor().ndim() == 0;
         });
}

}  // namespace

void wrap_integer(Operand& number, DType dtype, Op op) {
  const Scalar& value = number.scalar();
  if (!is_modular(op) || !value.is_exact() || value.fits(dtype)) return;
  const std::uint64_t bits = value.is_negative()
                                 ? static_cast<std::uint64_t>(value.to<std::int64_t>())
                                 : value.to<std::uint64_t>();
  number = decode(&bits, dtype);
}

void Operands::replace(std::size_t index, Tensor tensor) {
  held_[index] = std::move(tensor);
  operands_[index] = held_[index];
}

void Operands::move_to(Device device) {
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (!operands_[i].is_tensor() || operands_[i].tensor().device() == device) continue;
    replace(i, operands_[i].tensor().to(device));
  }
}

void Operands::bring_rank_zero_along() {
  std::optional<Device> gpu;
  for (const Operand& operand : all()) {
    if (!operand.is_tensor()) continue;
    const Device device = operand.tensor().device();
    if (device.is_cpu() ? operand.tensor().ndim() > 0 : gpu.value_or(device) != device) return;
    if (!device.is_cpu()) gpu = device;
  }
  if (gpu) move_to(*gpu);
}

std::optional<DType> Operands::promote(const Dialect& dialect, Op op) {
  if (!dialect.promotion || is_settled(*dialect.promotion, all())) return std::nullopt;
  if (dialect.weak_rank_zero && operands_.size() > 1) bring_rank_zero_along();
  const kernel::OpInfo& info = kernel::info(op);
  if (info.accepted == kernel::kBools) return std::nullopt;
  const std::size_t first = kernel::is_condition(op, 0) ? 1 : 0;
  std::optional<DType> dtype =
      common_dtype(*dialect.promotion, dialect.weak_rank_zero, op, all().subspan(first));
  if (!dtype) return std::nullopt;
  std::optional<DType> narrowed;
  if (is_half(*dtype) && dialect.scales_halves_in_float && is_scaling(op, all())) {
    narrowed = dtype;
    dtype = DType::Float32;
  }
  for (std::size_t i = first; i < operands_.size(); ++i) {
    const Operand& operand = operands_[i];
    if (!operand.is_tensor()) {
      if (dialect.wraps_integers) wrap_integer(operands_[i], *dtype, op);
      continue;
    }
    const DType own = operand.tensor().dtype();
    // The native rules compare integers exactly, which rounding or wrapping them would spoil.
    const bool stays_exact = info.result == kernel::ResultRule::Bool && is_integer(own);
    if (own != *dtype && !stays_exact) replace(i, operand.tensor().astype(*dtype));
  }
  return narrowed;
}

}  // namespace ndloom::python
