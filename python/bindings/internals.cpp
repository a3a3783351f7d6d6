// What lies behind a tensor, for the dialects that show it or change it: storage and tape.

#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <set>

#include "arguments.h"
#include "callables.h"
#include "instances.h"
#include "module.h"
#include "tensor/node.h"

namespace ndloom::python {
namespace {

struct NodeHandle {
  NodePtr node;
};

nb::object handle_of(NodePtr node) {
  return node == nullptr ? nb::none() : nb::cast(NodeHandle{std::move(node)});
}

void set_label(const NodeHandle& self, const std::string& label) {
  static auto* const kept = new std::set<std::string>;
  self.node->set_label(*kept->insert(label).first);
}

nb::list inputs_of(const NodeHandle& self) {
  nb::list inputs;
  for (const NodePtr& input : self.node->inputs()) inputs.append(handle_of(input));
  return inputs;
}

std::function<void()> add_hook(const TensorArgument& x, const nb::callable& hook,
                               bool observes_final) {
  track_instance(&x.object->ob_base);
  return add_gradient_hook(x.tensor(), Callable(x.dialect(), hook), observes_final);
}

void bind_tape(nb::module_& module) {
  nb::class_<NodeHandle>(module, "Node")
      .def_prop_rw(
          "label", [](const NodeHandle& self) { return self.node->label(); }, set_label)
      .def_prop_ro("sequence", [](const NodeHandle& self) { return self.node->sequence(); })
      .def_prop_ro("is_leaf", [](const NodeHandle& self) { return self.node->is_leaf(); })
      .def_prop_ro("result_index", [](const NodeHandle& self) { return self.node->result_index(); })
      .def_prop_ro("shape",
                   [](const NodeHandle& self) { return nb::steal(from_dims(self.node->shape())); })
      .def_prop_ro("inputs", inputs_of);
  module.def("node_of", [](const TensorArgument& x) { return handle_of(node_of(x.tensor())); });
  module.def("add_gradient_hook", add_hook);
  module.def("version_of", [](const TensorArgument& x) { return version_of(x.tensor()); });
  module.def("unwatched_alias", [](const TensorArgument& x) {
    return call(x.dialect(), [&] { return unwatched_alias(x.tensor()); });
  });
}

void bind_storage(nb::module_& module) {
  module.def("storage_offset", [](const TensorArgument& x) { return x.tensor().storage_offset(); });
  module.def("storage_bytes", [](const TensorArgument& x) {
    const Storage& storage = *array_of(x.tensor()).storage;
    // A GPU's storage for no elements still has one byte.
    return x.tensor().size() == 0 && storage.bytes() == 1 ? 0 : storage.bytes();
  });
  module.def("storage_address", [](const TensorArgument& x) {
    return call(x.dialect(), [&] {
      x.tensor().wait();
      Storage& storage = *array_of(x.tensor()).storage;
      storage.prepare_for_writing();
      return reinterpret_cast<std::uintptr_t>(storage.data());
    });
  });
  module.def("is_shared",
             [](const TensorArgument& x) { return array_of(x.tensor()).storage->is_shared(); });
  module.def("same_elements", [](const TensorArgument& a, const TensorArgument& b) {
    return a.tensor().shape() == b.tensor().shape() &&
           same_elements(array_of(a.tensor()), array_of(b.tensor()));
  });
  module.def("base_of", [](const TensorArgument& x) {
    return call(x.dialect(), [&] { return x.tensor().impl().base; });
  });
}

}  // namespace

void bind_internals(nb::module_& module) {
  bind_tape(module);
  bind_storage(module);
  module.def("native_dtype",
             [](const TensorArgument& x) { return nb::steal(from_dtype(x.tensor().dtype())); });
  module.def("native_device",
             [](const TensorArgument& x) { return nb::steal(from_device(x.tensor().device())); });
  // `tuple.__getitem__`, but a slice keeps the shape's class.
  module.def(
      "part_of_shape",
      [](const nb::tuple& shape, nb::handle key) {
        const nb::object part =
            nb::steal(PyTuple_Type.tp_as_mapping->mp_subscript(shape.ptr(), key.ptr()));
        if (!part.is_valid()) throw nb::python_error();
        if (!PySlice_Check(key.ptr())) return nb::borrow(part);
        const nb::object made = nb::steal(
            PyTuple_Type.tp_new(Py_TYPE(shape.ptr()), nb::make_tuple(part).ptr(), nullptr));
        if (!made.is_valid()) throw nb::python_error();
        return nb::borrow(made);
      },
      nb::arg(), nb::arg().none());
  module.def("rebind", [](const TensorArgument& x, const TensorArgument& other) {
    x.object->tensor = other.tensor();
  });
  module.def("replace_data", [](const TensorArgument& x, const TensorArgument& data) {
    return call(x.dialect(), [&] { x.object->tensor = in_place_of(x.tensor(), data.tensor()); });
  });
}

}  // namespace ndloom::python
