#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ndloom/nn/module.h"

namespace ndloom::nn {

/// Holds any module from one tensor to another, or any such function, by value. What a function
/// captures is neither trained nor saved.
class Layer {
 public:
  template <class Callable>
    requires(!std::same_as<Callable, Layer> &&
             std::is_invocable_r_v<Tensor, const Callable&, const Tensor&>)
  Layer(Callable callable) {
    if constexpr (std::derived_from<Callable, Module>) {
      held_ = std::make_unique<Holder<Callable>>(std::move(callable));
    } else {
      held_ = std::make_unique<Holder<Function<Callable>>>(Function(std::move(callable)));
    }
  }
  Layer(const Layer& other) : held_(other.held().copy()) {}
  Layer(Layer&&) noexcept = default;
  Layer& operator=(Layer other) noexcept {
    held_.swap(other.held_);
    return *this;
  }

  Tensor operator()(const Tensor& x) const { return held().call(x); }
  operator Module&() { return held().module(); }
  operator const Module&() const { return held().module(); }

  /// The module that it holds. Throws if that is not a `Model`.
  template <class Model>
  Model& as() {
    return found<Model>();
  }
  template <class Model>
  const Model& as() const {
    return found<Model>();
  }

 private:
  struct Held {
    virtual ~Held() = default;
    virtual Module& module() = 0;
    virtual Tensor call(const Tensor& x) const = 0;
    virtual std::unique_ptr<Held> copy() const = 0;
  };
  template <class Model>
  struct Holder final : Held {
    explicit Holder(Model model) : model(std::move(model)) {}
    Module& module() override { return model; }
    Tensor call(const Tensor& x) const override { return model(x); }
    std::unique_ptr<Held> copy() const override { return std::make_unique<Holder>(model); }
    Model model;
  };
  template <class Callable>
  struct Function : Module {
    explicit Function(Callable callable) : callable(std::move(callable)) {}
    Tensor operator()(const Tensor& x) const { return callable(x); }
    std::string describe() const override { return "Function"; }
    Callable callable;
  };

  Held& held() const;
  template <class Model>
  Model& found() const {
    if (auto* model = dynamic_cast<Model*>(&held().module())) return *model;
    fail_as();
  }
  [[noreturn]] void fail_as() const;

  std::unique_ptr<Held> held_;
};

/// A vector of modules, which are named by their positions.
template <class Model = Layer>
class ModuleList : public Module, public std::vector<Model> {
 public:
  ModuleList() = default;
  ModuleList(std::initializer_list<Model> models) : std::vector<Model>(models) {}

  Members members() override {
    Members all;
    for (Model& model : *this) all.emplace_back(std::to_string(all.size()), model);
    return all;
  }
};

/// Calls its layers in turn.
class Sequential : public ModuleList<> {
 public:
  using ModuleList::ModuleList;
  Tensor operator()(const Tensor& x) const;
};

/// Modules by name, in the order of their insertion.
template <class Model = Layer>
class ModuleDict : public Module {
 public:
  using Entry = std::pair<std::string, Model>;

  ModuleDict() = default;
  ModuleDict(std::initializer_list<Entry> entries) {
    for (const auto& [name, model] : entries) set(name, model);
  }

  /// Adds a module, or replaces that of this name.
  void set(std::string name, Model model) {
    if (contains(name)) {
      at(name) = std::move(model);
    } else {
      entries_.emplace_back(std::move(name), std::move(model));
    }
  }
  bool contains(std::string_view name) const { return position(name) < size(); }
  /// Throws if there is none.
  Model& at(std::string_view name) { return entries_[required_position(name)].second; }
  const Model& at(std::string_view name) const { return entries_[required_position(name)].second; }
  std::size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  Members members() override {
    Members all;
    for (auto& [name, model] : entries_) all.emplace_back(name, model);
    return all;
  }

 private:
  std::size_t position(std::string_view name) const {
    std::size_t i = 0;
    while (i < size() && entries_[i].first != name) ++i;
    return i;
  }
  std::size_t required_position(std::string_view name) const {
    if (const std::size_t i = position(name); i < size()) return i;
    throw Error(ErrorKind::Index, "ModuleDict: no module is named '" + std::string(name) + "'");
  }

  std::vector<Entry> entries_;
};

}  // namespace ndloom::nn
