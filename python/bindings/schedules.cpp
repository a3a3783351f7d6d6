// Schedules of learning rates.

#include "ndloom/schedules.h"

#include <nanobind/stl/function.h>

#include "adapter.h"
#include "file_values.h"
#include "module.h"
#include "nn/schedulers.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

void bind_plateau(nb::module_& module) {
  using optim::Plateau;
  nb::class_<Plateau>(module, "Plateau")
      .def("__init__",
           [](Plateau* self, double factor, std::int64_t patience, double threshold, bool relative,
              std::int64_t cooldown, double min_lr, bool maximize) {
             new (self)
                 Plateau({factor, patience, threshold, relative, cooldown, min_lr, maximize});
           })
      .def("step", nb::overload_cast<std::vector<double>, double>(&Plateau::step))
      .def("save", [](const Plateau& self,
                      nb::handle revive) { return from_value(self.state_dict(), revive); })
      .def(
          "load",
          [](Plateau& self, nb::handle saved, nb::handle describe) {
            self.load_state_dict(to_value(saved, describe));
          },
          "saved"_a.none(), "describe"_a);
}

}  // namespace

void bind_schedules(nb::module_& module, nb::module_& /*parts*/) {
  namespace schedules = optim::schedules;
  nb::module_ makers = module.def_submodule("schedules");
  makers.def("step_decay", schedules::step_decay);
  makers.def("multi_step", schedules::multi_step);
  makers.def("exponential", schedules::exponential);
  makers.def("linear", schedules::linear);
  makers.def("polynomial", schedules::polynomial);
  makers.def("cosine", schedules::cosine);
  makers.def("cosine_restarts", schedules::cosine_restarts);
  makers.def("one_cycle",
             [](std::int64_t steps, double rise, double start, double end, bool linear) {
               return schedules::one_cycle(steps, {rise, start, end, linear});
             });
  makers.def("warm_up", schedules::warm_up, "steps"_a, "then"_a.none(), "start"_a);
  module.def("scheduled_rates", optim::scheduled_rates);
  module.def(
      "read_scheduler_state",
      [](nb::handle saved, std::size_t groups, nb::handle describe) {
        return optim::read_scheduler_state(to_value(saved, describe), groups);
      },
      "saved"_a.none(), "groups"_a, "describe"_a);
  bind_plateau(module);
}

}  // namespace ndloom::python
