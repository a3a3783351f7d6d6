#include "module.h"

#include "interpreter.h"
#include "optim.h"

NB_MODULE(_core, module) {
  using namespace ndloom::python;
  // Tensor classes stay registered until the process ends, and hold functions of this module.
  nanobind::set_leak_warnings(false);
  release_gil_in_waits();
  bind_dialects(module);
  bind_arguments(module);
  bind_tensor_type(module);
  bind_function_type(module);
  bind_shortcut_type(module);
  bind_overridable_type(module);
  bind_module_slots(module);
  bind_internals(module);
  bind_generator(module);
  nanobind::module_ functions = module.def_submodule("functions");
  nanobind::module_ parts = module.def_submodule("parts");
  bind_elementwise(functions);
  bind_creation(parts);
  bind_reductions(functions, parts);
  bind_manipulation(functions, parts);
  bind_linalg(functions, parts);
  bind_special(functions);
  bind_activations(functions);
  bind_losses(functions);
  bind_statistics(functions, parts);
  bind_samplers(module, parts);
  bind_solvers(functions, parts);
  bind_layers(functions, parts);
  bind_optimizers(functions, parts);
  bind_initializers(functions, parts);
  bind_windows(functions, parts);
  bind_matrices(functions, parts);
  bind_convolution(functions, parts);
  bind_pooling(functions, parts);
  bind_detection(functions);
  bind_sequences(functions, parts);
  bind_fft(functions, parts);
  bind_optim(module);
  bind_schedules(module, parts);
  bind_exchange(module);
  bind_dlpack(module);
  bind_type_info(module);
  bind_autograd(module);
  bind_profile(module);
  bind_runtime(module);
  bind_files(module);
  reword_mismatches(module);
  const auto natives = nanobind::cast<nanobind::dict>(functions.attr("__dict__").attr("copy")());
  for (const auto [name, native] : natives) {
    if (PyCallable_Check(native.ptr()) != 0) functions.attr(name) = module.attr("function")(native);
  }
}
