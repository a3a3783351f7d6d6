#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <vector>

#include "arguments.h"
#include "autograd/transforms.h"
#include "callables.h"
#include "interpreter.h"
#include "module.h"
#include "ndloom/creation.h"
#include "tensor/impl.h"
#include "tensor/node.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using python::unwrap;
using Arguments = std::vector<TensorArgument>;
using Seeds = std::vector<std::optional<TensorArgument>>;

std::vector<Tensor> unwrap(const Arguments& arguments) {
  std::vector<Tensor> tensors;
  tensors.reserve(arguments.size());
  for (const TensorArgument& argument : arguments) tensors.push_back(argument.tensor());
  return tensors;
}

const Dialect& first_dialect(const Arguments& arguments) {
  return arguments.empty() ? native_dialect() : arguments[0].dialect();
}

void bind_transforms(nb::module_& module) {
  module.def("value_and_grad", [](const nb::callable& function, const Arguments& arguments,
                                  bool create_graph) {
    const Dialect& dialect = first_dialect(arguments);
    return call(dialect, [&] {
      const auto evaluate = [&](const Tensors& variables) {
        const nb::object value = call_back(function, wrap_all(dialect, variables));
        return nb::cast<TensorArgument>(value).tensor();
      };
      const auto [value, gradients] = value_and_grad(evaluate, unwrap(arguments), create_graph);
      return nb::make_tuple(nb::steal(wrap(dialect, value)), wrap_all(dialect, gradients));
    });
  });
  module.def("tape_position", tape_position);
  module.def("sources_before", [](const Arguments& outputs, std::uint64_t position) {
    const Dialect& dialect = first_dialect(outputs);
    return call(dialect,
                [&] { return wrap_all(dialect, sources_before(unwrap(outputs), position)); });
  });
  module.def("gradients_up_to", [](const Arguments& outputs, const Arguments& seeds,
                                   const Arguments& sources, bool create_graph) {
    const Dialect& dialect = first_dialect(outputs);
    return call(dialect, [&] {
      return wrap_all(
          dialect, gradients_up_to(unwrap(outputs), unwrap(seeds), unwrap(sources), create_graph));
    });
  });
  module.def("has_other_leaves", [](const Arguments& values, const Arguments& variables) {
    return has_other_leaves(unwrap(values), unwrap(variables));
  });
  module.def(
      "with_gradient",
      [](const std::string& name, const Arguments& inputs, const Arguments& outputs,
         const Seeds& saved, const nb::callable& backward, bool zeros_for_unused) {
        const Dialect& dialect = first_dialect(outputs);
        return call(dialect, [&] {
          return wrap_all(dialect,
                          with_gradient(name, unwrap(inputs), unwrap(outputs), unwrap(saved),
                                        Callable(dialect, backward), zeros_for_unused));
        });
      },
      "name"_a, "inputs"_a, "outputs"_a, "saved"_a, "backward"_a, "zeros_for_unused"_a = true);
}

/// Cuts `x` off from its past. With `update`, it becomes a leaf whose gradient starts as zeros.
void restart_as_leaf(const Tensor& x, std::optional<GradUpdate> update) {
  if (x.is_leaf()) x.set_requires_grad(false);  // This keeps its hooks for later.
  const Tensor leaf = x.detach();
  if (update) {
    // Integers too, which `set_requires_grad` refuses.
    leaf.impl().node = std::make_shared<LeafNode>(leaf);
    leaf.set_grad(zeros_like(x));
    set_grad_update(leaf, *update);
  }
  leave_base(x);
  x.impl().node = leaf.impl().node;
}

}  // namespace

void bind_autograd(nb::module_& module) {
  bind_transforms(module);
  module.def("is_grad_enabled", is_grad_enabled, "Whether this thread records operations.");
  module.def("set_grad_enabled", set_grad_enabled);
  module.def(
      "detach",
      [](const TensorArgument& x) {
        return call(x.dialect(), [&] { return x.tensor().detach(); });
      },
      "x"_a, "The same elements, as a tensor that gradients do not flow through.");
  module.def(
      "restart_as_leaf",
      [](const TensorArgument& x, std::optional<bool> accumulate) {
        std::optional<GradUpdate> update;
        if (accumulate) update = *accumulate ? GradUpdate::Add : GradUpdate::Overwrite;
        return call(x.dialect(), [&] { restart_as_leaf(x.tensor(), update); });
      },
      "x"_a, "accumulate"_a.none());
  module.def("backward", [](const Arguments& outputs, const Seeds& seeds, bool retain_graph,
                            bool create_graph, bool check_versions) {
    return call(first_dialect(outputs), [&] {
      backward(unwrap(outputs), unwrap(seeds),
               {retain_graph, create_graph, check_versions, true,
                first_dialect(outputs).records_in_scope});
    });
  });
  module.def(
      "gradients",
      [](const Arguments& outputs, const Arguments& inputs, const Seeds& seeds, bool retain_graph,
         bool create_graph, bool check_versions, bool zeros_for_unused) {
        const Dialect& dialect = first_dialect(outputs);
        return call(dialect, [&] {
          return wrap_all(dialect, gradients(unwrap(outputs), unwrap(inputs), unwrap(seeds),
                                             {retain_graph, create_graph, check_versions,
                                              zeros_for_unused, dialect.records_in_scope}));
        });
      },
      "outputs"_a, "inputs"_a, "seeds"_a, "retain_graph"_a, "create_graph"_a, "check_versions"_a,
      "zeros_for_unused"_a = true);
}

}  // namespace ndloom::python
