// An optimizer's state dictionary.

#include <algorithm>
#include <unordered_map>

#include "ndloom/autograd.h"
#include "ndloom/optim.h"
#include "ndloom/optimizers.h"
#include "nn/optim_algorithms.h"
#include "nn/optim_settings.h"
#include "nn/saved_entry.h"

namespace ndloom::optim {
namespace {

io::Value field_value(const Field& field) {
  if (const auto* number = std::get_if<double*>(&field.place)) return **number;
  if (const auto* flag = std::get_if<bool*>(&field.place)) return **flag;
  const Pair& pair = *std::get<Pair*>(field.place);
  return io::Sequence{{pair[0], pair[1]}, io::Sequence::Kind::Tuple};
}

io::Value state_value(State state, const Slots& slots, const Tensor& parameter) {
  // The settings may have changed since the last step, and loading asks for all that they need.
  complete_state(state, slots, parameter);
  std::vector<io::Item> items;
  for (const auto& [name, entry] : state) {
    items.push_back({name, std::visit([](const auto& x) { return io::Value(x); }, entry)});
  }
  return io::dict(std::move(items));
}

Settings read_settings(const SavedEntry& group, Settings settings) {
  for (const Field& field : fields_of(settings)) {
    // PyTorch's older checkpoints lack these.
    const bool is_optional = field.name == "maximize" || field.name == "decoupled_weight_decay";
    if (is_optional && !group.find(field.name)) continue;
    const SavedEntry entry = group[field.name];
    if (const auto* number = std::get_if<double*>(&field.place)) {
      **number = entry.number();
    } else if (const auto* flag = std::get_if<bool*>(&field.place)) {
      **flag = entry.number() != 0;
    } else {
      const std::vector<SavedEntry> items = entry.items(2);
      *std::get<Pair*>(field.place) = {items[0].number(), items[1].number()};
    }
  }
  check_settings(settings, "load_state_dict");
  return settings;
}

State read_state(const SavedEntry& saved, const Slots& slots, const Tensor& parameter,
                 std::size_t index) {
  State state;
  for (const auto& [name, entry] : saved.entries()) {
    if (entry.value().is_none()) continue;
    const auto slot = std::ranges::find(slots, name, &Slot::name);
    if (slot == slots.end()) entry.refuse("is no part of this optimizer's state");
    if (!slot->is_tensor) {
      state.emplace(name, entry.number());
    } else if (const auto* tensor = entry.value().get_if<io::SavedTensor>()) {
      state.emplace(name, tensor->tensor);
    } else {
      entry.refuse_type("a tensor");
    }
  }
  for (const Slot& slot : slots) {
    if (slot.is_needed && !state.empty() && !state.contains(slot.name)) {
      saved.refuse(text("lacks '{}'", slot.name));
    }
  }
  check_state(state, slots, parameter, index, "load_state_dict");
  for (auto& [name, entry] : state) {
    if (auto* tensor = std::get_if<Tensor>(&entry)) {
      const Tensor own = new_state(parameter);
      own.assign(tensor->to(parameter.device()));
      *tensor = own;
    }
  }
  return state;
}

}  // namespace

io::Value Optimizer::state_dict() const {
  std::vector<io::Item> states;
  std::vector<io::Value> groups;
  std::size_t index = 0;
  for (Group group : groups_) {
    const Slots slots = slots_of(group.settings);
    std::vector<io::Value> indices;
    for (const Tensor& parameter : group.parameters) {
      const State& state = states_[index];
      if (!state.empty()) states.push_back({index, state_value(state, slots, parameter)});
      indices.emplace_back(index++);
    }
    std::vector<io::Item> items;
    for (const Field& field : fields_of(group.settings)) {
      items.push_back({std::string(field.name), field_value(field)});
    }
    items.push_back({"params", io::list(std::move(indices))});
    groups.push_back(io::dict(std::move(items)));
  }
  return io::dict({{"algorithm", std::string(algorithm_of(groups_.at(0).settings))},
                   {"state", io::dict(std::move(states))},
                   {"param_groups", io::list(std::move(groups))}});
}

void Optimizer::load_state_dict(const io::Value& saved) {
  const NoGrad unrecorded;
  const SavedEntry root(saved);
  if (const std::optional<SavedEntry> entry = root.find("algorithm")) {
    const std::string_view own = algorithm_of(groups_.at(0).settings);
    const auto* name = entry->value().get_if<std::string>();
    if (name == nullptr) entry->refuse_type("a string");
    if (*name != own) entry->refuse(text("is {}, but this is {}", *name, own));
  }
  const std::vector<SavedEntry> groups = root["param_groups"].items(groups_.size());
  std::unordered_map<std::string, SavedEntry> unclaimed;
  for (auto& entry : root["state"].entries()) unclaimed.insert(std::move(entry));

  std::vector<Settings> settings;
  std::vector<State> states;
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    const Slots slots =
        slots_of(settings.emplace_back(read_settings(groups[i], groups_[i].settings)));
    const std::vector<Tensor>& parameters = groups_[i].parameters;
    const std::vector<SavedEntry> keys = groups[i]["params"].items(parameters.size());
    for (std::size_t j = 0; j < keys.size(); ++j) {
      const auto entry = unclaimed.extract(std::to_string(keys[j].count()));
      states.push_back(entry ? read_state(entry.mapped(), slots, parameters[j], states.size())
                             : State());
    }
  }
  if (!unclaimed.empty()) unclaimed.begin()->second.refuse("belongs to no parameter");

  for (std::size_t i = 0; i < groups_.size(); ++i) groups_[i].settings = settings[i];
  states_ = std::move(states);
}

}  // namespace ndloom::optim
