#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <type_traits>
#include <vector>

#include "arguments.h"
#include "operands.h"

// `define` binds a C++ function as it stands. Its arguments are converted under the rules of the
// first tensor among them, and its results take that tensor's class.
namespace ndloom::python {

/// A Python object that stands for a T. Its name in signatures is what the stubs are made from.
template <class T>
struct Typed {
  nb::object object;
};

template <class T>
inline constexpr auto kTypeName = nullptr;
#define NDLOOM_TYPE_NAME(name, ...) \
  template <>                       \
  inline constexpr auto kTypeName<__VA_ARGS__> = nb::detail::const_name(name)
NDLOOM_TYPE_NAME("T", Tensor);
NDLOOM_TYPE_NAME("T", std::optional<Tensor>);
NDLOOM_TYPE_NAME("Sequence[T]", std::vector<Tensor>);
NDLOOM_TYPE_NAME("T | complex", Operand);
NDLOOM_TYPE_NAME("T | complex", std::optional<Operand>);
NDLOOM_TYPE_NAME("complex", Scalar);
NDLOOM_TYPE_NAME("int | Sequence[int]", Dims);
NDLOOM_TYPE_NAME("int | Sequence[int]", Axes);
NDLOOM_TYPE_NAME("DTypeLike", DType);
NDLOOM_TYPE_NAME("DTypeLike", std::optional<DType>);
NDLOOM_TYPE_NAME("DeviceLike", Device);
NDLOOM_TYPE_NAME("DeviceLike", std::optional<Device>);
#undef NDLOOM_TYPE_NAME

template <class T>
concept Converted = !std::is_null_pointer_v<decltype(kTypeName<T>)>;
/// nanobind converts the plain types itself.
template <class T>
using Parameter = std::conditional_t<Converted<T>, Typed<T>, T>;

/// One call of a bound function.
class Invocation {
 public:
  explicit Invocation(std::string_view name) : name_(name) {}

  template <class T>
  void notice(const T& /*plain*/) {}
  template <class T>
  void notice(const Typed<T>& argument) {
    if (first_ == nullptr) find_first(argument.object, std::is_same_v<T, std::vector<Tensor>>);
  }
  void notice(const ClassArgument& cls) { dialect_ = cls.dialect; }
  const Dialect& dialect() const { return dialect_ != nullptr ? *dialect_ : native_dialect(); }

  template <class T>
  const T& convert(const T& plain) {
    return plain;
  }
  template <class T>
  T convert(const Typed<T>& argument) {
    return convert(argument.object, std::type_identity<T>());
  }

  PyObject* result(Tensor value) const;
  PyObject* result(const std::vector<Tensor>& values) const;

 private:
  template <class T>
  std::optional<T> convert(nb::handle value, std::type_identity<std::optional<T>> /*type*/) {
    if (value.is_none()) return std::nullopt;
    return convert(value, std::type_identity<T>());
  }
  Tensor convert(nb::handle value, std::type_identity<Tensor> /*type*/);
  std::vector<Tensor> convert(nb::handle value, std::type_identity<std::vector<Tensor>> /*type*/);
  Operand convert(nb::handle value, std::type_identity<Operand> /*type*/);
  Scalar convert(nb::handle value, std::type_identity<Scalar> /*type*/);
  Dims convert(nb::handle value, std::type_identity<Dims> /*type*/);
  Axes convert(nb::handle value, std::type_identity<Axes> /*type*/);
  static DType convert(nb::handle value, std::type_identity<DType> /*type*/);
  static Device convert(nb::handle value, std::type_identity<Device> /*type*/);
  void find_first(nb::handle value, bool is_sequence);

  std::string_view name_;
  TensorObject* first_ = nullptr;
  const Dialect* dialect_ = nullptr;
  /// Tensors that operands refer to.
  std::vector<std::unique_ptr<Operands>> held_;
};

template <class Result, class... Arguments, class... Extra>
void define(nb::module_& module, const char* name, Result (*function)(Arguments...),
            const Extra&... extra) {
  const auto adapted = [=](const Parameter<std::decay_t<Arguments>>&... arguments) {
    Invocation invocation(name);
    (invocation.notice(arguments), ...);
    return Typed<Result>{call(invocation.dialect(), [&] {
      return invocation.result(function(invocation.convert(arguments)...));
    })};
  };
  module.def(name, adapted, extra...);
}

}  // namespace ndloom::python

namespace nanobind::detail {

// NOLINTBEGIN(readability-identifier-naming)
template <class T>
struct type_caster<ndloom::python::Typed<T>> {
  NB_TYPE_CASTER(ndloom::python::Typed<T>, ndloom::python::kTypeName<T>)
  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = borrow(source);
    return true;
  }
  static handle from_cpp(const Value& result, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return result.object.inc_ref();
  }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace nanobind::detail
