// Layers and distances.

#include "module.h"

namespace ndloom::python {

void bind_layers(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
