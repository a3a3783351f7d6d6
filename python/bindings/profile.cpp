#include "ndloom/profile.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "core/fail.h"
#include "module.h"

namespace ndloom::python {

void bind_profile(nb::module_& module) {
  nb::class_<KernelRun>(module, "KernelRun", "One kernel that ran. Times are in seconds.")
      .def_ro("kind", &KernelRun::kind)
      .def_ro("operations", &KernelRun::operations)
      .def_ro("size", &KernelRun::size)
      .def_prop_ro("device",
                   [](const KernelRun& run) { return nb::steal(from_device(run.device)); })
      .def_ro("thread", &KernelRun::thread)
      .def_ro("start", &KernelRun::start)
      .def_ro("duration", &KernelRun::duration)
      .def_ro("bytes_read", &KernelRun::bytes_read)
      .def_ro("bytes_written", &KernelRun::bytes_written)
      .def("__repr__", [](const KernelRun& run) {
        return text("<{} of {} on {}: {:.3f} ms>", run.kind, run.size, run.device,
                    run.duration * 1e3);
      });
  module.def("start_profile", start_profile);
  module.def("stop_profile", stop_profile);
  module.def("summarise", summarise);
  module.def("to_trace", to_trace);
}

}  // namespace ndloom::python
