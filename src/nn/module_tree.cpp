#include "nn/module_tree.h"

#include <unordered_map>

namespace ndloom::nn {
namespace {

void collect_tensors(const Module& module, const std::string& prefix, Members& tensors) {
  for (Member& member : present_members(module)) {
    member.name.insert(0, prefix);
    if (member.child != nullptr) {
      collect_tensors(*member.child, member.name + '.', tensors);
    } else {
      tensors.push_back(std::move(member));
    }
  }
}

}  // namespace

Members present_members(const Module& module) {
  // One list serves readers and writers, and only callers with a mutable module write through it.
  Members members = const_cast<Module&>(module).members();  // NOLINT(*-const-cast)
  std::erase_if(members, [](const Member& member) {
    return member.child == nullptr && (member.tensor == nullptr || !member.tensor->defined());
  });
  return members;
}

Members tensors_within(const Module& module) {
  Members tensors;
  collect_tensors(module, "", tensors);
  return tensors;
}

std::vector<Tied> group_tied(Members tensors) {
  std::vector<Tied> groups;
  std::unordered_map<const TensorImpl*, std::size_t> places;
  for (Member& member : tensors) {
    const auto [place, is_new] = places.try_emplace(&member.tensor->impl(), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(std::move(member));
  }
  return groups;
}

}  // namespace ndloom::nn
