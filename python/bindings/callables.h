#pragma once

#include <vector>

#include "arguments.h"

// Python's callables on the tape, and how Python's collector comes to see them there.
namespace ndloom::python {

/// A reference that a node holds to a Python function of tensors of one dialect.
class Callable {
 public:
  Callable(const Dialect& dialect, nb::callable function);
  Callable(const Callable& other);
  Callable& operator=(const Callable&) = delete;
  ~Callable();

  /// As a `GradientHook`.
  Tensor operator()(const Tensor& gradient) const;
  /// As a `Backward`.
  Tensors operator()(const Tensors& saved, const Tensors& gradients) const;
  PyObject* function() const { return function_.ptr(); }

 private:
  const Dialect* dialect_;
  nb::callable function_;
};

/// For `tp_traverse`: visits what the tape holds on behalf of this one handle.
int visit_tape(const Tensor& x, visitproc visit, void* argument);

/// A list of instances of the dialect's class, with None for an undefined tensor.
nb::list wrap_all(const Dialect& dialect, const Tensors& tensors);
Tensors unwrap(const std::vector<std::optional<TensorArgument>>& arguments);

}  // namespace ndloom::python
