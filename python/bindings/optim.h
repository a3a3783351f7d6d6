#pragma once

#include <nanobind/nanobind.h>

namespace ndloom::python {

void bind_optim(nanobind::module_& module);

}  // namespace ndloom::python
