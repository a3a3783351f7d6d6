#include "module.h"

namespace ndloom::python {

void bind_convolution(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
