#include "operands.h"

#include <nanobind/stl/string.h>

#include <array>
#include <cmath>
#include <string>

#include "adapter.h"
#include "core/element.h"
#include "core/fail.h"
#include "data.h"
#include "module.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ops/elementwise/apply.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom::python {
namespace {

using kernel::Op;
using namespace nb::literals;

/// The one dtype of the tensors among `operands`, to which the numbers are cut down.
std::optional<DType> fix_dtype(std::span<Operand> operands, std::string_view operation) {
  std::optional<DType> dtype;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) continue;
    if (dtype && *dtype != operand.tensor().dtype()) {
      fail(ErrorKind::DType, "{}: the operands have different dtypes, {} and {}", operation, *dtype,
           operand.tensor().dtype());
    }
    dtype = operand.tensor().dtype();
  }
  for (Operand& operand : operands) {
    if (operand.is_tensor() || !dtype || kind_of(*dtype) >= operand.scalar().kind()) continue;
    operand = decode(encode(operand.scalar(), *dtype, operation).bytes.data(), *dtype);
  }
  return dtype;
}

/// Lets the gradient of `rounded` reach `exact`, if that was computed from tracked integers.
Tensor with_gradient_of(const Tensor& exact, Tensor rounded) {
  if (is_tracked(exact) && !is_tracked(rounded)) {
    record("astype", rounded, {&exact}, [](Node&, std::size_t, const Tensor& g) { return g; });
  }
  return rounded;
}

Tensor apply_in_one_dtype(Op op, std::span<Operand> operands) {
  if (operands.size() == 2 && operands[0].is_tensor() != operands[1].is_tensor()) {
    const std::size_t number = operands[0].is_tensor() ? 1 : 0;
    wrap_integer(operands[number], operands[1 - number].tensor().dtype(), op);
  }
  const auto dtype = fix_dtype(operands.subspan(op == Op::Where ? 1 : 0), kernel::info(op).name);
  if (dtype == DType::Bool && op <= Op::Pow) {
    fail(ErrorKind::DType, "{}: not defined for bool", kernel::info(op).name);
  }
  const bool truncates = op == Op::Divide && dtype && is_integer(*dtype);
  Tensor computed = ops::apply(truncates ? Op::TruncDivide : op, operands);
  if (truncates && is_tracked(computed)) {
    return with_gradient_of(ops::apply(op, operands), computed.detach());
  }
  if (!dtype || *dtype == computed.dtype()) return computed;
  return with_gradient_of(computed, computed.astype(*dtype));
}

std::string_view label_of(Op op, std::span<const Operand> operands) {
  if (!operands[0].is_tensor()) {
    if (op == Op::Subtract) return "number_subtract";
    if (op == Op::Divide) return "number_divide";
    if (op == Op::Pow) return "number_pow";
  }
  return op == Op::Pow && operands[1].is_tensor() ? "pow_tensor" : kernel::info(op).name;
}

/// Whether the native rules give a write of real floats into `out` the meaning of `fixed_dtype`.
bool keeps_dtype(Op op, std::span<Operand> operands, const Tensor& out) {
  return is_float(out.dtype()) && op != Op::Where &&
         fix_dtype(operands, kernel::info(op).name) == out.dtype();
}

template <std::size_t kArity>
Typed<Tensor> call_function(Op op, const std::array<PyObject*, kArity>& arguments,
                            const std::optional<TensorArgument>& out) {
  const Dialect& dialect = out ? out->dialect() : dialect_of(arguments);
  nb::object result =
      call(dialect, [&] { return apply(dialect, op, arguments, out ? out->object : nullptr); });
  if (!result.is(Py_NotImplemented)) return {std::move(result)};
  std::string types;
  for (PyObject* argument : arguments) {
    types += text("{}{}", types.empty() ? "" : ", ", Py_TYPE(argument)->tp_name);
  }
  fail(ErrorKind::DType, "{}: expected tensors or numbers, not ({})", kernel::info(op).name, types);
}

void bind_row(nb::module_& module, Op op) {
  using Out = const std::optional<TensorArgument>&;
  using Value = const Typed<Operand>&;
  const kernel::OpInfo& info = kernel::info(op);
  const std::string name(info.name);
  const std::string summary(info.summary);
  const auto bind = [&](const auto& function, auto... parameters) {
    module.def(name.c_str(), function, parameters..., nb::kw_only(), "out"_a = nb::none(),
               summary.c_str());
  };
  if (info.arity == 1) {
    bind([op](const Typed<Tensor>& x,
              Out out) { return call_function<1>(op, {x.object.ptr()}, out); },
         "x"_a);
  } else if (info.arity == 2) {
    bind([op](Value a, Value b,
              Out out) { return call_function<2>(op, {a.object.ptr(), b.object.ptr()}, out); },
         "a"_a, "b"_a);
  } else {
    const bool chooses = kernel::is_condition(op, 0);
    bind(
        [op](Value a, Value b, Value c, Out out) {
          return call_function<3>(op, {a.object.ptr(), b.object.ptr(), c.object.ptr()}, out);
        },
        nb::arg(chooses ? "condition" : "a"), nb::arg(chooses ? "a" : "b"),
        nb::arg(chooses ? "b" : "c"));
  }
}

}  // namespace

