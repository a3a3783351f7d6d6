// Initializers.

#include "module.h"

namespace ndloom::python {

void bind_initializers(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
