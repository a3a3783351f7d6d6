#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom::io {
class Value;
}

namespace ndloom::nn {

class Module;

/// A parameter, a buffer or a child, under its name in checkpoints, which may hold dots. An empty
/// optional or an undefined tensor is passed over.
struct Member {
  enum class Role : std::uint8_t { Parameter, Buffer, UnsavedBuffer, Child };

  Member(std::string name, Tensor& parameter) : name(std::move(name)), tensor(&parameter) {}
  Member(std::string name, Module& child)
      : name(std::move(name)), role(Role::Child), child(&child) {}
  template <class T>
  Member(std::string name, std::optional<T>& member) {
    if (member) *this = Member(std::move(name), *member);
  }

  std::string name;
  Role role = Role::Parameter;
  Tensor* tensor = nullptr;
  Module* child = nullptr;
};
using Members = std::vector<Member>;

/// Marks a tensor that is not trained: `buffer({"mean", mean})`. Checkpoints hold it if `saved`.
Member buffer(Member tensor, bool saved = true);

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

struct Loading {
  /// Whether a missing or an extra entry is an error. A misshapen one always is.
  bool strict = true;
};

/// The names that a module has and a checkpoint lacks, and the reverse.
struct Unmatched {
  std::vector<std::string> missing;
  std::vector<std::string> extra;
};

/// A layer or a network. A subclass holds its tensors and children as plain members, lists them in
/// `members`, and computes in a const `operator()`.
///
/// A copy of a module shares its tensors, as a copy of a `Tensor` shares its elements; `clone`
/// gives one its own. Members that hold one handle, as after `a.weight = b.weight`, are tied. In
/// evaluation mode, any number of threads may call a module at once.
class Module {
 public:
  virtual ~Module() = default;

  /// It is asked anew each time, so no address is kept that a move could spoil.
  virtual Members members() { return {}; }
  /// Its line in a printout, by default the name of its class.
  virtual std::string describe() const;

  /// Those of all descendants too, in the order of `members`, and tied ones once.
  std::vector<Tensor> parameters() const;
  std::vector<NamedTensor> named_parameters() const;
  std::vector<NamedTensor> named_buffers() const;
  /// Clears the parameters' gradients.
  void zero_grad() const;
  /// Freezes the parameters, or lets them collect gradients again.
  void set_requires_grad(bool required = true) const;

  /// A new module is in training mode. These two set the mode of all descendants too.
  bool is_training() const { return training_; }
  void train(bool training = true);
  void eval() { train(false); }

  /// These replace the tensors and their gradients, so make an optimizer afterwards. Only floats
  /// change their dtype.
  void to(Device device);
  void to(DType dtype);

  /// A dictionary from dotted names to the parameters and buffers, detached but not copied.
  io::Value state_dict() const;
  /// Writes that, in the format that the extension names.
  void save(const std::string& path) const;

  /// Gives each tensor the values of its entry, converted to its own dtype and device. Handles that
  /// an optimizer holds see them. An error names the entries at fault, and changes nothing.
  ///
  /// Tied tensors need an entry under one of their names, and `num_batches_tracked`, which older
  /// checkpoints lack, needs none. The module shares no memory with what the caller keeps; an entry
  /// that was moved here is taken over without a copy.
  Unmatched load_state_dict(io::Value state, Loading loading = {});
  /// The same from a file of any format.
  Unmatched load(const std::string& path, Loading loading = {});

 protected:
  Module() = default;
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;

 private:
  bool training_ = true;
};

/// The tree of modules, one on each line.
std::string to_string(const Module& module);
std::ostream& operator<<(std::ostream& stream, const Module& module);

/// Replaces a module's tensors with copies, which have no gradients. Tied ones stay tied.
void unshare(Module& module);
/// A copy with tensors of its own.
template <std::derived_from<Module> Model>
Model clone(Model model) {
  unshare(model);
  return model;
}

/// While one lives, the layers that this thread builds get `empty` weights in place of random ones.
class Uninitialized {
 public:
  Uninitialized();
  Uninitialized(const Uninitialized&) = delete;
  Uninitialized& operator=(const Uninitialized&) = delete;
  ~Uninitialized();

 private:
  bool previous_;
};

/// `Model(arguments...)` with the weights of a file, in evaluation mode. No weight is drawn or
/// copied on the way.
template <std::derived_from<Module> Model, class... Arguments>
Model pretrained(const std::string& path, Arguments&&... arguments) {
  const Uninitialized uninitialized;
  Model model = Model(std::forward<Arguments>(arguments)...);
  model.load(path);
  model.eval();
  return model;
}

}  // namespace ndloom::nn