Operands::Operands(std::span<PyObject* const> values, const Tensor* peer) {
  for (PyObject* value : values) {
    const TensorObject* object = as_tensor_object(value);
    if (object == nullptr) {
      operands_.emplace_back();
      continue;
    }
    const Tensor& held = held_[operands_.size()] = object->held();
    operands_.emplace_back(held);
    // `where` starts with a condition, whose dtype says nothing about the others.
    if (peer == nullptr || array_of(*peer).dtype == DType::Bool) peer = &held;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!operands_[i].is_tensor()) understood_ &= convert(i, values[i], peer);
  }
}

bool Operands::convert(std::size_t index, PyObject* value, const Tensor* peer) {
  if (const auto number = as_number(value, peer != nullptr && is_inexact(peer->dtype()))) {
    operands_[index] = *number;
    return true;
  }
  Tensor& held = held_[index];
  if (PyList_Check(value) || PyTuple_Check(value)) {
    held =
        from_nested(value, {peer == nullptr ? std::nullopt : std::optional(peer->dtype()), true});
  } else if (!PyBytes_Check(value)) {
    held = as_array(value, std::nullopt);
  }
  if (!held.defined()) return false;
  if (held.ndim() == 0) {
    operands_[index] = held.item();
  } else {
    if (peer != nullptr) held = held.to(peer->device());
    operands_[index] = held;
  }
  return true;
}

const Dialect& dialect_of(std::span<PyObject* const> arguments) {
  for (PyObject* argument : arguments) {
    if (const TensorObject* object = as_tensor_object(argument)) return *object->dialect;
  }
  return native_dialect();
}

PyObject* apply(const Dialect& dialect, Op op, std::span<PyObject* const> arguments,
                TensorObject* out) {
  Operands operands(arguments, nullptr);
  if (!operands.understood()) Py_RETURN_NOTIMPLEMENTED;
  op = dialect.operations[static_cast<std::size_t>(op)];
  const auto narrowed = dialect.promotion ? operands.promote(dialect, op) : std::nullopt;
  if (out == nullptr) {
    if (narrowed) return wrap(dialect, ops::apply(op, operands.all()).astype(*narrowed));
    Tensor result = dialect.fixed_dtype ? apply_in_one_dtype(op, operands.all())
                                        : ops::apply(op, operands.all());
    if (result.impl().node != nullptr) label_result(result, label_of(op, operands.all()));
    return wrap(dialect, std::move(result));
  }
  const std::string_view name = kernel::info(op).name;
  const Tensor target = out->held();
  check_write(dialect, target, name);
  if (dialect.fixed_dtype && !keeps_dtype(op, operands.all(), target)) {
    const Tensor result = apply_in_one_dtype(op, operands.all());
    std::array<Operand, 2> both{target, result};
    fix_dtype(both, name);
    ops::check_result_fits(target, result.shape(), result.dtype(), name);
    ops::assign(target, result, name);
  } else {
    ops::apply_into(op, operands.all(), target);
  }
  return out->new_reference();
}

PyObject* multiply_matrices(const Dialect& dialect, PyObject* a, PyObject* b, TensorObject* out) {
  Operands converted(std::array{a, b}, nullptr);
  const std::span<Operand> operands = converted.all();
  if (!converted.understood() || !operands[0].is_tensor() || !operands[1].is_tensor()) {
    Py_RETURN_NOTIMPLEMENTED;
  }
  if (dialect.fixed_dtype || dialect.promotion) fix_dtype(operands, "matmul");
  if (out == nullptr) {
    Tensor result = matmul(operands[0].tensor(), operands[1].tensor());
    label_result(result, "matmul");
    return wrap_result(dialect, std::move(result));
  }
  const Tensor target = out->held();
  check_write(dialect, target, "matmul");
  matmul(operands[0].tensor(), operands[1].tensor(), target);
  return out->new_reference();
}

void check_write(const Dialect& dialect, const Tensor& out, std::string_view operation) {
  if (dialect.records_in_scope && is_grad_enabled() && out.requires_grad() &&
      !node_of(out)->is_forgotten()) {
    fail(ErrorKind::Autograd, "{}: an array in a graph cannot be written in place while recording",
         operation);
  }
}

void bind_elementwise(nb::module_& module) {
  nb::dict arities;
  for (std::size_t row = 0; row < kernel::kPublicOpCount; ++row) {
    bind_row(module, static_cast<Op>(row));
    const kernel::OpInfo& info = kernel::kOps[row];
    arities[nb::str(info.name.data(), info.name.size())] = info.arity;
  }
  module.attr("_ARITIES") = arities;
  module.def(
      "matmul",
      [](const Typed<Tensor>& left, const Typed<Tensor>& right,
         const std::optional<TensorArgument>& out) {
        PyObject* a = left.object.ptr();
        PyObject* b = right.object.ptr();
        const Dialect& dialect = dialect_of(std::array{a, b});
        return Typed<Tensor>{call(dialect, [&] {
          PyObject* result = multiply_matrices(dialect, a, b, out ? out->object : nullptr);
          if (result != Py_NotImplemented) return result;
          Py_DECREF(result);
          fail(ErrorKind::DType, "matmul: expected two tensors, not {} and {}", Py_TYPE(a)->tp_name,
               Py_TYPE(b)->tp_name);
        })};
      },
      "a"_a, "b"_a, nb::kw_only(), "out"_a = nb::none(),
      "The matrix product. Leading axes broadcast; a vector is a row on the left and a column on "
      "the right.");
}

}  // namespace ndloom::python
