#include "module.h"

namespace ndloom::python {

void bind_schedules(nanobind::module_& /*module*/, nanobind::module_& /*parts*/) {}

}  // namespace ndloom::python
