// Window functions.

#include "module.h"

namespace ndloom::python {

void bind_windows(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
