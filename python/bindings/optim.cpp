// Optimizers. Python keeps their groups and states as plain lists and dictionaries, which users may
// change, copy and pickle, and each call lends those to a C++ optimizer.

#include "optim.h"

#include <nanobind/stl/array.h>

#include "adapter.h"
#include "file_values.h"
#include "nn/optim_settings.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

nb::str key_for(std::string_view name) { return nb::str(name.data(), name.size()); }

optim::Settings to_settings(const nb::dict& group, std::string_view algorithm) {
  optim::Settings settings = optim::default_settings(algorithm);
  std::size_t understood = 1 + (group.contains("name") ? 1 : 0);
  const std::vector<optim::Field> fields = optim::fields_of(settings);
  for (const optim::Field& field : fields) {
    const nb::object value = group[key_for(field.name)];
    const auto read = [&]<class T>(T* place) {
      if constexpr (std::is_same_v<T, bool>) {
        *place = static_cast<bool>(nb::bool_(value));
      } else if (!nb::try_cast(value, *place)) {
        fail(ErrorKind::DType, "{}: {} must be {}, not {}", algorithm, field.name,
             std::is_same_v<T, double> ? "a number" : "two numbers", to_utf8(nb::repr(value)));
      }
    };
    std::visit(read, field.place);
    ++understood;
  }
  if (group.size() == understood) return settings;
  for (const auto [key, value] : group) {
    const std::string name = to_utf8(nb::str(key));
    if (name != "params" && name != "name" &&
        std::ranges::count(fields, name, &optim::Field::name) == 0) {
      fail(ErrorKind::DType, "{}: there is no setting '{}'", algorithm, name);
    }
  }
  return settings;
}

void store_settings(optim::Settings settings, const nb::dict& group) {
  for (const optim::Field& field : optim::fields_of(settings)) {
    const nb::object value = std::visit([](auto* place) { return nb::cast(*place); }, field.place);
    const bool is_pair = std::holds_alternative<optim::Pair*>(field.place);
    group[key_for(field.name)] = is_pair ? nb::tuple(value) : value;
  }
}

optim::State to_optimizer_state(const nb::dict& entries) {
  optim::State state;
  for (const auto [key, value] : entries) {
    if (const TensorObject* object = as_tensor_object(value.ptr())) {
      state.emplace(nb::cast<std::string>(key), object->held());
    } else {
      state.emplace(nb::cast<std::string>(key), static_cast<double>(nb::float_(value)));
    }
  }
  return state;
}

/// A C++ optimizer over the `param_groups` and `state` of a Python one.
class LentOptimizer {
 public:
  LentOptimizer(std::string_view algorithm, nb::list groups, nb::list states)
      : groups_(std::move(groups)), states_(std::move(states)), optimizer_(convert(algorithm)) {}

  optim::Optimizer* operator->() { return &optimizer_; }

  void store_groups() const {
    for (std::size_t i = 0; i < optimizer_.groups().size(); ++i) {
      store_settings(optimizer_.groups()[i].settings, nb::cast<nb::dict>(groups_[i]));
    }
  }

  void store_states() const {
    for (std::size_t i = 0; i < dialects_.size(); ++i) {
      const auto entries = nb::cast<nb::dict>(states_[i]);
      for (const auto& [name, entry] : optimizer_.states()[i]) {
        const nb::str key = key_for(name);
        if (const auto* number = std::get_if<double>(&entry)) {
          entries[key] = *number;
          continue;
        }
        const auto& tensor = std::get<Tensor>(entry);
        const TensorObject* old = as_tensor_object(entries.get(key, nb::none()).ptr());
        if (old != nullptr && &old->tensor.impl() == &tensor.impl()) continue;
        entries[key] = call(*dialects_[i], [&] { return tensor; });
      }
    }
  }

 private:
  optim::Optimizer convert(std::string_view algorithm) {
    std::vector<optim::Optimizer::Group> groups;
    for (const nb::handle group : groups_) {
      auto& converted = groups.emplace_back();
      converted.settings = to_settings(nb::cast<nb::dict>(group), algorithm);
      for (const nb::handle parameter : nb::object(group["params"])) {
        const TensorObject* object = as_tensor_object(parameter.ptr());
        if (object == nullptr) {
          fail(ErrorKind::DType, "{}: parameter {} must be a tensor, not {}", algorithm,
               dialects_.size(), Py_TYPE(parameter.ptr())->tp_name);
        }
        converted.parameters.push_back(object->held());
        dialects_.push_back(object->dialect);
      }
    }
    std::vector<optim::State> states;
    for (const nb::handle state : states_) {
      states.push_back(to_optimizer_state(nb::cast<nb::dict>(state)));
    }
    return optim::Optimizer(std::move(groups), std::move(states));
  }

  nb::list groups_;
  nb::list states_;
  /// A state has the class of its parameter.
  std::vector<const Dialect*> dialects_;
  optim::Optimizer optimizer_;
};

void step_optimizer(std::string_view algorithm, const nb::list& groups, const nb::list& states) {
  LentOptimizer lent(algorithm, groups, states);
  try {
    lent->step();
  } catch (...) {
    // After an interrupt, the parameters that have moved keep their counts.
    lent.store_states();
    throw;
  }
  lent.store_states();
}

void load_optimizer(std::string_view algorithm, const nb::list& groups, const nb::list& states,
                    nb::handle saved, nb::handle describe) {
  LentOptimizer lent(algorithm, groups, states);
  lent->load_state_dict(to_value(saved, describe));
  lent.store_groups();
  for (const nb::handle state : states) nb::cast<nb::dict>(state).clear();
  lent.store_states();
}

}  // namespace

void bind_optim(nb::module_& module) {
  module.def("check_optimizer", [](std::string_view algorithm, const nb::list& groups) {
    const LentOptimizer checked(algorithm, groups, nb::list());
  });
  module.def("step_optimizer", step_optimizer);
  module.def("save_optimizer", [](std::string_view algorithm, const nb::list& groups,
                                  const nb::list& states, nb::handle revive) {
    return from_value(LentOptimizer(algorithm, groups, states)->state_dict(), revive);
  });
  module.def("load_optimizer", load_optimizer, "algorithm"_a, "groups"_a, "states"_a,
             "saved"_a.none(), "describe"_a);
}

}  // namespace ndloom::python
