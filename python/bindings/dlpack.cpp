// Device memory from and to other libraries: DLPack's capsules, and CUDA's array interface.

#include "ndloom/dlpack.h"

#include <nanobind/stl/pair.h>

#include "arguments.h"
#include "core/fail.h"
#include "module.h"
#include "runtime/dlpack_layout.h"
#include "tensor/impl.h"

namespace ndloom::python {
namespace {

struct VersionedCapsule {
  using Public = DLManagedTensorVersioned;
  using Layout = dlpack::Versioned;
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";
};
struct UnversionedCapsule {
  using Public = DLManagedTensor;
  using Layout = dlpack::Unversioned;
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";
};

template <class Kind>
PyObject* to_capsule(void* exported) {
  static constexpr auto kRelease = [](void* pointer) {
    auto* managed = static_cast<typename Kind::Layout*>(pointer);
    managed->deleter(managed);
  };
  PyObject* capsule = PyCapsule_New(exported, Kind::kName, [](PyObject* self) {
    const nb::error_scope pending;
    // Whoever takes the tensor over renames the capsule.
    if (PyCapsule_IsValid(self, Kind::kName) != 0)
      kRelease(PyCapsule_GetPointer(self, Kind::kName));
  });
  if (capsule == nullptr) kRelease(exported);
  return capsule;
}

/// Undefined for a capsule of another kind.
template <class Kind>
Tensor take_over(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Kind::kName) == 0) return {};
  Tensor x =
      from_dlpack(static_cast<typename Kind::Public*>(PyCapsule_GetPointer(capsule, Kind::kName)));
  PyCapsule_SetName(capsule, Kind::kUsedName);
  return x;
}

Tensor from_capsule(PyObject* capsule) {
  if (Tensor x = take_over<VersionedCapsule>(capsule); x.defined()) return x;
  if (Tensor x = take_over<UnversionedCapsule>(capsule); x.defined()) return x;
  fail(ErrorKind::Value, "from_dlpack: expected an unused DLPack capsule");
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("from_capsule", [](ClassArgument cls, nb::handle capsule) {
    return call(*cls.dialect, [&] { return from_capsule(capsule.ptr()); });
  });
  module.def("to_capsule", [](const TensorArgument& x, bool versioned, bool copy) {
    if (!versioned && !copy && !x.tensor().is_writable()) {
      throw nb::buffer_error(
          "__dlpack__: the memory is read-only, which DLPack cannot say before version 1.0; ask "
          "for max_version=(1, 0), or export a copy");
    }
    return call(x.dialect(), [&] {
      return versioned ? to_capsule<VersionedCapsule>(to_dlpack(x.tensor(), copy))
                       : to_capsule<UnversionedCapsule>(to_unversioned_dlpack(x.tensor(), copy));
    });
  });
  module.def("dlpack_device", [](const TensorArgument& x) {
    return call(x.dialect(), [&] {
      const dlpack::Place place = dlpack::place_of(x.tensor().device());
      return std::pair<int, int>(place.type, place.index);
    });
  });
  // The address, and whether it is read-only. Nothing says when its user is done.
  module.def("share_for_good", [](const TensorArgument& x) {
    return call(x.dialect(), [&] {
      const std::shared_ptr<void> memory = x.tensor().share();
      array_of(x.tensor()).storage->begin_sharing();
      return std::pair(reinterpret_cast<std::uintptr_t>(memory.get()),
                       !dlpack::exports_writable(x.tensor()));
    });
  });
}

}  // namespace ndloom::python
