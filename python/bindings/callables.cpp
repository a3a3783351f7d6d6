// The collector frees a cycle only if each reference in it is reported, once, by the object that
// owns it. What a tensor alone holds, the tensor reports. What several hold has no such owner, so
// for the length of a full collection a proxy stands for it: a Python object whose reference count
// is that of the C++ object. Whatever goes unreported counts as used from outside, and is kept.

#include "callables.h"

#include <nanobind/stl/vector.h>

#include <array>
#include <new>
#include <unordered_map>

#include "autograd/transforms.h"
#include "interpreter.h"
#include "tensor/node.h"

namespace ndloom::python {
namespace {

/// Bounds the work of a young collection, which would otherwise walk a growing graph each time.
constexpr int kMostSteps = 6;
constexpr int kOldestGeneration = 2;

std::size_t living_callables = 0;

/// A tensor or a node.
struct Held {
  const void* address() const { return node ? static_cast<void*>(node.get()) : &tensor.impl(); }
  std::int64_t holders() const {
    return node ? node.use_count() : std::int64_t{tensor.impl().references.load()};
  }

  Tensor tensor;
  NodePtr node;
};

struct Proxy {
  PyObject_HEAD Held held;
  /// How many held it when the proxy was made, the proxy included.
  std::int64_t holders;
};

PyTypeObject* proxy_type = nullptr;

/// By the address of what they stand for. Empty between full collections.
std::unordered_map<const void*, Proxy*>& proxies() {
  static auto* const all = new std::unordered_map<const void*, Proxy*>;
  return *all;
}

/// Reports references to the collector. It allocates nothing, so it cannot fail halfway.
struct Reporter {
  void operator()(const Tensor& x) {
    if (x.defined()) follow(x.impl(), x.impl().references.load());
  }
  void operator()(const NodePtr& node) {
    if (node != nullptr) follow(*node, node.use_count());
  }

  template <class Target>
  void follow(const Target& target, std::int64_t holders) {
    if (const auto found = proxies().find(&target); found != proxies().end()) {
      // A finalizer may have changed the count. Then nobody reports the proxy, which keeps it.
      if (holders == found->second->holders) report(&found->second->ob_base);
    } else if (holders == 1 && steps < kMostSteps) {
      ++steps;
      enter(target);
      --steps;
    }
  }

  void enter(const TensorImpl& x) {
    (*this)(x.base);
    (*this)(x.node);
    (*this)(x.frozen_leaf);
  }
  void enter(const Node& node) {
    node.for_each_source([this](const NodePtr& source) { (*this)(source); });
    for (const auto& hook : node.hooks()) {
      if (hook.use_count() == 1 && hook->function.use_count() == 1) report_target(*hook->function);
    }
    if (const auto* joint = dynamic_cast<const JointNode*>(&node)) {
      if (const auto* user = joint->backward().target<UserBackward>()) {
        report_target(user->backward);
      }
    }
  }

  template <class Function>
  void report_target(const Function& function) {
    if (const auto* callable = function.template target<Callable>()) report(callable->function());
  }
  void report(PyObject* object) {
    if (status == 0) status = visit(object, argument);
  }

