#include "module.h"

namespace ndloom::python {

void bind_pooling(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
