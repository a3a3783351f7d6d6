#include "ndloom/nn/module.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <ostream>
#include <typeinfo>

#include "core/fail.h"
#include "core/function_ref.h"
#include "ndloom/autograd.h"
#include "ndloom/manipulation.h"
#include "nn/module_tree.h"
#include "tensor/node.h"

namespace ndloom::nn {
namespace {

using TensorChange = FunctionRef<Tensor(const Tensor&)>;

std::vector<NamedTensor> named_tensors(const Module& module, bool parameters) {
  Members tensors = tensors_within(module);
  std::erase_if(tensors, [&](const Member& member) {
    return (member.role == Member::Role::Parameter) != parameters;
  });
  std::vector<NamedTensor> named;
  for (Tied& tied : group_tied(std::move(tensors))) {
    named.push_back({std::move(tied[0].name), *tied[0].tensor});
  }
  return named;
}

/// Replaces all of the tensors, or none if `replacement` throws.
void replace_tensors(Module& module, TensorChange replacement) {
  const NoGrad no_grad;
  const std::vector<Tied> groups = group_tied(tensors_within(module));
  Tensors replacements;
  for (const Tied& tied : groups) replacements.push_back(replacement(*tied[0].tensor));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const Member& member : groups[i]) *member.tensor = replacements[i];
  }
}

void convert_tensors(Module& module, TensorChange convert) {
  replace_tensors(module, [&](const Tensor& x) {
    const Tensor data = convert(x);
    if (data.dtype() == x.dtype() && data.device() == x.device()) return x;
    Tensor converted = in_place_of(x, data);
    if (const Tensor gradient = x.grad(); gradient.defined()) converted.set_grad(convert(gradient));
    return converted;
  });
}

void print_tree(const Module& module, const std::string& indent, std::string& lines) {
  lines += module.describe();
  for (const Member& member : present_members(module)) {
    if (member.child == nullptr) continue;
    lines += text("\n{}{}: ", indent, member.name);
    print_tree(*member.child, indent + "  ", lines);
  }
}

}  // namespace

Member buffer(Member tensor, bool saved) {
  if (tensor.child != nullptr) {
    fail(ErrorKind::Value, "buffer: '{}' is a module, not a tensor", tensor.name);
  }
  tensor.role = saved ? Member::Role::Buffer : Member::Role::UnsavedBuffer;
  return tensor;
}

std::string Module::describe() const {
  const char* mangled = typeid(*this).name();
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  std::string_view name = demangled != nullptr ? demangled.get() : mangled;
  name = name.substr(0, name.find('<'));
  return std::string(name.substr(name.rfind(':') + 1));
}

std::vector<Tensor> Module::parameters() const {
  Tensors tensors;
  for (NamedTensor& named : named_parameters()) tensors.push_back(std::move(named.tensor));
  return tensors;
}

std::vector<NamedTensor> Module::named_parameters() const { return named_tensors(*this, true); }
std::vector<NamedTensor> Module::named_buffers() const { return named_tensors(*this, false); }

void Module::zero_grad() const {
  for (const Tensor& parameter : parameters()) parameter.set_grad({});
}

void Module::set_requires_grad(bool required) const {
  for (const Tensor& parameter : parameters()) {
    if (is_inexact(parameter.dtype())) parameter.set_requires_grad(required);
  }
}

void Module::train(bool training) {
  training_ = training;
  for (const Member& member : members()) {
    if (member.child != nullptr) member.child->train(training);
  }
}

void Module::to(Device device) {
  convert_tensors(*this, [&](const Tensor& x) { return x.to(device); });
}

void Module::to(DType dtype) {
  if (!is_float(dtype)) fail(ErrorKind::DType, "to: a module needs real floats, not {}", dtype);
  convert_tensors(
      *this, [&](const Tensor& x) { return is_float(x.dtype()) ? astype(x, dtype, false) : x; });
}

void unshare(Module& module) {
  replace_tensors(module,
                  [](const Tensor& x) { return copy(x).set_requires_grad(x.requires_grad()); });
}

std::string to_string(const Module& module) {
  std::string lines;
  print_tree(module, "  ", lines);
  return lines;
}

std::ostream& operator<<(std::ostream& stream, const Module& module) {
  return stream << to_string(module);
}

}  // namespace ndloom::nn
