#pragma once

#include <type_traits>

#include "adapter.h"
#include "ndloom/random.h"

namespace ndloom::python {

/// Gives a function that makes a tensor the form that `define` needs: the class to make comes
/// first, and a generator is a pointer.
template <auto kFunction>
struct Drawing;

template <class... Arguments, Tensor (*kFunction)(Arguments...)>
struct Drawing<kFunction> {
  template <class T>
  using Passed = std::conditional_t<std::is_same_v<T, random::Generator&>, random::Generator*, T>;

  static random::Generator& received(random::Generator* generator) { return *generator; }
  template <class T>
  static const T& received(const T& argument) {
    return argument;
  }
  static Tensor call(ClassArgument /*cls*/, Passed<Arguments>... arguments) {
    return kFunction(received(arguments)...);
  }
};

/// Binds a function of a shape, the parameters called `names`, a dtype, a device and a generator.
template <auto kFunction, class... Names>
void define_sampler(nb::module_& module, const char* name, const char* doc, Names... names) {
  define(module, name, Drawing<kFunction>::call, nb::arg("cls"), nb::arg("shape"),
         nb::arg(names)..., nb::arg("dtype").none(), nb::arg("device").none(), nb::arg("generator"),
         doc);
}

}  // namespace ndloom::python
