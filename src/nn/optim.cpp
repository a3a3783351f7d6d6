#include "ndloom/optim.h"

#include <unordered_map>

#include "ndloom/autograd.h"
#include "ndloom/optimizers.h"
#include "nn/optim_algorithms.h"
#include "nn/optim_settings.h"
#include "ops/support/write.h"

namespace ndloom::optim {
namespace {

void check_parameter(const Tensor& x, std::size_t index, std::string_view algorithm) {
  if (!x.defined()) fail(ErrorKind::Value, "{}: parameter {} is undefined", algorithm, index);
  if (!is_float(x.dtype())) {
    fail(ErrorKind::DType, "{}: parameter {} must hold real floats, not {}", algorithm, index,
         x.dtype());
  }
  if (!x.is_leaf()) {
    fail(ErrorKind::Value, "{}: parameter {} is the result of an operation, so it gets no gradient",
         algorithm, index);
  }
}

/// Returns the number of parameters.
std::size_t check_groups(const std::vector<Optimizer::Group>& groups) {
  const std::string_view algorithm = groups.empty() ? "optim" : algorithm_of(groups[0].settings);
  std::unordered_map<const TensorImpl*, std::size_t> indices;
  for (const Optimizer::Group& group : groups) {
    if (algorithm_of(group.settings) != algorithm) {
      fail(ErrorKind::Value, "{}: a group has the settings of {}", algorithm,
           algorithm_of(group.settings));
    }
    check_settings(group.settings, algorithm);
    for (const Tensor& parameter : group.parameters) {
      check_parameter(parameter, indices.size(), algorithm);
      const auto [earlier, is_new] = indices.emplace(&parameter.impl(), indices.size());
      if (is_new) continue;
      fail(ErrorKind::Value, "{}: parameters {} and {} are the same tensor", algorithm,
           earlier->second, indices.size());
    }
  }
  if (indices.empty()) fail(ErrorKind::Value, "{}: there are no parameters", algorithm);
  return indices.size();
}

void check_group_index(const std::vector<Optimizer::Group>& groups, std::size_t index) {
  if (index < groups.size()) return;
  fail(ErrorKind::Index, "optim: there is no group {} among {}", index, groups.size());
}

}  // namespace

Optimizer::Optimizer(std::vector<Group> groups, std::vector<State> states)
    : groups_(std::move(groups)), states_(std::move(states)) {
  const std::size_t count = check_groups(groups_);
  if (!states_.empty() && states_.size() != count) {
    fail(ErrorKind::Value, "{}: there are {} parameters, but {} states",
         algorithm_of(groups_[0].settings), count, states_.size());
  }
  states_.resize(count);
}

void Optimizer::add_group(Group group) {
  std::vector<Group> extended = groups_;
  extended.push_back(std::move(group));
  states_.resize(check_groups(extended));
  groups_ = std::move(extended);
}

Settings& Optimizer::settings_of(std::size_t group) {
  check_group_index(groups_, group);
  return groups_[group].settings;
}

double Optimizer::lr(std::size_t group) const {
  check_group_index(groups_, group);
  return std::visit([](const auto& own) { return own.lr; }, groups_[group].settings);
}

void Optimizer::set_lr(double lr) {
  for (std::size_t group = 0; group < groups_.size(); ++group) set_lr(lr, group);
}

void Optimizer::set_lr(double lr, std::size_t group) {
  Settings& settings = settings_of(group);
  kNotNegative.require(lr, "lr", algorithm_of(settings));
  std::visit([&](auto& own) { own.lr = lr; }, settings);
}

void Optimizer::zero_grad() const {
  for (const Group& group : groups_) {
    for (const Tensor& parameter : group.parameters) parameter.set_grad({});
  }
}

std::vector<Tensor> Optimizer::gradients() const {
  std::vector<Tensor> found;
  for (const Group& group : groups_) {
    for (const Tensor& parameter : group.parameters) {
      if (Tensor gradient = parameter.grad(); gradient.defined()) {
        found.push_back(std::move(gradient));
      }
    }
  }
  return found;
}

Tensor Optimizer::clip_grad_norm(double max_norm, double ord) const {
  return clip_gradient_norm(gradients(), max_norm, ord);
}

void Optimizer::clip_grad_value(double limit) const { clip_gradient_values(gradients(), limit); }

void Optimizer::step() {
  const NoGrad unrecorded;
  const auto for_each_with_gradient = [&](const auto& action) {
    std::size_t index = 0;
    for (const Group& group : groups_) {
      const Slots slots = slots_of(group.settings);
      for (const Tensor& parameter : group.parameters) {
        if (parameter.grad().defined()) action(group.settings, slots, parameter, index);
        ++index;
      }
    }
  };
  const std::string_view algorithm = algorithm_of(groups_.at(0).settings);
  for (const Group& group : groups_) check_settings(group.settings, algorithm);
  for_each_with_gradient(
      [&](const Settings&, const Slots& slots, const Tensor& parameter, std::size_t index) {
        ops::check_writable(parameter, false, algorithm);
        check_state(states_[index], slots, parameter, index, algorithm);
      });
  for_each_with_gradient(
      [&](const Settings& settings, const Slots& slots, const Tensor& parameter,
          std::size_t index) { step_parameter(settings, slots, parameter, states_[index]); });
}

}  // namespace ndloom::optim