  visitproc visit;
  void* argument;
  int status = 0;
  int steps = 0;
};

int traverse_proxy(PyObject* self, visitproc visit, void* argument) {
  const Held& held = reinterpret_cast<Proxy*>(self)->held;
  Reporter reporter{visit, argument};
  reporter.report(reinterpret_cast<PyObject*>(Py_TYPE(self)));
  if (held.node != nullptr) reporter.enter(*held.node);
  if (held.tensor.defined()) reporter.enter(held.tensor.impl());
  return reporter.status;
}

void dismiss_proxies() {
  for (const auto& [address, proxy] : std::exchange(proxies(), {})) {
    std::exchange(proxy->held, {});
    for (std::int64_t count = proxy->holders; count > 1; --count) Py_DECREF(&proxy->ob_base);
  }
}

void make_proxy(const Held& held) {
  Proxy*& place = proxies()[held.address()];
  place = reinterpret_cast<Proxy*>(proxy_type->tp_alloc(proxy_type, 0));
  if (place == nullptr) {
    proxies().erase(held.address());
    throw nb::python_error();
  }
  new (&place->held) Held(held);
  place->holders = 2;  // Itself, and the one that its first reference stands for.
}

/// Gives a proxy to every node that a Python tensor leads to, and to the tensors on the way.
void make_proxies() {
  const nb::object objects = nb::module_::import_("gc").attr("get_objects")();
  std::vector<Held> open;
  for (const nb::handle object : objects) {
    const TensorObject* x = as_tensor_object(object.ptr());
    if (x == nullptr || !x->tensor.defined()) continue;
    if (x->tensor.requires_grad() || x->tensor.impl().frozen_leaf) open.push_back({x->tensor});
  }
  const auto add = [&](const NodePtr& node) {
    if (node != nullptr) open.push_back({{}, node});
  };
  while (!open.empty()) {
    const Held held = std::move(open.back());
    open.pop_back();
    if (proxies().contains(held.address())) continue;
    make_proxy(held);
    if (held.node != nullptr) {
      held.node->for_each_source(add);
      continue;
    }
    const TensorImpl& x = held.tensor.impl();
    if (x.base.defined()) open.push_back({x.base});
    add(x.node);
    add(x.frozen_leaf);
  }
  for (const auto& [address, proxy] : proxies()) {
    for (; proxy->holders < proxy->held.holders(); ++proxy->holders) Py_INCREF(&proxy->ob_base);
  }
}

void on_collection(const nb::str& phase, const nb::dict& details) {
  if (!proxies().empty()) dismiss_proxies();
  if (living_callables > 0 && nb::cast<int>(details["generation"]) == kOldestGeneration &&
      phase.equal(nb::str("start"))) {
    make_proxies();
  }
}

void watch_collections() {
  auto slots =
      std::to_array<PyType_Slot>({{Py_tp_traverse, reinterpret_cast<void*>(traverse_proxy)}, {}});
  PyType_Spec spec{"ndloom._core.TapeProxy", sizeof(Proxy), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots.data()};
  proxy_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  if (proxy_type == nullptr) throw nb::python_error();
  nb::module_::import_("gc").attr("callbacks").attr("append")(nb::cpp_function(on_collection));
}

}  // namespace

Callable::Callable(const Dialect& dialect, nb::callable function)
    : dialect_(&dialect), function_(std::move(function)) {
  if (proxy_type == nullptr) watch_collections();
  ++living_callables;
}

Callable::Callable(const Callable& other) : Callable(*other.dialect_, other.function_) {}
Callable::~Callable() { --living_callables; }

Tensor Callable::operator()(const Tensor& gradient) const {
  const nb::object result = call_back(function_, nb::steal(wrap(*dialect_, gradient)));
  if (result.is_none()) return {};
  const TensorObject* changed = as_tensor_object(result.ptr());
  if (changed == nullptr) throw nb::type_error("backward: a hook must return a tensor or None");
  return changed->tensor;
}

Tensors Callable::operator()(const Tensors& saved, const Tensors& gradients) const {
  const nb::object results =
      call_back(function_, wrap_all(*dialect_, saved), wrap_all(*dialect_, gradients));
  return unwrap(nb::cast<std::vector<std::optional<TensorArgument>>>(results));
}

int visit_tape(const Tensor& x, visitproc visit, void* argument) {
  if (living_callables == 0) return 0;
  Reporter reporter{visit, argument};
  reporter(x);
  return reporter.status;
}

nb::list wrap_all(const Dialect& dialect, const Tensors& tensors) {
  nb::list objects;
  for (const Tensor& x : tensors) objects.append(nb::steal(wrap(dialect, x)));
  return objects;
}

Tensors unwrap(const std::vector<std::optional<TensorArgument>>& arguments) {
  Tensors tensors;
  tensors.reserve(arguments.size());
  for (const auto& x : arguments) tensors.push_back(x ? x->tensor() : Tensor());
  return tensors;
}

}  // namespace ndloom::python
