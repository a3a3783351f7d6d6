// Optimizer steps.

#include "module.h"

namespace ndloom::python {

void bind_optimizers(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
