#pragma once

#include <nanobind/nanobind.h>

// Each adds one file's part of the extension module.
namespace ndloom::python {

void bind_dialects(nanobind::module_& module);
void bind_arguments(nanobind::module_& module);
void bind_tensor_type(nanobind::module_& module);
void bind_method_type(nanobind::module_& module);
void bind_elementwise(nanobind::module_& module);
void bind_functions(nanobind::module_& module);
void bind_exchange(nanobind::module_& module);
void bind_autograd(nanobind::module_& module);
void bind_runtime(nanobind::module_& module);

}  // namespace ndloom::python
