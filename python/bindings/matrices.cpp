// Structured matrices and rearrangements.

#include "module.h"

namespace ndloom::python {

void bind_matrices(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
