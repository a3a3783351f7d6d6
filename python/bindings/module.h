#pragma once

#include <nanobind/nanobind.h>

// Each adds one file's part of the extension module.
namespace ndloom::python {

/// A type whose instances are called by vectorcall, bind as methods and pickle by name.
nanobind::object new_function_type(const char* name, int size, newfunc create, destructor release,
                                   PyMemberDef* own_members, PyGetSetDef* properties);

/// Call once the functions of a module, its submodules and its classes are all defined.
void reword_mismatches(nanobind::handle scope);

void bind_dialects(nanobind::module_& module);
void bind_arguments(nanobind::module_& module);
void bind_tensor_type(nanobind::module_& module);
void bind_function_type(nanobind::module_& module);
void bind_shortcut_type(nanobind::module_& module);
void bind_overridable_type(nanobind::module_& module);
void bind_module_slots(nanobind::module_& module);
void bind_internals(nanobind::module_& module);
void bind_elementwise(nanobind::module_& module);
void bind_generator(nanobind::module_& module);
void bind_creation(nanobind::module_& module);
/// `module` gets the functions that users call as they are, and `parts` those that Python wraps.
void bind_reductions(nanobind::module_& module, nanobind::module_& parts);
void bind_manipulation(nanobind::module_& module, nanobind::module_& parts);
void bind_linalg(nanobind::module_& module, nanobind::module_& parts);
void bind_special(nanobind::module_& module);
void bind_activations(nanobind::module_& module);
void bind_losses(nanobind::module_& module);
void bind_statistics(nanobind::module_& module, nanobind::module_& parts);
void bind_samplers(nanobind::module_& module, nanobind::module_& parts);
void bind_solvers(nanobind::module_& module, nanobind::module_& parts);
void bind_layers(nanobind::module_& module, nanobind::module_& parts);
void bind_optimizers(nanobind::module_& module, nanobind::module_& parts);
void bind_initializers(nanobind::module_& module, nanobind::module_& parts);
void bind_detection(nanobind::module_& module);
void bind_windows(nanobind::module_& module, nanobind::module_& parts);
void bind_matrices(nanobind::module_& module, nanobind::module_& parts);
void bind_convolution(nanobind::module_& module, nanobind::module_& parts);
void bind_pooling(nanobind::module_& module, nanobind::module_& parts);
void bind_sequences(nanobind::module_& module, nanobind::module_& parts);
void bind_fft(nanobind::module_& module, nanobind::module_& parts);
void bind_schedules(nanobind::module_& module, nanobind::module_& parts);
void bind_exchange(nanobind::module_& module);
void bind_dlpack(nanobind::module_& module);
void bind_type_info(nanobind::module_& module);
void bind_autograd(nanobind::module_& module);
void bind_profile(nanobind::module_& module);
void bind_runtime(nanobind::module_& module);
void bind_files(nanobind::module_& module);

}  // namespace ndloom::python
