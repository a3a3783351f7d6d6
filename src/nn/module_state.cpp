// A module's state dictionary, and loading one.

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/fail.h"
#include "ndloom/autograd.h"
#include "ndloom/io.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "nn/module_tree.h"
#include "ops/support/write.h"
#include "tensor/node.h"

namespace ndloom::nn {
namespace {

using StateNames = std::vector<std::string>;

/// The entry that a group of tied members takes its values from.
struct StateSource {
  const Tied* targets;
  Tensor* entry;
};

struct StateMatch {
  std::vector<StateSource> sources;
  Unmatched unmatched;
  StateNames misshapen;
  StateNames unusable;
};

bool is_saved(const Member& member) { return member.role != Member::Role::UnsavedBuffer; }

Members uniquely_named_tensors(const Module& module, std::string_view operation) {
  Members tensors = tensors_within(module);
  std::unordered_set<std::string_view> names;
  for (const Member& member : tensors) {
    if (names.insert(member.name).second) continue;
    fail(ErrorKind::Value, "{}: two members are named '{}'", operation, member.name);
  }
  return tensors;
}

bool hold_same_values(const Tensor& a, const Tensor& b) {
  const Tensor other = b.to(a.device());
  return all((a == other) | (isnan(a) & isnan(other))).item<bool>();
}

/// Null, with the reason noted in `match`, unless `member` can take `value`.
Tensor* fitting_entry(const Member& member, io::Value& value, StateMatch& match) {
  const Tensor& target = *member.tensor;
  auto* saved = std::get_if<io::SavedTensor>(&value.variant());
  if (saved == nullptr) {
    match.unusable.push_back(text("{} has type {}, not tensor", member.name, value.type_name()));
  } else if (saved->tensor.shape() != target.shape()) {
    match.misshapen.push_back(
        text("{} has shape {}, not {}", member.name, saved->tensor.shape(), target.shape()));
  } else if (is_complex(saved->tensor.dtype()) && !is_complex(target.dtype())) {
    match.unusable.push_back(
        text("{} is {}, not {}", member.name, saved->tensor.dtype(), target.dtype()));
  } else {
    return &saved->tensor;
  }
  return nullptr;
}

StateMatch match_state(const std::vector<Tied>& groups, io::Dict& state) {
  std::unordered_map<std::string_view, io::Value*> unclaimed;
  for (io::Item& item : state.items) unclaimed[item.key.as<std::string>()] = &item.value;
  StateMatch match;
  for (const Tied& tied : groups) {
    StateNames absent;
    bool found = false;
    Tensor* chosen = nullptr;
    for (const Member& member : tied) {
      if (!is_saved(member)) continue;
      const auto claimed = unclaimed.extract(member.name);
      if (claimed.empty()) {
        if (!member.name.ends_with("num_batches_tracked")) absent.push_back(member.name);
        continue;
      }
      found = true;
      Tensor* entry = fitting_entry(member, *claimed.mapped(), match);
      if (chosen == nullptr) {
        chosen = entry;
      } else if (entry != nullptr && !hold_same_values(*chosen, *entry)) {
        match.unusable.push_back(
            text("{} differs from {}, to which it is tied", member.name, tied[0].name));
      }
    }
    if (chosen != nullptr) match.sources.push_back({&tied, chosen});
    StateNames& missing = match.unmatched.missing;
    if (!found) missing.insert(missing.end(), absent.begin(), absent.end());
  }
  for (const io::Item& item : state.items) {
    const auto& name = item.key.as<std::string>();
    if (unclaimed.contains(name)) match.unmatched.extra.push_back(name);
  }
  return match;
}

void list_faults(std::string_view title, const StateNames& faults, std::string& message) {
  constexpr std::size_t kListed = 20;
  if (faults.empty()) return;
  message += text("\n  {}: {}", title, faults[0]);
  for (std::size_t i = 1; i < std::min(faults.size(), kListed); ++i) message += "; " + faults[i];
  if (faults.size() > kListed) message += text("; and {} more", faults.size() - kListed);
}

void require_match(const StateMatch& match, Loading loading, const Module& module) {
  std::string faults;
  if (loading.strict) {
    list_faults("missing", match.unmatched.missing, faults);
    list_faults("extra", match.unmatched.extra, faults);
  }
  list_faults("unusable", match.unusable, faults);
  const ErrorKind kind = faults.empty() ? ErrorKind::Shape : ErrorKind::Value;
  list_faults("misshapen", match.misshapen, faults);
  if (faults.empty()) return;
  fail(kind, "load_state_dict: the entries do not fit {}{}", module.describe(), faults);
}

/// Whether `x` is all of an ordinary storage, which only that many copies of its handle can reach.
bool is_held_only_by(const Tensor& x, std::size_t holders) {
  const TensorImpl& impl = x.impl();
  const Storage& storage = *impl.array.storage;
  return impl.references == holders && !impl.base.defined() && storage.handles() == 1 &&
         !storage.can_change_unseen() && storage.is_covered_by(x.size(), x.dtype());
}

/// Where nobody could tell the difference, the entry takes the target's place without a copy.
void take_entry(const Tied& targets, const Tensor& entry) {
  std::set<const Tensor*> holders;
  for (const Member& member : targets) holders.insert(member.tensor);
  const Tensor& target = *targets[0].tensor;
  if (entry.dtype() != target.dtype() || entry.strides() != target.strides() ||
      !is_held_only_by(entry, 1) || !is_held_only_by(target, holders.size())) {
    target.assign(entry);
    return;
  }
  const Tensor taken = in_place_of(target, entry);
  for (const Member& member : targets) *member.tensor = taken;
}

}  // namespace

io::Value Module::state_dict() const {
  io::Dict state;
  for (Member& member : uniquely_named_tensors(*this, "state_dict")) {
    if (is_saved(member)) state.items.push_back({std::move(member.name), member.tensor->detach()});
  }
  return state;
}

void Module::save(const std::string& path) const { io::save(path, state_dict()); }

Unmatched Module::load_state_dict(io::Value state, Loading loading) {
  auto* entries = std::get_if<io::Dict>(&state.variant());
  if (entries == nullptr || std::ranges::any_of(entries->items, [](const io::Item& item) {
        return item.key.get_if<std::string>() == nullptr;
      })) {
    fail(ErrorKind::Value, "load_state_dict: this {} is not a dictionary from names to tensors",
         state.type_name());
  }
  const NoGrad no_grad;
  const std::vector<Tied> groups = group_tied(uniquely_named_tensors(*this, "load_state_dict"));
  StateMatch match = match_state(groups, *entries);
  require_match(match, loading, *this);

  // Whatever can fail comes before the first write, and so does reading what a write could change.
  std::unordered_set<const Storage*> written;
  for (const Tied& tied : groups) written.insert(array_of(*tied[0].tensor).storage);
  for (const auto& [targets, entry] : match.sources) {
    const Member& first = targets->front();
    ops::check_writable(*first.tensor, false, "load_state_dict: " + first.name);
    *entry = entry->to(first.tensor->device());
    if (written.contains(array_of(*entry).storage)) *entry = copy(*entry);
  }
  for (const auto& [targets, entry] : match.sources) {
    take_entry(*targets, *entry);
    *entry = Tensor();
  }
  return std::move(match.unmatched);
}

Unmatched Module::load(const std::string& path, Loading loading) {
  return load_state_dict(io::load(path), loading);
}

}  // namespace ndloom::nn
